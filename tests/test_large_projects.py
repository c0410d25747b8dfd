"""What a large project leaves to workers, and what its pages say meanwhile."""

import pytest

from analysis.agreement import measuring
from analysis.counts import tally
from analysis.learning import overview
from annotator import overlap, snapshots
from annotator.importing import import_records
from annotator.models import Answer, Document, Project, Unit
from annotator.people import assigning
from annotator.schemes import create_project
from annotator.trash import erasing

API = "/api/projects/actions/"


@pytest.fixture
def project(db, monkeypatch, work):
    """Twelve texts count as many."""
    for module, name in ((erasing, "FEW_UNITS"), (overlap, "FEW_UNITS"), (overview, "FEW_ANSWERS")):
        monkeypatch.setattr(module, name, 2)
    made = create_project("actions", preset="reasoning")
    add(made, range(8), labels=["reasoning"], split="train")
    add(made, range(8, 12), split="test")
    return made


def add(project, numbers, **fields):
    import_records(project, [{"id": f"d{n}", "text": f"Текст номер {n}."} | fields for n in numbers], "texts")


def post(client, address, **body):
    return client.post(address, body, content_type="application/json").json()


def test_an_erased_project_is_gone_at_once_and_its_rows_follow(manager, project, work):
    post(manager, f"{API}trash/documents/{Document.objects.first().pk}/")
    post(manager, API + "trash/project/")
    assert post(manager, "/api/trash/actions/erase/", confirm="actions") == {"project": "actions", "erased": False}
    assert manager.get("/api/trash/").json() == {"projects": []}
    assert manager.post("/api/trash/actions/restore/").status_code == 404
    namesake = create_project("actions", preset="reasoning")
    add(namesake, [0])
    work()
    assert list(Project.objects.all()) == [namesake]
    assert (Document.objects.count(), Unit.objects.count(), Answer.objects.count()) == (1, 1, 0)


def test_what_is_deleted_after_the_trash_was_emptied_can_still_come_back(manager, work):
    *erased, later = Document.objects.order_by("pk").values_list("pk", flat=True)[:4]
    for pk in erased:
        post(manager, f"{API}trash/documents/{pk}/")
    assert post(manager, API + "trash/empty/", confirm="actions") == {"erased": 3}
    assert manager.post(f"{API}trash/documents/{erased[0]}/restore/").status_code == 404
    post(manager, f"{API}trash/documents/{later}/")
    work()
    assert post(manager, f"{API}trash/documents/{later}/restore/")["deleted"] is False
    assert Document.objects.count() == 9


def test_an_overlap_is_said_to_be_under_way_until_a_worker_has_applied_it(manager, work):
    assert post(manager, API + "assignment/", overlap=1)["applying"]
    assert "is being applied" in manager.get("/projects/actions/assignment/").text
    work()
    assert not manager.get(API + "assignment/").json()["applying"]
    assert "is being applied" not in manager.get("/projects/actions/assignment/").text
    assert set(Unit.objects.values_list("wanted", flat=True)) == {2}


def test_shares_that_miss_some_answers_say_so_and_are_counted_again(researcher, project, work):
    def learning():
        found = researcher.get(API + "learning/").json()
        return found["current"], found["answers"], found["shares"].get("imported", {}).get("n")

    assert learning() == (False, 0, None)
    work()
    assert learning() == (True, 8, 8)
    assert "being counted" not in researcher.get("/projects/actions/dashboard/").text
    add(project, [20], labels=["no-reasoning"])
    assert learning() == (False, 8, 8)
    assert "an earlier count (answers: 8)" in researcher.get("/projects/actions/dashboard/").text
    work()
    assert learning() == (True, 9, 9)
    project.label_set.filter(code="reasoning").update(code="argument")
    assert learning() == (False, 0, None)


def test_a_reports_agreement_is_kept_until_its_answers_or_units_change(manager, project, monkeypatch):
    monkeypatch.setattr(measuring, "FEW_ANSWERS", 2)
    both = [{"annotator": name, "labels": ["reasoning"]} for name in ("anna", "boris")]
    add(project, [20, 21], answers=both)
    last = Answer.objects.latest("pk").pk

    def summary(until):
        return measuring.reported(Project.objects.get(slug="actions"), until).summary

    first = summary(last)
    assert (first["units"], summary(last)["measured"]) == (2, first["measured"])
    assert summary(last - 1)["units"] == 1
    assert summary(last)["units"] == 2
    post(manager, f"{API}trash/documents/{Document.objects.get(name='d20').pk}/")
    assert summary(last)["units"] == 1


def test_retraining_keeps_the_labelled_texts_of_a_corpus_that_is_too_large_to_hold(project, work, monkeypatch):
    monkeypatch.setattr(snapshots, "RESIDENT_CHARACTERS", 10)
    work()
    with snapshots.corpus_of(project) as corpus:
        assert {x.document.text for x in corpus.documents.values()} >= {f"Текст номер {n}." for n in range(8)}
    assert not corpus.documents


def test_unseen_units_are_counted_on_each_side(project):
    add(project, [20], split="train")
    assert +tally(project).stages == {("train", "given"): 8, ("train", "unseen"): 1, ("test", "unseen"): 4}


@pytest.mark.parametrize("words", ["ЁЖИК", "[в]", "^", "*?", "]-а"])
def test_documents_are_found_by_name_or_title_in_any_case_and_signs_are_literal(project, words):
    name = "Ёжик [В]-А ^ *?"
    import_records(project, [{"id": name, "text": "Раз."}, {"id": "x", "text": "Два.", "meta": {"title": name}}], "f")
    assert [document.name for document in assigning.matching(project, words)] == [name, "x"]
