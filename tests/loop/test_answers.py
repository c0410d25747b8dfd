import pytest

from annotator.models import Answer, Job, Label, Unit
from annotator.schemes import add_labels
from annotator.snapshots import corpus_of


@pytest.fixture
def unit(fill):
    fill(1)
    return Unit.objects.order_by("start").first()


def current(project, unit):
    unit.refresh_from_db()
    return unit.state, unit.labels and project.coded(unit.labels)


def test_the_same_key_twice_stores_one_answer(anna, unit):
    assert [anna.answer(unit.pk, "2.1", key="k").status_code for _ in range(2)] == [201, 200]
    assert Answer.objects.count() == 1


def test_a_key_cannot_acknowledge_a_different_answer(anna, unit):
    anna.answer(unit.pk, "2.1", key="k")
    assert anna.answer(unit.pk, "3.2", key="k").status_code == 400
    assert anna.answer(unit.pk + 1, "2.1", key="k").status_code == 400
    assert Answer.objects.count() == 1


def test_unseen_skipped_none_and_labelled_differ(project, anna, unit):
    states = [current(project, unit)]
    for labels, state in (((), "skipped"), ((), "labelled"), (("2.1",), "labelled"), ((), "withdrawn")):
        anna.answer(unit.pk, *labels, state=state)
        states.append(current(project, unit))
    assert states == [("unseen", None), ("skipped", None), ("labelled", []), ("labelled", ["2.1"]), ("unseen", None)]
    assert Answer.objects.count() == 4


def test_a_stale_tab_gets_a_conflict_that_it_can_resolve(project, anna, unit):
    anna.answer(unit.pk, "2.1", key="first", replaces=None)
    refused = anna.answer(unit.pk, "3.2", replaces=None)
    assert (refused.status_code, refused.json()["answer"]["key"]) == (409, "first")
    assert current(project, unit) == ("labelled", ["2.1"])
    assert anna.answer(unit.pk, "3.2", replaces="first").status_code == 201
    assert current(project, unit) == ("labelled", ["3.2"])


@pytest.mark.parametrize(
    "body",
    [
        {"labels": ["9.9"]},
        {"labels": "2.1"},
        {"spans": [{"start": 0, "end": 999, "label": "2.1"}]},
        {"spans": [{"start": 0, "end": 7, "label": "3.2"}]},
        {"note": "a\0b"},
        {"note": "\ud800"},
        {"unit": 2**70},
    ],
)
def test_a_bad_answer_changes_nothing(anna, unit, body):
    assert anna.post("answers/", **{"unit": unit.pk, "labels": ["2.1"]} | body).status_code == 400
    assert not Answer.objects.exists()


def test_a_one_label_project_refuses_two(project, anna, unit):
    project.multi = False
    project.save()
    assert anna.answer(unit.pk, "2.1", "3.2").status_code == 400


def test_the_majority_decides_each_label_and_a_tie_is_masked(project, anna, boris, chief, unit):
    anna.answer(unit.pk, "2.1", "1.1")
    boris.answer(unit.pk, "2.1")
    with corpus_of(project) as corpus:
        assert str(corpus.labelled("train").data.targets[0, :3].tolist()) == "[nan, 0.0, 1.0]"
    chief.answer(unit.pk, "1.1")
    assert current(project, unit) == ("labelled", ["1.1", "2.1"])


def test_only_a_manager_adjudicates_and_that_overrules_the_majority(project, anna, boris, chief, unit):
    anna.answer(unit.pk, "2.1")
    boris.answer(unit.pk, "2.1")
    assert boris.answer(unit.pk, "2.2", adjudicated=True).status_code == 403
    chief.answer(unit.pk, "2.3", adjudicated=True)
    assert current(project, unit) == ("labelled", ["2.3"])


def test_a_label_added_later_is_unknown_in_earlier_answers(project, anna, unit):
    anna.answer(unit.pk, "2.1")
    add_labels(project, [Label(code="new")])
    anna.answer(unit.pk + 1, "3.2")
    with corpus_of(project) as corpus:
        assert str(corpus.labelled("train").data.targets[:, -1].tolist()) == "[nan, 0.0]"


def test_a_burst_of_answers_makes_one_job(anna, fill):
    fill(3)
    Job.objects.all().delete()
    for item in anna.next(6):
        anna.answer(item["unit"], "2.1")
    assert list(Job.objects.values_list("task", flat=True)) == ["retrain"]


def test_an_answer_records_why_it_was_asked_and_what_was_shown(project, anna, unit):
    offered = anna.next()[0]["unit"]
    anna.answer(offered, seconds=2.5, suggestion={"labels": ["2.1"], "model": 7})
    answer = Answer.objects.get()
    assert (answer.reason, answer.seconds, answer.source) == ("random", 2.5, "here")
    assert (project.coded(answer.suggestion["labels"]), answer.suggestion["model"]) == (["2.1"], 7)
