"""All that happened to a unit, to those that it was cut from, and to those that took its place."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import replies
from analysis.agreement import disputes
from annotator.access import project_page
from annotator.api.base import project_route
from annotator.blindness import hidden_from
from annotator.consensus import standing
from annotator.models import Member, Proposal, Role, Unit


def overlap(one: Unit, other: Unit) -> bool:
    return any(a < d and c < b for a, b in one.pieces for c, d in other.pieces)


def size(unit: Unit) -> int:
    return sum(end - start for start, end in unit.pieces)


def descends(unit: Unit, ancestor: Unit) -> bool:
    return ancestor.retired and bool(unit.predecessors) and ancestor.pk < unit.pk and overlap(unit, ancestor)


def origin(unit: Unit, family: list[Unit]) -> str:
    """A part is shorter than the unit that it came from, and a merged unit is longer."""
    parents = [other for other in family if descends(unit, other)]
    return "import" if not parents else "split" if size(unit) < size(parents[-1]) else "merge"


def history(member: Member, pk: int) -> dict[str, Any]:
    project = member.project
    unit = get_object_or_404(Unit.objects.of(project), pk=pk)
    near = Unit.objects.filter(document=unit.document_id, start__lt=unit.end, end__gt=unit.start).order_by("pk")
    family = [x for x in near if x == unit or descends(unit, x) or descends(x, unit)]
    blind = member.researches and bool(hidden_from(member, [x.pk for x in family]))
    only_own = blind or not member.researches
    proposals = Proposal.objects.filter(unit__in=family).select_related("user").order_by("pk")
    proposed = list(proposals.filter(user=member.user) if only_own else proposals)
    stages = []
    for record in disputes.records(project, [x.pk for x in family]):
        answers = [x for x in record["answers"] if not only_own or x.user_id == member.user_id]
        stands = standing(record["answers"])
        stages.append(
            {name: record[name] for name in ("unit", "text", "parts")}
            | {
                "origin": origin(record["unit"], family),
                "events": [disputes.voice(project, record, x) | {"stands": x in stands} for x in answers],
                "proposals": [x for x in proposed if x.unit_id == record["unit"].pk],
            }
        )
    return {"unit": unit, "stages": stages, "blind": blind, "only_own": only_own}


@project_page(Role.ANNOTATOR)
def page(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    return render(request, "agreement/history.html", history(member, pk))


@project_route(Role.ANNOTATOR, "GET", reply={"unit": int, "only_own": bool, "units": [replies.Stage]})
def route(request: Request, member: Member, pk: int) -> Response:
    """Every answer, withdrawal, adjudication, split and merge of a unit. An annotator sees only their own answers."""
    found = history(member, pk)
    stages = [
        disputes.unit_json(stage)
        | {
            "origin": stage["origin"],
            "retired": stage["unit"].retired,
            "answers": [disputes.voice_json(said) | {"stands": said["stands"]} for said in stage["events"]],
            "proposals": [
                {"annotator": x.user.username, "split_at": x.split_at, "created": x.created} for x in stage["proposals"]
            ],
        }
        for stage in found["stages"]
    ]
    return Response({"unit": pk, "only_own": found["only_own"], "units": stages})
