import csv
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from analysis.trying import views
from annotator.jobs.running import run_here
from annotator.jobs.tasks import Task
from annotator.models import Document

PAGE, API = "/projects/why/models/try/", "/api/projects/why/predict/"
LINES = "=лёд тает значит <b>утром</b>\nснег идёт вечером\n"


@pytest.fixture(autouse=True)
def trained(add, train, monkeypatch):
    monkeypatch.setattr(Task, "ask", lambda task, project, **params: run_here(task, project, **params))
    add(30)
    train("quick")


def test_a_short_text_is_answered_at_once(researcher, annotator, post):
    records = post(researcher, "predict/", text=LINES, lines=True).json()["records"]
    assert [record["labels"] for record in records] == [["reasoning"], ["no-reasoning"]]
    page = researcher.post(PAGE, {"text": LINES, "model": "quick"})
    assert len(page.context["units"]) == 1 and "<b>утром" not in page.text
    assert post(annotator, "predict/", text=LINES).status_code == 403
    assert Document.objects.count() == 30


def test_a_file_is_a_job_whose_predictions_only_its_owner_downloads(researcher, manager, work):
    job = researcher.post(API, {"file": SimpleUploadedFile("мои.txt", LINES.encode("cp1251")), "lines": True}).json()
    assert researcher.get(job["download"]).status_code == 400
    work()
    records = map(json.loads, b"".join(researcher.get(job["download"]).streaming_content).splitlines())
    assert [record["labels"] for record in records] == [["reasoning"], ["no-reasoning"]]
    rows = list(csv.DictReader(researcher.get(f"{API}{job['id']}/csv/").content.decode("utf-8-sig").splitlines()))
    assert rows[0]["text"].startswith("'=") and float(rows[0]["p(reasoning)"]) > float(rows[1]["p(reasoning)"])
    assert [n for _, n in researcher.get(f"{PAGE}{job['id']}/").context["given"]] == [1, 1]
    assert manager.get(job["download"]).status_code == 404


def test_what_cannot_be_predicted_says_why(researcher, post, work, monkeypatch):
    assert "There is no text" in post(researcher, "predict/", text=" ").json()["detail"]
    assert "no lstm model yet" in post(researcher, "predict/", text="лёд", model="lstm").json()["detail"]
    job = post(researcher, "predict/", text="лёд " * 60_000).json()
    work()
    assert "longer than 200000 characters" in researcher.get(job["url"]).json()["error"]
    monkeypatch.setattr(views, "MEGABYTES", 0)
    assert "larger than 0 MB" in researcher.post(PAGE, {"file": SimpleUploadedFile("a.txt", b"text")}).text
