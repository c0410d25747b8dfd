"""The adjudication page and its routes."""

import uuid
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import replies
from analysis.agreement import disputes
from analysis.texts import PAGE
from annotator.access import project_page
from annotator.api.base import (
    body_of,
    id_field,
    page_field,
    project_route,
    query_of,
)
from annotator.api.labelling import SpanBody, codes_field
from annotator.api.replies import STORED
from annotator.blindness import look_at_all
from annotator.models import Answer, Member, Role
from mlcore.problem import Problem


class Listing(fields.Serializer):
    list = fields.ChoiceField(["disputed", "decided"], default="disputed")
    page = page_field()


class Place(Listing):
    unit = id_field(required=False)


class Ruling(fields.Serializer):
    key = fields.CharField(max_length=64, default=lambda: str(uuid.uuid4()))
    state = fields.ChoiceField([Answer.State.LABELLED.value, Answer.State.WITHDRAWN.value], default="labelled")
    labels = codes_field(required=False)
    spans = fields.ListField(child=SpanBody(), max_length=5000, required=False)
    note = fields.CharField(max_length=20_000, allow_blank=True, required=False)
    last = id_field(required=False)


def listed(member: Member, chosen: str, page: Any, first: int | None = None) -> dict[str, Any]:
    """`first` is a unit to put at the top of the page, as one whose decision was just undone."""
    lists: dict[str, Any] = {
        "disputed": Paginator(disputes.waiting(member).values_list("pk", flat=True), PAGE),
        "decided": Paginator(disputes.decided(member.project), PAGE),
    }
    part = lists[chosen].get_page(page)
    units = list(part)
    if first and chosen == "disputed" and first not in units and disputes.waiting(member).filter(pk=first).exists():
        units.insert(0, first)
    return {
        "sizes": {name: pages.count for name, pages in lists.items()},
        "page": part,
        "cases": disputes.cases(member.project, units),
        "withheld": disputes.withheld(member).count(),
    }


def for_script(case: disputes.Shown) -> dict[str, Any]:
    """Each answer as the boxes that it ticks."""
    places = {span["id"]: n for n, span in enumerate(case["spans"])}

    def boxes(said: disputes.Shown) -> dict[str, Any]:
        spans = sorted({places[span["id"]] for span in said["spans"]})
        return {"labels": [label.code for label in said["labels"]], "spans": spans, "note": said["answer"].note}

    return {
        "last": case["last"],
        "spans": [{"start": x["start"], "end": x["end"], "label": x["label"].code} for x in case["spans"]],
        "voices": list(map(boxes, case["voices"])),
        "ruling": case["ruling"] and boxes(case["ruling"]),
    }


@project_page(Role.MANAGER)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        look_at_all(member)
        return redirect("adjudication", project.slug)
    place = Place(data=request.GET)
    asked: dict[str, Any] = place.validated_data if place.is_valid() else {"list": "disputed", "page": 1}
    setup = {"unit": project.unit, "labels": [{"code": label.code, "key": label.key} for label in project.labels]}
    found = listed(member, asked["list"], asked["page"], asked.get("unit"))
    for case in found["cases"]:
        case["form"] = for_script(case)
    return render(request, "agreement/adjudication.html", found | {"chosen": asked["list"], "setup": setup})


@project_route(
    Role.MANAGER,
    "GET",
    query=Listing,
    reply={"disputed": int, "decided": int, "withheld": int, "items": [replies.Case]},
)
def route(request: Request, member: Member) -> Response:
    """Disputed units with their answers, test ties first, or the latest decisions."""
    asked = query_of(request)
    found = listed(member, asked["list"], asked["page"])
    items = [disputes.case_json(case) for case in found["cases"]] if found["page"].number == asked["page"] else []
    return Response(found["sizes"] | {"withheld": found["withheld"], "items": items})


@project_route(Role.MANAGER, "POST", reply={204: None})
def look(request: Request, member: Member) -> Response:
    """Give up labelling the blind units that others have answered, in order to see their answers."""
    look_at_all(member)
    return Response(status=204)


@project_route(Role.MANAGER, "POST", body=Ruling, reply=STORED)
def decide(request: Request, member: Member, pk: int) -> Response:
    """Adjudicate a unit, or withdraw its adjudication."""
    body = body_of(request)
    if body["state"] == Answer.State.LABELLED and "labels" not in body:
        raise Problem("The answer has no “labels”. Send an empty list if no label applies.")
    answer, new = disputes.decide(member, pk, **body)
    return Response({"id": answer.pk, "key": answer.key, "unit": pk}, status=201 if new else 200)
