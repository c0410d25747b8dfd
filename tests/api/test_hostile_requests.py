"""Nothing that a client sends is a server error."""

import json
import random
from functools import partial

import pytest
import schemathesis
from django.db import transaction
from django.test.client import MULTIPART_CONTENT
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from annotator.jobs import tasks
from annotator.models import Document, Job, Unit
from benchmarks.fuzzing import make_real

API = "/api/projects/actions/"
EXAMPLES = 3  # for each operation, valid and not; `benchmarks.fuzzing` is the long run


@pytest.mark.filterwarnings("ignore::hypothesis.errors.HypothesisWarning")
def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(study, manager, schema, fits, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(tasks, "live_lanes", set)
    chance, statuses = random.Random(0), []
    known = {
        "unit": list(Unit.objects.values_list("pk", flat=True)),
        "document": list(Document.objects.values_list("pk", flat=True)),
        "jobs": list(Job.objects.values_list("pk", flat=True)),
        "version": [study.version_id],
        "label": list(study.scheme.labels),
        "label_id": [label.pk for label in study.labels],
        "spare": ["actions"],
    }

    def send(case):
        make_real(case, known, chance)
        call = partial(getattr(manager, case.method.lower()), case.formatted_path, query_params=plain(case.query))
        with transaction.atomic():
            if case.media_type == "application/json":
                reply = call(data=json.dumps(case.body, default=repr), content_type=case.media_type)
            elif case.media_type and isinstance(case.body, dict):
                reply = call(data=plain(case.body), content_type=MULTIPART_CONTENT)
            else:
                reply = call()
            if reply.status_code != 404:
                fits(reply, reply.status_code, exactly=False)
            transaction.set_rollback(True)
        statuses.append(reply.status_code)

    for found in schemathesis.openapi.from_dict(schema).get_all_operations():
        cases = st.one_of(found.ok().as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)
        settings(max_examples=EXAMPLES, phases=[Phase.generate])(given(case=cases)(send))()
    assert max(statuses) < 500 and sum(status < 300 for status in statuses) > len(statuses) / 5


def plain(values):
    return {name: value for name, value in (values or {}).items() if isinstance(value, str | int | float)}


def test_a_unit_can_be_opened_after_a_look_at_it_when_it_is_no_longer_blind(fill, anna, chief):
    fill(1)
    chief.post("assignment/", overlap=1)
    anna.answer(unit := anna.next()[0]["unit"], "2.1")
    chief.post("adjudication/look/")
    chief.post("assignment/", overlap=0)
    assert chief.item(unit)["why"] == ""


def test_a_refusal_can_quote_a_lone_surrogate(chief):
    assert "\ud800" in chief.post("members/", username="vera", role="\ud800").json()["role"][0]
    assert "\ud800" in chief.post("train/", settings={"\ud800": 1}).json()["detail"]


@pytest.mark.parametrize("depth", [33, 900, 100_000])
def test_deeply_nested_json_is_refused(manager, depth):
    body = '{"role": ' + "[" * depth + "]" * depth + "}"
    reply = manager.post(API + "members/", body, content_type="application/json")
    assert (reply.status_code, reply.json()) == (400, {"detail": "The JSON is nested too deeply."})


def test_an_address_that_no_database_takes_is_refused_in_json(manager):
    for path in ("/api/trash/%00/restore/", "/api/projects/%00/queue/", f"{API}review/{2**63}/", "/api/nothing/"):
        reply = manager.post(path, {"labels": []}, content_type="application/json")
        assert (reply.status_code, list(reply.json())) == (404, ["detail"]), path
    assert "detail" in manager.get(API + "search/?name=%00").json()
    assert manager.get("/projects/actions/dashboard/texts/?split=%00").status_code == 400


@pytest.mark.parametrize("seconds", ["nan", "inf"])
def test_a_number_that_json_cannot_hold_is_not_stored(fill, anna, annotator, seconds):
    fill(1)
    body = {"unit": anna.next()[0]["unit"], "labels": ["2.1"], "seconds": seconds}
    assert annotator.post(API + "answers/", body, content_type="application/json").status_code == 400


@pytest.mark.parametrize("kind", ["application/json", "application/x-www-form-urlencoded", "multipart/form-data"])
def test_a_body_in_a_strange_charset_is_refused(manager, kind):
    for charset in ("hex", "rot13", "utf-16", "idna", "undefined", "nonsense"):
        reply = manager.generic("POST", API + "name/", b"\xffname=%ff", f"{kind}; charset={charset}")
        assert reply.status_code == 400, charset
