"""PostgreSQL and Redis crash and come back under a server and workers that are never restarted."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.labelling_screen import Screen
from tests.faults.lab import API, Lab
from tests.server import eventually
from tests.services import Postgres, Redis

TYPED = {"text": "Поезд прибыл утром."}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Postgres() as postgres, Redis() as redis:
        urls = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        with Lab(tmp_path_factory.mktemp("lab"), "--no-workers", **urls) as lab:
            lab.postgres, lab.redis = postgres, redis
            lab.start("short", "interactive")
            lab.label(4)
            assert lab.learns()
            yield lab
            assert [worker.poll() for worker in lab.workers] == [None, None]


def test_without_the_database_requests_say_so_and_then_everything_resumes(lab):
    lab.gate("saved", "hold")
    lab.label()
    eventually(lambda: lab.arrivals("saved"))
    (answer,) = lab.answers(1)
    lab.postgres.stop()
    try:
        lab.open("saved")
        status, text = lab.save(answer)
        assert (status, json.loads(text)["detail"].split(".")[0]) == (503, "The database does not answer")
        status, text = lab.page("/projects/p/")
        assert (status, "База данных не отвечает" in text) == (503, True)
        assert lab.request("/healthz")[0] == 503
        with pytest.raises(AssertionError, match=r"^CommandError: The database does not answer"):
            lab.server.klauza("export", "p")
        eventually(lambda: "stopped. The database does not answer" in lab.log.read_text())
    finally:
        lab.postgres.start()
    assert lab.settled()["state"] == "done"
    assert lab.save(answer)[0] == 201
    assert lab.learns()
    assert lab.stored_keys() >= set(lab.acknowledged)
    kept = lab.sql("select token from annotator_modelversion where not pruned")
    assert lab.model_folders() == {token.hex for token in kept}


def test_the_labelling_page_keeps_its_answers_until_the_database_is_back(lab, browser):
    with browser.new_context(base_url=lab.server.url, locale="ru") as context:
        context.add_cookies([{"name": "klauza_session", "value": lab.session, "url": lab.server.url}])
        screen = Screen(context.new_page(), "p")
        context.set_default_timeout(60_000)
        text = screen.queue().current
        lab.postgres.stop()
        try:
            with screen.page.expect_response(lambda reply: reply.url.endswith("/answers/") and reply.status == 503):
                screen.press("Digit1")
            expect(screen.page.locator("#saving")).to_have_text("Не сохранено: 1")
        finally:
            lab.postgres.start()
        assert screen.labels() == {text: ["reasoning"]}


def test_without_redis_answers_are_saved_and_jobs_wait_for_it(lab):
    eventually(lambda: lab.request(API + "predict/", TYPED)[0] == 200)
    lab.settled()
    lab.redis.stop()
    try:
        lab.label(2)
        status, text = lab.request(API + "predict/", TYPED)
        assert (status, "Redis" in text) == (503, True)
        assert lab.retrainings()[0]["state"] == "queued"
    finally:
        lab.redis.start()
    assert lab.settled()["state"] == "done"
    assert lab.learns()
    assert lab.call("predict/", TYPED)["records"][0]["labels"]
