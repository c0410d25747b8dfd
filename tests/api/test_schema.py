"""The schema describes every route, and real replies fit it."""

import re
import subprocess
import sys
from pathlib import Path

import schemathesis
from django.test import Client
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from klauza.openapi import generated
from tests.loop.test_access import routes

ROOT = Path(__file__).parent.parent.parent
API = "/api/projects/actions/"


def test_the_schema_is_valid_and_made_without_warnings(client):
    made = generated()
    assert not GENERATOR_STATS
    validate_schema(made)
    schemathesis.openapi.from_dict(made).validate()
    assert client.get("/api/schema/").json()["paths"].keys() == made["paths"].keys()


def test_every_route_is_described(schema):
    published = {re.sub(r"\{.*?\}", "N", path[1:].replace("{slug}", "actions")) for path in schema["paths"]}
    assert {route for route in routes() if route.startswith("api/")} - published == {"api/schema/", "api/docs/"}
    operations = [(path, operation) for path, each in schema["paths"].items() for operation in each.values()]
    for path, operation in operations:
        assert 0 < len(operation.get("summary", "")) < 100 and operation.get("tags"), path
        successes = {status: reply for status, reply in operation["responses"].items() if status < "300"}
        assert successes and all(("content" in reply) != (status == "204") for status, reply in successes.items()), path
    assert len({operation["operationId"] for _, operation in operations}) == len(operations)


def test_no_route_reads_a_request_past_its_contract():
    files = [file for package in ("annotator", "analysis") for file in (ROOT / package).rglob("*.py")]
    readers = [file for file in files if re.search(r"request\.(data|query_params)\b", file.read_text(encoding="utf-8"))]
    assert readers == [ROOT / "annotator/api/base.py"]


def test_the_routes_load_without_the_generator():
    code = "import sys, django; django.setup(); import klauza.urls; print('drf_spectacular' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "False"


def test_the_replies_of_the_labelling_loop_fit(study, anna, chief, annotator, manager, fits):
    [item] = fits(anna.post("queue/"))["items"]
    unit, span = item["unit"], dict(zip(("start", "end"), item["words"][0], strict=True)) | {"label": "2.1"}
    assert any(fits(anna.post("suggestions/", units=[x["unit"] for x in anna.next(8)]))["suggestions"].values())
    newest = fits(annotator.get(API))["newest_label"]
    fits(anna.answer(unit, "2.1", key="a", spans=[span], newest_label=newest), 201)
    fits(anna.answer(unit, "2.1", key="a", spans=[span]), 200)
    fits(anna.answer(unit, "3.2", replaces=None), 409)
    assert fits(annotator.get(API + "answers/"))["items"][0]["answer"]["spans"] == [span]
    fits(annotator.get(f"{API}documents/{item['document']['id']}/"))
    fits(manager.get(f"{API}units/{unit}/history/"))
    fits(chief.post(f"units/{unit}/split/", at=item["words"][1][0]))
    fits(anna.post("queue/", count=0), 400, exactly=False)
    fits(anna.post("train/"), 403)
    fits(Client().get(API), 401)
    fits(annotator.get("/api/projects/other/"), 404)


def test_the_replies_on_files_and_models_fit(study, chief, manager, fits, work, worker):
    text = "Морфема — это часть слова."
    upload = fits(chief.post("import/preview/", text=text))["upload"]
    jobs = [fits(chief.post("import/", upload=upload), 202), fits(chief.post("train/"), 202)]
    assert fits(chief.post("predict/", text=text))["records"][0]["clauses"][0]["scores"]
    jobs.append(fits(chief.post("predict/", text=text + " " * 5000), 202))
    work()
    assert [fits(manager.get(job["url"]))["state"] for job in jobs] == ["done"] * 3
    fits(manager.get(jobs[-1]["download"]))
    fits(manager.get(fits(manager.get(API + "export/"))["formats"]["csv"], headers={"Accept": "text/csv"}))
    for route in ("jobs/", "versions/", "scores/", "models/", "counts/", f"versions/{study.version_id}/units/"):
        assert all(fits(manager.get(API + route)).get(part, True) for part in ("jobs", "versions", "scores", "units"))


def test_the_replies_on_search_agreement_and_people_fit(study, chief, manager, fits):
    assert fits(manager.get(API + "search/?q=единица"))["results"]
    assert fits(manager.get(API + "agreement/"), exactly=False)["pairs"][0]["units"] == 1
    assert fits(manager.get(API + "adjudication/"))["items"]
    fits(chief.post("members/", username="vera", password="длинный пароль"))
    fits(chief.post("invitations/"), 201)
    fits(manager.post("/api/projects/", {"name": "New"}), 201)
    for route in ("members/", "invitations/", "assignment/", "assignment/documents/", "labels/", "documents/"):
        fits(manager.get(API + route))
    fits(manager.get("/api/projects/"))


def test_a_call_can_be_tried_on_the_reference_page(page, server):
    asked, complaints = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.goto("/api/docs/")
    operation = page.locator("[id$=post_account_tokens]")
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/api/account/tokens/") as reply:
        operation.get_by_role("button", name="Execute").click()
    assert (reply.value.status, complaints) == (201, [])
    assert all(url.startswith((server.url, "data:")) for url in asked)
