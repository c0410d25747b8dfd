import numpy as np
import pytest

from annotator.jobs.running import run_here
from annotator.models import ModelVersion, Project, QueueEntry, Unit
from annotator.scoring import evaluation
from annotator.tasks import RETRAIN, TRAIN
from annotator.versions import KEPT_AUTOMATIC_VERSIONS
from mlcore.problem import Problem


def train(project):
    return run_here(TRAIN, project, kind="quick", settings={})


def test_templates_suggest_before_anyone_has_answered(anna, fill, work):
    fill(2)
    work()
    definition = next(item for item in anna.next(4) if "это единица" in item["text"])
    assert definition["suggestion"]["labels"] == ["2.1"]
    assert definition["suggestion"]["words"]


@pytest.mark.parametrize("templates", ["", None], ids=["without templates", "against the built-in templates"])
def test_suggestions_follow_the_answers(project, anna, fill, work, templates):
    Project.objects.update(templates=templates)
    fill(16)
    for item in anna.next(18):
        assert item["suggestion"] is None
        anna.answer(item["unit"], "1.2" if "это" in item["text"] else "2.3")
    work()
    items = anna.next(14)
    assert [i["suggestion"]["labels"] for i in items] == [["1.2" if "это" in i["text"] else "2.3"] for i in items]
    assert {item["suggestion"]["model"] for item in items} == {ModelVersion.objects.get(in_use=True).pk}


def test_test_units_are_mixed_into_the_head_without_suggestions(anna, fill, work):
    fill(4, labelled=True)
    fill(30, first=4)
    fill(10, "test", first=34)
    work()
    assert 0 < QueueEntry.objects.filter(unit__split="test").count() < QueueEntry.objects.count() / 2
    items = anna.next(80)
    assert [item["suggestion"] is None for item in items] == [item["blind"] for item in items]
    blind = [item["unit"] for item in items if item["blind"]]
    assert len(blind) == 20
    assert set(anna.post("suggestions/", units=blind).json()["suggestions"].values()) == {None}


def test_changing_test_labels_changes_no_model(project, anna, fill):
    fill(8, labelled=True)
    fill(30, "test", first=8)
    outcomes = []
    for codes in (("2.1", "3.2"), ("3.2", "2.1")):
        for unit in Unit.objects.filter(split="test"):
            anna.answer(unit.pk, codes[unit.start > 0])
        result = train(project)
        outcomes.append((result, evaluation(ModelVersion.objects.get(pk=result["version"]))))
    (right, first), (wrong, second) = outcomes
    assert np.array_equal(first.scores, second.scores)
    assert (right["method"], right["macro_f1"], wrong["macro_f1"]) == ("test", 1, 0)


def test_with_few_test_answers_scores_are_cross_validated_and_say_so(project, fill):
    fill(8, labelled=True)
    fill(2, "test", labelled=True, first=8)
    result = train(project)
    assert (result["method"], result["n"], result["test_answers"]) == ("cross-validation", 16, 4)


def test_training_without_answers_says_what_to_do(project, fill):
    fill(2)
    with pytest.raises(Problem, match="Label or import"):
        train(project)


def test_old_automatic_versions_lose_their_files_and_keep_their_scores(project, fill, work):
    fill(6, labelled=True)
    for _ in range(KEPT_AUTOMATIC_VERSIONS + 2):
        RETRAIN.enqueue_once(project)
        work()
    versions = ModelVersion.objects.order_by("-pk")
    assert [v.folder.exists() for v in versions] == [n < KEPT_AUTOMATIC_VERSIONS for n in range(len(versions))]
    assert all(version.scores["macro_f1"] for version in versions)


def test_a_split_unit_gets_suggestions_of_its_own(anna, fill, work):
    fill(6, labelled=True)
    fill(1, first=6)
    work()
    item = anna.next()[0]
    halves = anna.post(f"units/{item['unit']}/split/", at=item["words"][2][0]).json()["items"]
    work()
    assert all(anna.item(half["unit"])["suggestion"] for half in halves)


def test_no_model_chooses_among_units_that_became_blind_after_it_met_them(project, fill, chief, work):
    fill(6)
    work()
    assert set(QueueEntry.objects.values_list("reason", flat=True)) - {"random"}
    chief.post("assignment/", overlap=1)
    work()
    assert not QueueEntry.objects.exclude(reason="random").exists()
    chief.post("assignment/", overlap=0)
    work()
    assert QueueEntry.objects.count() == 12
