"""Every page and route, by every method: in each role, as an outsider and signed out."""

import re

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver

from annotator.models import Answer, Job, Project, Role, Turn, Unit
from annotator.schemes import create_project
from klauza.openapi import generated

METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]

# The least role that a project's route admits, as a page or in the API. One that is not listed is for researchers.
FOR_ANNOTATORS = (
    r"(api:)?(|search/|guidelines/|documents/N/(article/)?|units/N/history/)"
    r"|label/|jobs/"
    r"|api:(documents/|queue/|answers/|leases/|suggestions/|leave/|units/N/(split|merge|network)/)"
)
FOR_MANAGERS = (
    r"(api:)?(settings|name|labels|guidelines/\w+|members|invitations|assignment|proposals|adjudication"
    r"|driver|import|reference-lists|versions/(N/)?(use|prune)|trash|archive)/.*"
)
POSTED_BY_MANAGERS = r"api:guidelines/"
# Outside projects, a route that is not listed is for anyone who is signed in.
PUBLIC = r"healthz|first-account/|sign-(in|out)/|language/|(api/)?(join|reset)/N/|api/(schema|docs)/"


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, route)
        else:
            yield re.sub(r"<.*?>", "N", route.replace("<str:slug>", "actions"))


def status(client, method, route, unit):
    """With the ids of things that exist. What the request changes is undone."""
    url = route.replace("units/N", f"units/{unit.pk}").replace("documents/N", f"documents/{unit.document_id}")
    with transaction.atomic():
        before = work_so_far() if method == "GET" and hasattr(client, "member") else None
        found = client.generic(method, "/" + url.replace("N", "1")).status_code
        assert before is None or work_so_far() == before, f"reading {route} changed someone's work"
        transaction.set_rollback(True)
    return found


def work_so_far():
    return [list(model.objects.order_by("pk").values_list()) for model in (Answer, Turn, Unit)]


def least_rank(short, method):
    if re.fullmatch(FOR_MANAGERS, short) or (method == "POST" and re.fullmatch(POSTED_BY_MANAGERS, short)):
        return 2
    return 0 if re.fullmatch(FOR_ANNOTATORS, short) else 1


def test_every_route_admits_only_its_roles_and_reading_changes_nobodys_work(
    annotator, researcher, manager, outsider, anna, fill
):
    fill(1)
    unit, nobody, wrong = Unit.objects.get(pk=anna.next(2)[0]["unit"]), Client(), []
    anna.answer(unit.pk, "2.1")
    Job.objects.all().delete()  # who may cancel one depends on the job

    def expect(name, client, method, route, admitted, refusal):
        found = status(client, method, route, unit)
        if not (found not in (401, 403, 500) if admitted else found == refusal):
            wrong.append(f"{name}: {method} /{route} gave {found}")

    for route in routes():
        api = route.startswith("api/") and route not in ("api/schema/", "api/docs/")
        _, inside, short = route.partition("projects/actions/")
        short, public = f"api:{short}" if api else short, bool(re.fullmatch(PUBLIC, route))
        taken = manager.options("/" + route.replace("N", "1")).headers.get("Allow", "") if api else "GET POST"
        for method in METHODS:
            expect("signed out", nobody, method, route, public, 401 if api else 302)
            if api and method == "OPTIONS":  # says the same of a project that does not exist
                continue
            if api and method not in taken:
                expect("outsider", outsider, method, route, False, 405)
            elif inside:
                expect("outsider", outsider, method, route, False, 404)
                for rank, client in enumerate([annotator, researcher, manager]):
                    admitted = rank >= least_rank(short, method)
                    if method in taken or not admitted:  # a page treats other methods as GET
                        expect(client.member.role, client, method, route, admitted, 403)
            elif route != "sign-out/":
                expect("signed in", outsider, method, route, True, None)
    assert not wrong, "\n".join(wrong)


def test_the_schema_names_the_role_that_each_route_needs():
    for path, operations in generated()["paths"].items():
        _, inside, short = re.sub(r"\{(?!slug).*?\}", "N", path).partition("/api/projects/{slug}/")
        for method, operation in operations.items():
            outside = "anyone" if re.fullmatch(PUBLIC, re.sub(r"\{.*?\}", "N", path[1:])) else "signed in"
            expected = Role.values[least_rank(f"api:{short}", method.upper())] if inside else outside
            assert operation["x-least-role"] == expected, (method, path)


@pytest.mark.parametrize("route", ["/trash/actions/", "/api/trash/actions/restore/", "/api/trash/actions/erase/"])
def test_only_its_managers_reach_a_deleted_project(route, chief, annotator, researcher, outsider):
    chief.post("trash/project/")
    body = {"action": "restore", "confirm": "actions"}
    assert {client.post(route, body).status_code for client in (annotator, researcher, outsider)} == {404}
    assert (annotator.get(chief.api).status_code, Project.objects.exclude(deleted=None).count()) == (404, 1)


def test_another_projects_units_cannot_be_reached_through_ones_own(chief, manager, fill):
    fill(1, to=create_project("other", preset="actions"))
    unit = Unit.objects.first()
    assert chief.answer(unit.pk, "2.1").status_code == 404
    assert chief.post("leases/", units=[unit.pk]).json() == {"items": []}
    for route in routes():
        if re.match(r"(api/projects/actions/.*|projects/actions/)(units|documents)/N", route):
            assert {status(manager, method, route, unit) for method in ("GET", "POST")} <= {404, 405}, route
