import json
import os
import shutil

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from annotator import model_files, training
from annotator.importing import import_records
from annotator.jobs.running import run_here
from annotator.model_files import CHECKSUMS, EVALUATION, POOL, arrays_in, damage
from annotator.models import Job, ModelVersion, Project, Unit
from annotator.tasks import RETRAIN, TRAIN
from annotator.versions import loaded, version_in_use

API, PAGES = "/api/projects/actions/", "/projects/actions/"


def flip(file):
    """A digit becomes another, so that JSON stays readable."""
    content = bytearray(file.read_bytes())
    content[next(n for n in range(len(content) // 3, len(content)) if 50 <= content[n] <= 57)] ^= 1
    file.write_bytes(content)


def truncate(file):
    os.truncate(file, file.stat().st_size // 2)


HARMS = [flip, truncate, os.remove]


@pytest.fixture
def quick(project, work, settings, tmp_path):
    settings.MODELS_FOLDER = tmp_path / "models"
    records = []
    for n in range(16):
        text, code = (f"Слог — это единица {n}.", "2.1") if n % 2 else (f"В опыте участвовали {n} студентов.", "3.2")
        clause = {"start": 0, "end": len(text)} | ({"labels": [code]} if n < 10 else {})
        records.append({"text": text, "split": "train", "clauses": [clause]})
    import_records(project, records, "texts")
    work()
    return version_in_use(project, "quick")


def post(client, route, **body):
    return client.post(API + route, body, content_type="application/json")


def suggestions(client):
    return [item["suggestion"] for item in post(client, "queue/", count=4).json()["items"]]


def each_harm(version):
    """Harms one file at a time, as a fresh worker would find it, and mends it afterwards."""
    for file in sorted(version.folder.iterdir()):
        for harm in HARMS:
            content = file.read_bytes()
            harm(file)
            loaded.cache_clear()
            yield file.name, harm
            file.write_bytes(content)


def test_whichever_file_is_harmed_labelling_goes_on_and_no_prediction_changes(quick, manager, tmp_path, capsys):
    def predicted():
        call_command("predict", "actions", text)
        return capsys.readouterr().out

    (text := tmp_path / "text.txt").write_text("Корень — это часть слова.", encoding="utf-8")
    right, suggested = predicted(), suggestions(manager)
    assert all(suggested)
    unit, harmed = Unit.objects.first().pk, set()
    for name, harm in each_harm(quick):
        harmed.add(name)
        assert post(manager, "answers/", unit=unit, labels=["3.2"]).status_code == 201
        assert suggestions(manager) == ([None] * 4 if name == POOL else suggested)
        if name in (POOL, EVALUATION) or (name, harm) == (CHECKSUMS, os.remove):
            assert predicted() == right
        else:
            with pytest.raises(CommandError, match=r"missing or damaged .* Train it again"):
                predicted()
    assert harmed >= {"model.json", "weights.npz", POOL, EVALUATION, CHECKSUMS}


def test_the_loop_replaces_a_model_whichever_file_is_harmed(project, quick, manager, work):
    Project.objects.update(driver="templates")
    run_here(TRAIN, Project.objects.get(), kind="templates", settings={})
    names = sorted(file.name for file in version_in_use(project, "templates").folder.iterdir())
    assert len(names) >= 4
    for name in names:
        harmed = version_in_use(project, "templates")
        truncate(harmed.folder / name)
        RETRAIN.enqueue_once(project)
        work()
        current = version_in_use(project, "templates")
        assert (damage(current), current == harmed) == (None, name == POOL)
        assert {suggestion["model"] for suggestion in suggestions(manager)} == {current.pk}
    assert set(Job.objects.values_list("state", flat=True)) == {"done"}


def test_the_quick_model_drives_while_a_damaged_one_waits_to_be_replaced(project, quick, manager):
    Project.objects.update(driver="templates")
    run_here(TRAIN, Project.objects.get(), kind="templates", settings={})
    truncate(version_in_use(project, "templates").folder / "model.json")
    run_here(RETRAIN, Project.objects.get())
    assert {suggestion["model"] for suggestion in suggestions(manager)} == {version_in_use(project, "quick").pk}


def test_a_damaged_version_cannot_be_put_in_use_until_its_files_are_back(project, quick, manager):
    run_here(TRAIN, project, kind="quick", settings={})
    aside = shutil.move(quick.folder, quick.folder.with_name("aside"))
    assert "missing or damaged" in post(manager, f"versions/{quick.pk}/use/").json()["detail"]
    shutil.move(aside, quick.folder)
    assert post(manager, f"versions/{quick.pk}/use/").status_code == 200


def test_any_changed_byte_of_the_scores_is_noticed_or_harmless(quick):
    file = quick.folder / EVALUATION
    content, names = file.read_bytes(), ("unit_ids", "targets", "predicted", "scores", "groups")
    right, noticed = [array.tobytes() for array in arrays_in(file, *names)], 0
    for place in range(0, len(content), 7):
        file.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        arrays = arrays_in(file, *names)
        noticed += arrays is None
        assert arrays is None or [array.tobytes() for array in arrays] == right
    assert noticed > len(content) / 14


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot sync a folder")
def test_files_reach_the_disk_before_the_row(project, quick, monkeypatch):
    synced, rows, fsync = set(), ModelVersion.objects.count(), os.fsync

    def noted(descriptor):
        assert ModelVersion.objects.count() == rows
        synced.add(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", noted)
    monkeypatch.setattr(training, "rank", lambda *args: None)  # it rewrites the pool's scores, which can be redone
    run_here(TRAIN, project, kind="quick", settings={})
    folder = version_in_use(project, "quick").folder
    assert {path.stat().st_ino for path in (folder.parent, folder, *folder.iterdir())} <= synced


def test_a_folder_that_the_database_does_not_know_is_left_alone(quick):
    ModelVersion.objects.all().delete()
    model_files.sweep()
    assert json.loads((quick.folder / "model.json").read_bytes())["kind"] == "quick"


def test_pages_open_whichever_file_is_harmed_and_say_what_is_wrong(quick, manager):
    saying = [f"{PAGES}models/", f"{PAGES}models/{quick.pk}/", f"{API}versions/{quick.pk}/"]
    others = [f"{PAGES}dashboard/", reverse("report", args=["actions", quick.pk])]
    for name, harm in each_harm(quick):
        if harm is truncate:
            replies = [manager.get(address) for address in saying + others]
            assert {reply.status_code for reply in replies} == {200}
            assert {f"damaged ({name})" in reply.text for reply in replies[: len(saying)]} == {name != POOL}
