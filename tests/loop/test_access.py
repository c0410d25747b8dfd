"""Every route of a project, in every role."""

import re

import pytest
from django.test import Client
from django.urls import get_resolver

from annotator.models import Unit
from annotator.schemes import create_project

# The least role that a route admits. A route that is not listed is for researchers.
FOR_ANNOTATORS = (
    r"(label/|jobs/|documents/1/(article/)?)?"
    r"|api:(queue/|answers/|leases/|suggestions/|documents/1/|units/1/(split|merge|network)/)?"
)
FOR_MANAGERS = r"(api:)?(settings|members|proposals|driver|imports?|uploads?|versions/(1/)?(use|prune))/.*"


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, route)
        elif "<str:slug>" in route:
            yield "/" + re.sub(r"<.*?>", "1", route.replace("<str:slug>", "actions"))


def statuses(client, route):
    return {client.get(route).status_code, client.post(route).status_code} - {405}


@pytest.mark.parametrize("route", list(routes()))
def test_a_route_admits_only_its_roles(route, annotator, researcher, manager, outsider):
    short = route.replace("/api/projects/actions/", "api:").replace("/projects/actions/", "")
    least = 0 if re.fullmatch(FOR_ANNOTATORS, short) else 2 if re.fullmatch(FOR_MANAGERS, short) else 1
    assert statuses(outsider, route) == {404}
    assert statuses(Client(), route) == ({401} if short.startswith("api:") else {302})
    for rank, client in enumerate([annotator, researcher, manager]):
        found = statuses(client, route)
        assert found == {403} if rank < least else found != {403} and max(found) < 500


def test_another_projects_units_cannot_be_reached_through_ones_own(chief, manager, fill):
    fill(1, to=create_project("other", preset="actions"))
    unit = Unit.objects.first()
    assert chief.answer(unit.pk, "2.1").status_code == 404
    assert chief.post(f"units/{unit.pk}/merge/").status_code == 404
    assert chief.post("leases/", units=[unit.pk]).json() == {"items": []}
    assert manager.get(f"/api/projects/actions/documents/{unit.document_id}/").status_code == 404
