import numpy as np
import pytest

from annotator.models import Answer, Unit
from mlcore.active.review import doubts, twins
from tests.learning.conftest import get, post, text

LONG = "Если корень слова не меняется при склонении, то основу считают неизменяемой во всех падежах."


@pytest.fixture
def flipped(add, researcher, work):
    """Two wrong answers among the training texts, the second of them a twin of a right one, and one in the test set."""
    add(range(1, 50))
    units = add([52], labels=["no-reasoning"]) + add([56], text=text(4).upper() + "!", labels=["no-reasoning"])
    add([60], labels=["no-reasoning"], split="test")
    researcher.post("/projects/actions/dashboard/review/")
    work()
    return units


def listed(client, name):
    return [finding["unit"] for finding in get(client, "review/")[name]]


def test_flipped_answers_lead_the_lists_and_leave_them_when_decided(flipped, manager):
    assert set(listed(manager, "disputed")[:2]) == set(flipped)
    assert listed(manager, "twins") == [flipped[1], Unit.objects.get(document__name="4").pk]
    page = manager.get("/projects/actions/dashboard/review/?list=twins")
    assert page.context["items"][0]["twin"]["unit"].document.name == "4"

    assert post(manager, f"review/{flipped[0]}/", labels=["no-reasoning"], key="k").status_code == 201
    assert post(manager, f"review/{flipped[0]}/", labels=["no-reasoning"], key="k").status_code == 200
    assert post(manager, f"review/{flipped[1]}/", labels=["reasoning"]).json()["adjudicated"]
    assert not set(listed(manager, "disputed")) & set(flipped)
    assert (listed(manager, "twins"), listed(manager, "reviewed")) == ([], flipped[::-1])
    assert manager.member.project.coded(Unit.objects.get(pk=flipped[1]).labels) == ["reasoning"]


def test_a_researchers_correction_waits_for_a_manager(flipped, researcher, manager):
    assert not post(researcher, f"review/{flipped[0]}/", labels=["reasoning"]).json()["adjudicated"]
    assert flipped[0] not in listed(researcher, "disputed")
    assert (listed(researcher, "contested"), listed(manager, "contested")) == ([], flipped[:1])
    assert manager.get("/projects/actions/dashboard/review/?list=contested").context["items"][0]["tied"]
    post(manager, f"review/{flipped[0]}/", labels=["reasoning"])
    assert listed(manager, "contested") == []
    assert post(researcher, f"review/{flipped[0]}/", labels=[]).status_code == 400


def test_test_units_and_blind_units_are_neither_listed_nor_decided(flipped, manager):
    Unit.objects.filter(pk=flipped[1]).update(wanted=2, free=1)
    found, test = get(manager, "review/"), Unit.objects.get(split="test").pk
    assert not {flipped[1], test} & {finding["unit"] for finding in found["disputed"]}
    assert (found["twins"], found["withheld"]) == ([], 1)
    assert [post(manager, f"review/{unit}/", labels=[]).status_code for unit in (flipped[1], test)] == [404, 404]
    assert [job["result"] for job in get(manager, "jobs/")["jobs"] if job["task"] == "find-suspects"] == [{"n": 51}]


def test_a_decision_keeps_the_spans_of_the_labels_that_stay(add, manager):
    (unit,) = add([4], spans=[{"start": 0, "end": 3, "label": "reasoning"}])
    post(manager, f"review/{unit}/", labels=["reasoning"])
    assert [span[:2] for span in Unit.objects.get().spans] == [[0, 3]]
    assert post(manager, f"review/{unit}/", labels=["poetry"]).status_code == 400
    assert Answer.objects.count() == 2


def test_twins_are_near_identical_and_differ_on_a_known_label():
    texts = [LONG, LONG.replace("считают", "считаем"), LONG, LONG[:45], "Итак,", "Итак,"]
    found = twins(texts, np.array([[1.0], [0], [np.nan], [0], [1], [0]]))
    assert [(twin.row, twin.other) for twin in found] == [(0, 1), (1, 0)]
    assert 0.8 < found[0].likeness < 1


def test_every_repeat_of_a_text_finds_the_odd_one():
    targets = np.append(np.zeros(199), 1)[:, None]
    assert [twin.other for twin in twins([LONG] * 200, targets)] == [199] * 199 + [0]


def test_an_unknown_label_is_not_disputed():
    assert doubts(np.array([[np.nan, 1.0]]), np.array([[0.99, 0.75]])).tolist() == [0.25]
