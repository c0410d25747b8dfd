"""Workers that race, fail and die. With DATABASE_URL set, they use a PostgreSQL and a Redis of their own."""

import os
from contextlib import ExitStack

import pytest

from annotator.jobs.running import ATTEMPTS
from tests.faults.lab import Lab
from tests.server import eventually
from tests.services import Postgres, Redis

pytestmark = pytest.mark.database
ROWS = "select count(*) from annotator_document"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with ExitStack() as stack:
        services = {"DATABASE_URL": Postgres, "REDIS_URL": Redis} if os.environ.get("DATABASE_URL") else {}
        env = {name: stack.enter_context(service()).url for name, service in services.items()}
        lab = stack.enter_context(Lab(tmp_path_factory.mktemp("lab"), "--no-workers", **env))
        lab.start("short", "short", "files")
        yield lab


@pytest.fixture
def lab(running):
    assert running.learns()
    yield running
    for gate in running.gates.glob("*"):
        gate.unlink()
    assert set(running.acknowledged) == running.stored_keys()


def last_attempts(lab):
    return lab.sql("select attempt from annotator_job where task = 'retrain' order by id desc")[0]


def test_of_two_workers_that_hold_one_job_one_does_it(lab):
    def both_have_it():
        lab.sql("update annotator_job set sent = null")
        return len(set(lab.arrivals("short-claim"))) == 2

    lab.gate("short-claim", "hold")
    lab.gate("saved", "hold")
    lab.label()
    eventually(both_have_it)
    lab.open("short-claim")
    lab.open("saved")
    assert (lab.settled()["state"], last_attempts(lab), len(lab.arrivals("saved"))) == ("done", 1, 1)


def test_a_second_worker_leaves_a_project_to_the_one_that_retrains_it(lab):
    lab.gate("saved", "hold")
    lab.label()
    (first,) = eventually(lambda: lab.arrivals("saved"))
    lab.gate("short-claim", "hold")
    lab.open("short-claim")
    lab.label(3)

    def the_other_has_tried_twice():
        lab.sql("update annotator_job set sent = null")
        return sum(pid != first for pid in lab.arrivals("short-claim")) >= 2

    eventually(the_other_has_tried_twice)
    assert [job["state"] for job in lab.retrainings()[:2]] == ["queued", "running"]
    assert lab.arrivals("saved") == [first]
    lab.open("saved")
    assert (lab.settled()["state"], len(lab.arrivals("saved"))) == ("done", 2)
    version = lab.call(f"versions/{lab.call('')['model']}/")
    assert (version["in_use"], version["snapshot"]["train"]) == (True, len(lab.acknowledged))


def test_a_retraining_that_always_fails_is_given_up_says_why_and_keeps_the_last_model(lab):
    model, folders = lab.call("")["model"], lab.model_folders()
    lab.gate("saved", "fail")
    lab.label()
    assert "boom" in lab.settled()["error"]
    assert "boom" in lab.page("/projects/p/jobs/")[1]
    assert (len(lab.arrivals("saved")), lab.call("")["model"], lab.model_folders()) == (ATTEMPTS, model, folders)


def test_a_model_whose_worker_is_killed_is_never_used_and_another_worker_makes_it_anew(lab):
    model, folders = lab.call("")["model"], lab.model_folders()
    lab.gate("saved", "hold")
    lab.label()
    lab.kill_at("saved")
    (half_made,) = lab.model_folders() - folders
    eventually(lambda: len(lab.arrivals("saved")) == 2)
    assert lab.call("")["model"] == model
    lab.open("saved")
    assert (lab.settled()["state"], last_attempts(lab)) == ("done", 2)
    assert lab.call("")["model"] > model
    assert half_made not in lab.model_folders()
    assert not any(lab.files.glob("models/drafts/*"))


def test_an_import_whose_worker_is_killed_shows_nothing_and_then_everything_once(lab):
    before = lab.documents()
    lab.gate("importing", "hold")
    job = lab.start_import(30)
    lab.kill_at("importing")
    assert lab.sql(ROWS)[0] > lab.documents() == before
    lab.open("importing")
    lab.add_worker("files")
    lab.label()
    assert lab.ended(job)["state"] == "done"
    assert lab.sql(ROWS)[0] == lab.documents() == before + 30


def test_an_import_that_always_kills_its_worker_is_given_up_and_blocks_nothing(lab):
    before = lab.documents()
    lab.gate("importing", "die")
    for _ in range(ATTEMPTS):
        lab.add_worker("files")
    job = lab.ended(lab.start_import(30))
    assert (job["state"], len(lab.arrivals("importing"))) == ("failed", ATTEMPTS)
    assert "The worker stopped" in job["error"]
    lab.open("importing")
    assert lab.ended(lab.start_import(5))["state"] == "done"
    assert lab.sql(ROWS)[0] == lab.documents() == before + 5
