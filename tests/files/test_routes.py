import io
import json
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from annotator.access import new_token
from annotator.jobs.running import perform
from annotator.models import Document, Member, Turn, Unit
from annotator.schemes import create_project

API = "/api/projects/actions/"
TABLE = "фраза;действие\nМорфема есть часть слова.;2.1\nОпыт удался, как и ждали.;3.3\n".encode("cp1251")


def finished(client, reply):
    assert reply.status_code == 202, reply.json()
    perform(reply.json()["id"])
    return client.get(reply.json()["url"]).json()


def test_a_table_is_previewed_corrected_and_imported(manager, settings):
    seen = manager.post(API + "import/preview/", {"files": SimpleUploadedFile("t.csv", TABLE)}).json()
    [table] = seen["files"]
    assert (table["columns"], table["roles"], table["delimiter"]) == (["фраза", "действие"], ["meta", "labels"], ";")
    assert table["encoding"] == "cp1251"
    assert "No column is headed" in table["error"]
    corrected = {"upload": seen["upload"], "readings": [{"roles": ["text", ""]}]}
    [table] = manager.post(API + "import/preview/", corrected, "application/json").json()["files"]
    assert (table["error"], table["labels"]) == (None, ["2.1", "3.3"])
    assert not Document.objects.exists()
    job = finished(manager, manager.post(API + "import/", corrected, "application/json"))
    assert job["result"]["labelled"] == 2
    assert not (settings.UPLOADS_FOLDER / seen["upload"]).exists()


def test_an_archive_shows_its_members_and_a_document_its_opening(manager):
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("глава.md", "# Глава\n\nСнег *идёт*.")
        archive.writestr("таблица.csv", TABLE)
        archive.writestr("фото.png", "x")
    reply = manager.post(API + "import/preview/", {"files": SimpleUploadedFile("a.zip", packed.getvalue())})
    [seen] = reply.json()["files"]
    chapter, table = seen["members"]
    assert (seen["member_count"], seen["passed_over"]) == (2, ["a.zip/фото.png"])
    assert "Снег идёт." in chapter["opening"]
    assert seen["error"] == table["error"] is not None


def test_a_token_uploads_and_downloads_in_one_call_each(manager):
    client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Token {new_token(manager.user)}"})
    body = {"files": SimpleUploadedFile("t.csv", TABLE), "readings": json.dumps([{"roles": ["text", "labels"]}])}
    assert finished(client, client.post(API + "import/", body))["state"] == "done"
    counts = client.get(API + "export/").json()
    lines = client.get(counts["formats"]["csv"]).getvalue().splitlines()
    assert len(lines) - 1 == counts["units"] == 2


def test_pasted_text_keeps_its_title(manager):
    body = {"text": "СНЕГ ИДЁТ.", "name": "Глава 1. Зима"}
    finished(manager, manager.post(API + "import/", body, "application/json"))
    assert list(Document.objects.values_list("name", "text")) == [("Глава 1. Зима", "СНЕГ ИДЁТ.")]


def test_a_failure_is_told_in_the_readers_language(manager):
    manager.cookies["django_language"] = "ru"
    bad = SimpleUploadedFile("а.jsonl", b'{"text": "a", "labels": ["9.9"]}')
    job = finished(manager, manager.post(API + "import/", {"files": bad}))
    assert job["error"].startswith("а.jsonl, строка 1: В проекте нет метки «9.9»")


@pytest.mark.parametrize(
    "body", [{}, {"upload": "../x"}, {"text": "а", "readings": 5}, {"text": "а", "readings": [{"encoding": "x"}]}]
)
def test_a_bad_request_is_refused(manager, body):
    assert manager.post(API + "import/", body, "application/json").status_code == 400


def test_an_upload_belongs_to_its_project(manager):
    Member.objects.create(project=create_project("other"), user=manager.user, role="manager")
    upload = manager.post("/api/projects/other/import/preview/", {"text": "Тайна."}).json()["upload"]
    assert manager.post(API + "import/preview/", {"upload": upload}).status_code == 400


def test_managers_import_and_researchers_export(manager, researcher, annotator, outsider):
    clients = manager, researcher, annotator, outsider
    assert [client.get("/projects/actions/import/").status_code for client in clients] == [200, 403, 403, 404]
    assert [client.post(API + "import/", {"text": "а"}).status_code for client in clients] == [202, 403, 403, 404]
    for path in "/projects/actions/export/", API + "export/", API + "export/jsonl/":
        assert [client.get(path).status_code for client in clients] == [200, 200, 403, 404]


def test_whoever_downloads_the_answers_is_not_given_those_units_blind(load, project, researcher):
    load([{"text": "Опыт удался.", "labels": ["3.3"]}], project=project, overlap=1)
    assert researcher.get("/projects/actions/export/").context["blind"] == 1
    researcher.get(API + "export/jsonl/")
    assert list(Turn.objects.values_list("unit", "state")) == [(Unit.objects.get().pk, "looked")]
