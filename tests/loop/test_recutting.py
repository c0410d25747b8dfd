import pytest

from annotator.importing import import_records
from annotator.models import Answer, Proposal, Unit
from annotator.progress import unit_counts

TEXT = "Лёд, если греть, тает 🙂 и течёт."


@pytest.fixture
def units(project):
    clauses = [{"start": 0, "end": 4}, {"start": 5, "end": 16}]
    clauses.append({"start": 17, "end": len(TEXT), "continues": True, "first_start": 0})
    import_records(project, [{"id": "a", "text": TEXT, "split": "train", "clauses": clauses}], "test")
    return list(Unit.objects.order_by("start").values_list("pk", flat=True))


def texts(reply):
    return [item["text"] for item in reply.json()["items"]]


def test_a_split_keeps_the_answer_and_shows_it_for_confirmation(project, anna, units):
    anna.answer(units[0], "3.3")
    reply = anna.post(f"units/{units[0]}/split/", at=TEXT.index("и течёт"))
    assert texts(reply) == ["Лёд, тает 🙂", "и течёт."]
    assert [(i["previous"], i["answer"], i["held"]) for i in reply.json()["items"]] == [(["3.3"], None, True)] * 2
    assert Answer.objects.get().unit.retired
    assert unit_counts(project) == {"units": 3, "labelled": 0, "skipped": 0}


def test_merging_with_the_interrupting_clause_makes_one_piece(anna, units):
    assert texts(anna.post(f"units/{units[0]}/merge/")) == [TEXT]


def test_a_late_answer_on_a_retired_unit_is_stored_but_does_not_reopen_it(anna, chief, units):
    anna.item(units[1])
    chief.post(f"units/{units[0]}/merge/")
    assert anna.answer(units[1], "3.1").status_code == 201
    assert Unit.objects.get(pk=units[1]).free == 0


@pytest.mark.parametrize("at", [0, 5, 16, 400])
def test_a_split_needs_words_on_both_sides(anna, units, at):
    assert anna.post(f"units/{units[1]}/split/", at=at).status_code == 400
    assert not Unit.objects.filter(retired=True).exists()


def test_on_a_unit_that_others_label_a_manager_decides(anna, boris, manager, units):
    boris.answer(units[1], "3.1")
    assert anna.post(f"units/{units[0]}/merge/").status_code == 202
    assert not Unit.objects.filter(retired=True).exists()
    assert "если греть" in manager.get("/projects/actions/proposals/").text
    manager.post("/projects/actions/proposals/", {"accept": Proposal.objects.get().pk})
    assert (Unit.objects.filter(retired=False).count(), Answer.objects.count(), Proposal.objects.count()) == (1, 1, 0)
