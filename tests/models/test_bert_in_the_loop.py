import shutil
import uuid

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from annotator import ranking, versions
from annotator.jobs.running import perform
from annotator.jobs.tasks import cancel
from annotator.models import Job, ModelVersion, Project, QueueEntry, Unit
from annotator.suggestions import pool_scores
from annotator.tasks import RETRAIN_SLOW, TRAIN
from annotator.training import LEARNT
from mlcore.bert import encoders
from mlcore.bert.model import BertModel

PAGE, API = "/projects/why/models/", "/api/projects/why/"
BERTS, SLOW = ModelVersion.objects.filter(kind="bert"), Job.objects.filter(task=RETRAIN_SLOW.name)


def perform_lane(lane):
    while job := Job.objects.filter(state="queued", lane=lane).first():
        perform(job.pk)


@pytest.fixture
def bert(add, train, tiny):
    add(60)
    return train("bert", encoder=tiny, epochs=1)


@pytest.fixture
def answer(annotator, post):
    def answer_next(count):
        items = post(annotator, "queue/", count=count).json()["items"]
        for item in items:
            label = "reasoning" if "значит" in item["text"] else "no-reasoning"
            assert (
                post(annotator, "answers/", unit=item["unit"], labels=[label], key=str(uuid.uuid4())).status_code == 201
            )
        return items

    return answer_next


def test_bert_retrains_with_its_settings_once_answers_have_grown_and_nothing_waits_for_it(bert, add, answer, tiny):
    add(40, labelled=False)
    answer(3)
    perform_lane("short")
    assert not SLOW.exists()
    answer(25)
    perform_lane("short")
    assert SLOW.get().state == "queued"
    assert answer(1)[0]["suggestion"]["model"] == ModelVersion.objects.get(kind="quick", in_use=True).pk
    perform_lane("short")
    assert Project.objects.get().version.snapshot["train"] == 89
    perform_lane("long")
    newer = BERTS.get(automatic=True)
    assert (newer.settings["encoder"], newer.settings["epochs"], newer.snapshot["train"]) == (tiny, 1, 89)


def test_bert_drives_the_queue_and_scores_a_new_import(bert, add, manager, annotator, post, work):
    add(4, labelled=False)
    post(manager, "driver/", model="bert")
    work()
    assert QueueEntry.objects.count() == 4
    add(5, labelled=False)
    work()
    assert QueueEntry.objects.count() == 9
    assert [i["suggestion"]["model"] for i in post(annotator, "queue/", count=9).json()["items"]] == [bert.pk] * 9
    assert ranking.unscored(Project.objects.get()) is None


def test_a_used_up_pool_is_drawn_again(bert, add, manager, post, work, answer, monkeypatch):
    monkeypatch.setattr(BertModel, "pool_characters", 100)
    add(12, labelled=False)
    post(manager, "driver/", model="bert")
    work()
    first = set(pool_scores(bert).unit_ids)
    assert {item["unit"] for item in answer(len(first))} == first and len(first) < 6
    work()
    assert set(QueueEntry.objects.values_list("unit", flat=True)) == set(pool_scores(bert).unit_ids) - first != set()


def test_a_version_that_validates_worse_is_not_used_and_the_page_says_so(bert, train, tiny, manager, post):
    worse = train("bert", encoder=tiny, recipe="paper", epochs=1)
    assert BERTS.get(in_use=True) == bert
    assert worse.validation_f1 == worse.snapshot["beaten_by"]["own_f1"] < worse.snapshot["beaten_by"]["its_f1"]
    assert f"did not replace version {bert.pk}" in manager.get(PAGE).text
    assert Project.objects.get().model_settings == {"bert": {"encoder": tiny, "epochs": 1}}
    assert manager.get(f"{PAGE}{worse.pk}/").context["epochs"]["rows"][0][0] == 1

    post(manager, f"versions/{worse.pk}/use/")
    assert Project.objects.get().model_settings["bert"]["recipe"] == "paper"
    assert manager.get(PAGE).context["spare"] == manager.get(f"{API}versions/{bert.pk}/").json()["bytes"] > 0
    assert post(manager, "versions/prune/").json() == {"pruned": 1}
    assert (bert.folder.exists(), worse.folder.exists()) == (False, True)


def test_the_version_in_use_gets_no_credit_for_answers_it_learnt_from(bert, train, tiny):
    np.save(bert.folder / LEARNT, list(Unit.objects.values_list("group", flat=True)))
    assert train("bert", encoder=tiny, recipe="paper", epochs=1).in_use


@pytest.mark.parametrize("setback", ["failed", "cancelled"])
def test_a_setback_pauses_retraining_until_enough_new_answers(
    setback, add, train, tiny, tmp_path, answer, work, manager, monkeypatch
):
    monkeypatch.setattr(versions, "PAUSE_ANSWERS", 5)
    add(20)
    train("bert", encoder=str(copy := shutil.copytree(tiny, tmp_path / "encoder")), epochs=1)
    add(10)
    add(10, labelled=False)
    perform_lane("short")
    if setback == "failed":
        shutil.rmtree(copy)
        work()
        shutil.copytree(tiny, copy)
    else:
        cancel(SLOW.get())
    assert SLOW.get().state == setback
    RETRAIN_SLOW.enqueue_once(Project.objects.get())  # one that was asked for while the first was under way
    answer(4)
    work()
    assert (BERTS.count(), SLOW.count()) == (1, 2)
    assert "more answers come: 1." in manager.get(PAGE).text
    answer(1)
    work()
    assert BERTS.count() == 2


def test_only_a_manager_changes_the_encoder(bert, tiny, researcher, manager, post):
    assert post(researcher, "train/", model="bert", settings={"encoder": encoders.SMALL}).status_code == 403
    assert researcher.get(f"{API}encoder/", {"name": encoders.SMALL}).status_code == 403
    assert post(researcher, "versions/prune/").status_code == 403
    job = post(researcher, "train/", model="bert", settings={"epochs": 2}).json()
    assert Job.objects.get(pk=job["id"]).params["settings"] == {"encoder": tiny, "epochs": 2}
    assert (
        "KLAUZA_ENCODERS" in post(manager, "train/", model="bert", settings={"encoder": "/elsewhere"}).json()["detail"]
    )


def test_a_failed_encoder_is_named_and_others_are_offered(add, manager, post, work, tmp_path):
    add(4)
    job = post(manager, "train/", model="bert", settings={"encoder": str(tmp_path)}).json()
    perform_lane("long")
    failed = manager.get(job["url"]).json()
    assert failed["failed_encoder"] == str(tmp_path) and "config.json" in failed["error"]
    page = manager.get(PAGE).text
    assert f'data-job="{job["url"]}"' in page and f'data-encoder="{encoders.SMALL}"' in page
    assert not BERTS.exists()


def test_no_download_starts_unannounced(project, manager, post, monkeypatch, capsys):
    monkeypatch.setattr(encoders, "_cached", lambda name, revision: None)
    assert manager.get(f"{API}encoder/").json()["download"] == encoders.SUGGESTED[encoders.DEFAULT]
    assert post(manager, "driver/", model="bert").status_code == 400
    with pytest.raises(CommandError, match="no labelled units"):
        call_command("train", "why", model="bert")
    assert "716 MB" in capsys.readouterr().err


def test_parts_of_the_answers_add_points_to_the_curve_and_replace_nothing(project, add, work):
    add(40)
    TRAIN.enqueue(project, kind="quick", settings={}, shares=[0.25, 0.5])
    work()
    found = ModelVersion.objects.filter(scores__isnull=False).values_list("snapshot__train", "in_use", "pruned")
    assert set(found) - {(40, False, False)} == {(10, False, True), (20, False, True), (40, True, False)}
