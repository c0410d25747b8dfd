import re

import pytest
from django.utils import timezone

from annotator.blindness import look_at_all
from annotator.models import Turn, Unit


@pytest.fixture
def shared(project, fill, anna):
    """Two units for two people each. Anna has answered the first."""
    project.overlap = 1
    fill(1)
    units = list(Unit.objects.order_by("start").values_list("pk", flat=True))
    anna.answer(units[0], "2.1")
    return units


def seen(person, unit):
    return [neighbour["labels"] for neighbour in person.item(unit)["context"]["units"]]


def test_an_annotator_sees_only_their_own_labels(anna, boris, fill):
    fill(1)
    first, second = Unit.objects.order_by("start").values_list("pk", flat=True)
    boris.answer(first, "2.1")
    anna.answer(second, "3.2")
    assert seen(anna, second) == [None, ["3.2"]]
    assert seen(boris, first) == [["2.1"], ["3.2"]]


def test_a_manager_sees_nothing_of_a_blind_unit_that_they_may_be_given(chief, boris, shared):
    assert seen(chief, shared[1]) == [None, None]
    boris.answer(shared[0], "2.1")
    assert seen(chief, shared[1]) == [["2.1"], None]


def test_whoever_has_looked_is_not_given_the_unit(manager, chief, shared):
    chief.item(shared[0])
    look_at_all(manager.member)
    assert [item["unit"] for item in chief.next(5)] == [shared[1]]
    assert Unit.objects.get(pk=shared[0]).free == 1


def test_answers_on_a_retired_unit_are_hidden_while_its_successors_may_be_given(manager, chief, boris, shared):
    boris.answer(shared[0], "2.1")
    halves = [item["unit"] for item in chief.post(f"units/{shared[0]}/split/", at=8).json()["items"]]
    assert chief.item(shared[0])["labels"] is None
    assert chief.item(halves[0])["previous"] is None
    look_at_all(manager.member)
    assert [item["unit"] for item in chief.next(5)] == [shared[1]]
    assert chief.item(shared[0])["labels"] == ["2.1"]


def test_whoever_undid_an_answer_after_seeing_the_others_is_not_given_the_unit_anew(boris, shared):
    boris.answer(shared[0], "3.2")
    boris.answer(shared[0], state="withdrawn")
    Turn.objects.filter(state="held").update(expires=timezone.now())
    assert [item["unit"] for item in boris.next(5)] == [shared[1]]
    assert Unit.objects.get(pk=shared[0]).free == 1


def test_a_suggestion_does_not_retell_anothers_answer(project, anna, boris, fill):
    fill(1)
    Unit.objects.update(imported_suggestion={"labels": [project.labels[0].pk], "scores": {}})
    answered, fresh = Unit.objects.order_by("start").values_list("pk", flat=True)
    boris.answer(answered, "1.1")
    found = anna.post("suggestions/", units=[answered, fresh]).json()["suggestions"]
    assert (found[str(answered)], anna.item(answered)["suggestion"]) == (None, None)
    assert found[str(fresh)]["labels"] == ["1.1"]


@pytest.mark.parametrize("overlap", [0, 1])
def test_nothing_that_an_annotator_can_read_changes_with_anothers_answer(
    project, annotator, anna, boris, fill, overlap
):
    project.overlap = overlap
    fill(1)
    unit = Unit.objects.get(start=0)
    api = f"{anna.api}units/{unit.pk}/history/", f"{anna.api}documents/{unit.document_id}/", f"{anna.api}answers/"
    pages = f"/projects/actions/units/{unit.pk}/history/", "/projects/actions/search/?q=единица"

    def readings():
        replies = [annotator.get(route) for route in (*api, f"{anna.api}search/?q=единица", *pages)]
        replies += [anna.post(route, units=[unit.pk]) for route in ("leases/", "suggestions/")]
        assert {reply.status_code for reply in replies} == {200}
        return [re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", reply.text) for reply in replies]

    boris.answer(unit.pk, "2.1")
    anna.item(unit.pk)
    before = readings()
    boris.answer(unit.pk, "3.2", "1.1", note="тайна", spans=[{"start": 0, "end": 7, "label": "1.1"}])
    assert readings() == before
