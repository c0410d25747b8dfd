import pytest

from annotator.blindness import look_at_all
from annotator.models import Unit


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
