from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from annotator.importing import sweep
from annotator.models import Answer, Batch, Document, Job, ModelVersion, Project, Unit


def first_document():
    return Document.objects.get(name="d0").pk


def progress(person):
    return person.client.get(person.api).json()["progress"]


def test_a_deleted_document_leaves_everything_and_comes_back_whole(fill, anna, boris, chief, ids, work, exported):
    fill(1)
    fill(6, labelled=True, first=1)
    [answered, held] = anna.next(2)
    anna.answer(answered["unit"], "2.1")
    work()
    chief.post(f"labels/{ids['2.1']}/recheck/", scope="given")
    before, counts, document = exported(), progress(anna), first_document()

    assert chief.post(f"trash/documents/{document}/").status_code == 200
    work()
    assert anna.next(5) == boris.next(5) == []
    assert progress(anna) == {"units": 12, "labelled": 12, "skipped": 0, "mine": 0}
    assert Project.objects.get(slug="actions").version.snapshot["train"] == 12
    assert b'"d0"' not in exported() + exported(format="json")
    assert anna.answer(held["unit"], "2.1").status_code == 404
    assert anna.client.get(f"/projects/actions/documents/{document}/").status_code == 404

    Batch.objects.update(created=timezone.now() - timedelta(days=30))
    sweep(Job(pk=0))
    assert "d0" in chief.client.get("/projects/actions/trash/").text
    chief.post(f"trash/documents/{document}/restore/")
    assert (exported(), progress(anna)) == (before, counts)
    assert [item["unit"] for item in anna.next(5)] == [answered["unit"], held["unit"]]


def test_a_document_that_comes_back_follows_merges_made_meanwhile(fill, anna, boris, chief, ids):
    fill(1)
    unit = Unit.objects.get(start=0)
    anna.answer(unit.pk, "1.1")
    boris.answer(unit.pk, "2.1")
    chief.post(f"trash/documents/{unit.document_id}/")
    chief.post(f"labels/{ids['1.1']}/retire/", into=ids["2.1"])
    chief.post(f"trash/documents/{unit.document_id}/restore/")
    unit.refresh_from_db()
    assert (unit.labels, unit.disputed) == ([ids["2.1"]], False)


def test_the_pages_of_a_model_outlive_the_documents_that_scored_it(fill, chief, manager, work):
    fill(12, labelled=True)
    work()
    version = ModelVersion.objects.get(in_use=True, kind="quick").pk
    chief.post(f"trash/documents/{first_document()}/")
    for page in ("", "dashboard/", "models/", f"models/{version}/"):
        assert manager.get(f"/projects/actions/{page}").status_code == 200


def test_emptying_the_trash_takes_a_confirmation(fill, chief):
    fill(2, labelled=True)
    chief.post(f"trash/documents/{first_document()}/")
    assert chief.post("trash/empty/", confirm="yes").status_code == 400
    assert Answer.objects.count() == 4
    assert chief.post("trash/empty/", confirm="actions").json() == {"erased": 1}
    assert (Document.objects.get().name, Answer.objects.count()) == ("d1", 2)


def test_only_a_manager_deletes_or_brings_back(fill, anna, boris, chief, outsider):
    fill(1)
    for person in (anna, boris):
        for route in ("trash/project/", f"trash/documents/{first_document()}/", "trash/empty/"):
            assert person.post(route, confirm="actions").status_code == 403
    chief.post("trash/project/")
    for client in (anna.client, boris.client, outsider):
        assert client.get("/api/trash/").json() == {"projects": []}
        assert client.post("/api/trash/actions/restore/").status_code == 404
        assert client.post("/trash/actions/", {"action": "erase", "confirm": "actions"}).status_code == 404


def test_a_deleted_project_is_closed_to_people_workers_and_commands(fill, anna, manager, work, exported, tmp_path):
    fill(4, labelled=True)
    before = exported()
    assert "Bring back" in manager.post("/projects/actions/trash/", {"action": "delete-project"}, follow=True).text
    work()
    assert not ModelVersion.objects.exists()
    assert anna.client.get(anna.api).status_code == 404
    (file := tmp_path / "a.txt").write_text("Текст.", encoding="utf-8")
    for command in (["export", "actions"], ["import", "actions", file]):
        with pytest.raises(CommandError, match="is in the trash"):
            call_command(*command)
    manager.post("/trash/actions/", {"action": "restore"})
    assert anna.client.get(anna.api).status_code == 200
    assert exported() == before


def test_erasing_a_project_removes_its_rows_and_files(fill, chief, manager, work, settings):
    fill(4, labelled=True)
    chief.post(f"trash/documents/{first_document()}/")
    chief.post("archive/")
    work()
    assert any(settings.MODELS_FOLDER.glob("*/model.json"))
    assert manager.post("/api/trash/actions/erase/", {"confirm": "actions"}).status_code == 404  # not deleted yet
    chief.post("trash/project/")
    assert manager.post("/api/trash/actions/erase/", {"confirm": "action"}).status_code == 400
    assert manager.post("/api/trash/actions/erase/", {"confirm": "actions"}).status_code == 200
    assert not any(model.objects.exists() for model in (Project, Document, Answer, ModelVersion))
    assert not any(settings.MODELS_FOLDER.glob("*/*"))


def test_a_document_that_comes_back_follows_the_overlap_planned_meanwhile(fill, anna, boris, chief):
    fill(1)
    answered, unseen = Unit.objects.order_by("pk")
    anna.answer(answered.pk, "2.1")
    chief.post(f"trash/documents/{answered.document_id}/")
    chief.post("assignment/", overlap=1)
    chief.post(f"trash/documents/{answered.document_id}/restore/")
    assert list(Unit.objects.order_by("pk").values_list("wanted", "free")) == [(2, 1), (2, 2)]
    assert [item["unit"] for item in boris.next(2)] == [unseen.pk]  # a researcher may have seen the first answer
