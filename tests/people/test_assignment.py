import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotator import offers
from annotator.models import Answer, Assignment, Document, QueueEntry, Unit
from annotator.overlap import planned

PAGE = "/projects/actions/assignment/"


def units(items):
    return [item["unit"] for item in items]


def of(*names):
    return list(Unit.objects.filter(document__name__in=names).order_by("pk").values_list("pk", flat=True))


def assign(chief, names, *people, **body):
    ids = list(Document.objects.filter(name__in=names).values_list("pk", flat=True))
    return chief.post("assignment/documents/", documents=ids, people=people, **body)


def test_a_plan_reaches_old_units_and_later_imports_alike(project, manager, fill):
    fill(100)
    fill(5, "test", first=100)
    manager.post(PAGE, {"action": "plan", "overlap": 30, "overlap_size": 3, "overlap_test": "on"})
    project.refresh_from_db()
    fill(5, "test", first=200)
    assert set(Unit.objects.filter(split="test").values_list("wanted", "free")) == {(3, 3)}
    assert 40 < Unit.objects.filter(split="train", wanted=3, free=3).count() < 80
    assert all(unit.wanted == planned(project, unit.order, unit.split) for unit in Unit.objects.all())


def test_a_greater_share_includes_a_lesser_one(chief, fill):
    fill(50)
    drawn = []
    for share in (0.2, 0.5, 0.2):
        chief.post("assignment/", overlap=share)
        drawn.append(set(Unit.objects.filter(wanted=2).values_list("pk", flat=True)))
    assert drawn[0] == drawn[2] < drawn[1]


def test_lowering_the_plan_takes_nobodys_answer_or_lease(project, chief, anna, boris, fill):
    project.overlap = 1
    fill(2)
    both, held, one, untouched = of("d0", "d1")
    for unit in (both, held, one):
        anna.answer(unit, "2.1")
    boris.answer(both, "2.1")
    boris.item(held)
    reply = chief.post("assignment/", overlap=0).json()
    assert list(Unit.objects.order_by("pk").values_list("wanted", "free")) == [(2, 0), (2, 0), (1, 0), (1, 1)]
    assert (Answer.objects.count(), reply["complete"], reply["waiting"]) == (4, 1, 1)
    assert units(boris.next(5)) == [held, untouched]


def test_an_answered_unit_that_joins_the_plan_goes_only_to_those_who_could_not_see_it(chief, anna, boris, fill):
    fill(1, labelled=True)
    chief.post("assignment/", overlap=1)
    assert boris.next(2) == []
    assert [(item["labels"], item["suggestion"], item["blind"]) for item in anna.next(2)] == [(None, None, True)] * 2


@pytest.mark.parametrize("body", [{"overlap": 2}, {"overlap": "nan"}, {"overlap_size": 1}])
def test_a_bad_plan_is_refused(chief, body):
    assert chief.post("assignment/", **body).status_code == 400


def test_assignees_read_their_documents_first_and_others_never_get_them(project, chief, anna, boris, fill):
    fill(4)
    assign(chief, ["d1", "d2"], "annotator")
    QueueEntry.objects.create(project=project, unit_id=of("d1")[1], reason="diverse")
    assert not boris.item(of("d1")[0])["held"]
    assert units(anna.next(3)) == of("d1", "d2")[:3]
    assert sorted(units(boris.next(20))) == of("d0", "d3")


def test_reading_goes_on_to_a_document_that_is_not_anothers(chief, anna, boris, fill):
    fill(4)
    assign(chief, ["d1", "d3"], "annotator")
    ids = list(Document.objects.order_by("pk").values_list("pk", flat=True))
    assert boris.client.get(f"{boris.api}documents/{ids[0]}/").json()["next_document"] == ids[2]
    assert anna.client.get(f"{anna.api}documents/{ids[1]}/").json()["next_document"] == ids[3]


def test_others_get_what_an_assignee_skips_and_the_overlap_places_left_over(project, chief, anna, boris, fill):
    fill(1)
    project.overlap = 1
    fill(1, first=1)
    assign(chief, ["d0", "d1"], "annotator")
    anna.answer(of("d0")[0], state="skipped")
    assert sorted(units(boris.next(9))) == [of("d0")[0], *of("d1")]
    assert chief.next(9) == []
    assert units(anna.next(9)) == [of("d0")[1], *of("d1")]


def test_the_last_common_units_are_found_behind_many_kept_ones(chief, anna, boris, fill, monkeypatch):
    monkeypatch.setattr(offers, "GLANCE", 0)
    fill(30)
    assign(chief, [f"d{n}" for n in range(29)], "annotator")
    anna.answer(of("d0")[0], state="skipped")
    assert sorted(units(boris.next(5))) == [of("d0")[0], *of("d29")]


def test_the_model_ranks_only_the_common_documents(chief, annotator, fill, work):
    fill(8, labelled=True)
    fill(4, first=8)
    assign(chief, ["d8", "d9"], "annotator")
    work()
    assert sorted(QueueEntry.objects.values_list("unit", flat=True)) == of("d10", "d11")


def test_the_page_divides_a_list_evenly_and_shows_progress(manager, chief, anna, annotator, researcher, fill):
    fill(1, labelled=True)
    fill(6, first=1)
    manager.post(PAGE, {"action": "divide", "all": "on", "people": [annotator.user.pk, researcher.user.pk]})
    first, _ = units(anna.next(2))
    anna.answer(first, "2.1")
    anna.answer(first, "3.2")
    person = manager.get(PAGE).context["people"][0]
    assert [person[key] for key in ("labelled", "held", "documents", "assigned", "done")] == [1, 1, 3, 6, 1]
    manager.post(f"{PAGE}?assignee=annotator", {"action": "nobody", "all": "on"})
    assert list(Assignment.objects.values_list("user__username", flat=True)) == ["researcher"] * 3
    listed = manager.get(f"{chief.api}assignment/documents/", {"search": "D", "unassigned": True}).json()
    assert listed["count"] == 4


def test_only_members_and_the_projects_documents_can_be_assigned(chief, outsider, fill):
    fill(1)
    assert assign(chief, ["d0"], "outsider").status_code == 400
    assert chief.post("assignment/documents/", documents=[2**62], people=["manager"]).status_code == 400
    assert chief.post("assignment/documents/", people=["manager"]).status_code == 400
    assert not Assignment.objects.exists()


def test_the_page_makes_no_more_queries_for_more_data(manager, chief, annotator, fill):
    made = []
    for first, count in ((0, 1), (1, 20)):
        fill(count, first=first)
        chief.post("assignment/documents/", matching={}, people=["annotator", "manager"])
        with CaptureQueriesContext(connection) as queries:
            manager.get(PAGE)
        made.append(len(queries))
    assert made[0] == made[1]
