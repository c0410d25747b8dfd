"""The home is a small file system, which the test fills to the last byte."""

import errno
import warnings
from contextlib import contextmanager

import pytest
from django.db import connection

from annotator.importing import import_records
from annotator.models import Answer, Unit
from tests.faults.lab import Lab, small_disk
from tests.server import eventually

FULL = "The server's disk is full."


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    try:
        holder, under, files = small_disk(folder / "home", 64)
    except OSError:
        warnings.warn(why := "a real full disk needs Linux with user namespaces", stacklevel=1)
        pytest.skip(why)
    with holder, Lab(folder, "--no-workers", under=under) as lab:
        lab.files = files
        lab.start("short", "files")
        yield lab


@contextmanager
def full(lab):
    lab.log.write_text("")
    with (lab.files / "ballast").open("wb", buffering=0) as ballast, pytest.raises(OSError) as refusal:
        for _ in range(100):
            ballast.write(bytes(2**20))
    assert refusal.value.errno == errno.ENOSPC
    try:
        yield
    finally:
        (lab.files / "ballast").unlink()


def job_has_stopped(lab):
    return eventually(lambda: f"stopped. {FULL}" in lab.log.read_text())


def test_an_answer_that_does_not_fit_is_refused_and_can_be_sent_again(lab):
    lab.label(2)
    lab.settled()
    answers = [answer | {"note": "ъ" * 20_000} for answer in lab.answers(150)]  # more than the log can have free
    with full(lab):
        refused, (status, text) = next((a, reply) for a in answers if (reply := lab.save(a))[0] != 201)
        assert (status, FULL in text) == (503, True)
        assert lab.stored_keys() >= set(lab.acknowledged)
    assert lab.save(refused)[0] in (200, 201)
    assert lab.learns()
    assert lab.stored_keys() == set(lab.acknowledged)


def test_a_model_that_does_not_fit_leaves_the_last_one_in_use(lab):
    assert lab.learns()
    model, folders = lab.call("")["model"], lab.model_folders()
    lab.gate("trained", "hold")
    lab.label()
    eventually(lambda: lab.arrivals("trained"))
    with full(lab):
        lab.open("trained")
        job_has_stopped(lab)
    assert FULL in lab.settled()["error"]
    assert (lab.call("")["model"], lab.model_folders()) == (model, folders)
    assert lab.learns()


def test_an_import_that_does_not_fit_adds_nothing(lab):
    before = lab.documents()
    lab.gate("importing", "hold")
    job = lab.start_import(300, " word" * 4000)
    eventually(lambda: lab.arrivals("importing"))
    with full(lab):
        lab.open("importing")
        job_has_stopped(lab)
    assert FULL in lab.ended(job)["error"]
    assert lab.documents() == before
    assert lab.ended(lab.start_import(5))["state"] == "done"
    assert lab.documents() == before + 5


def test_a_full_sqlite_refuses_an_answer_in_the_readers_language(transactional_db, project, annotator):
    if connection.vendor != "sqlite":
        pytest.skip("the limit is SQLite's")
    import_records(project, [{"text": "Да.", "clauses": [{"start": 0, "end": 3}]}], "texts")
    answer = {"unit": Unit.objects.get().pk, "labels": [], "key": "k", "note": "ъ" * 20_000}

    def save():
        return annotator.post("/api/projects/actions/answers/", answer, "application/json", HTTP_ACCEPT_LANGUAGE="ru")

    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA max_page_count = 1")  # as large as it is now
        reply = save()
        cursor.execute("PRAGMA max_page_count = 1000000000")
    assert (reply.status_code, reply["Retry-After"], Answer.objects.count()) == (503, "5", 0)
    assert "нет места" in reply.json()["detail"]
    assert save().status_code == 201
