"""The review queue's page and routes."""

import uuid
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.learning import review
from analysis.learning.stored import finished, start, to_follow
from analysis.tasks import FIND_SUSPECTS
from analysis.texts import PAGE, excerpts, labels_of
from annotator.access import project_page
from annotator.api.base import body_of, project_route
from annotator.api.jobs import job_json
from annotator.api.labelling import codes_field
from annotator.api.replies import STARTED, Json
from annotator.models import Member, Project, Role
from annotator.suggestions import coded_scores

LISTS = {
    "disputed": _("The model disputes"),
    "twins": _("Alike, but labelled differently"),
    "contested": _("Corrections to decide"),
    "reviewed": _("Already reviewed"),
}
REVIEWED = {"id": int, "unit": int, "adjudicated": bool}


class Decision(fields.Serializer):
    labels = codes_field()
    key = fields.CharField(max_length=64, default=lambda: str(uuid.uuid4()))


@project_page(Role.RESEARCHER)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        start(member, FIND_SUSPECTS)
        return redirect("review", project.slug)
    found, withheld = review.lists(member)
    chosen = request.GET.get("list", "")
    chosen = chosen if chosen in LISTS else "disputed"
    part = Paginator(found[chosen], PAGE).get_page(request.GET.get("page"))
    offered = [name for name in LISTS if found[name] or name in ("disputed", "twins", chosen)]
    context = {
        "done": finished(project, FIND_SUSPECTS).first(),
        "job": to_follow(project, FIND_SUSPECTS),
        "lists": [(name, LISTS[name], len(found[name])) for name in offered],
        "chosen": chosen,
        "page": part,
        "items": items(project, list(part)),
        "withheld": withheld,
    }
    return render(request, "learning/review.html", context)


def items(project: Project, findings: list[review.Finding]) -> list[dict[str, Any]]:
    texts = excerpts(project, [unit for x in findings for unit in (x["unit"], x.get("twin")) if unit])
    shown = []
    for finding in findings:
        text, scores = texts[finding["unit"]], coded_scores(project, finding.get("scores", ()))
        offer = labels_of(project, finding["predicted" if "predicted" in finding else "proposed"])
        shown.append(
            text
            | {
                "tied": labels_of(project, text["unit"].unknown or []),
                "twin": texts.get(finding.get("twin", 0)),
                "by_model": "predicted" in finding,
                "offer": offer,
                "predicted": [(label, scores.get(label.code)) for label in offer],
                "missed": [(x, scores[x.code]) for x in text["labels"] if x.code in scores and x not in offer],
            }
        )
    return shown


@project_route(
    Role.RESEARCHER, "GET", "POST", reply=dict.fromkeys(LISTS, list[Json]) | {"withheld": int}, post_reply=STARTED
)
def route(request: Request, member: Member) -> Response:
    """GET: List the answers that may be wrong.
    POST: Look for answers that may be wrong, as a job.
    """
    project = member.project
    if request.method == "POST":
        return Response(job_json(start(member, FIND_SUSPECTS)), status=202)

    def coded(finding: review.Finding) -> review.Finding:
        labels = {name: project.coded(finding[name]) for name in ("given", "predicted", "proposed") if name in finding}
        return finding | labels | {"scores": coded_scores(project, finding.get("scores", ()))}

    found, withheld = review.lists(member)
    return Response({name: list(map(coded, findings)) for name, findings in found.items()} | {"withheld": withheld})


@project_route(Role.RESEARCHER, "POST", body=Decision, reply=dict.fromkeys([201, 200], REVIEWED))
def decide(request: Request, member: Member, pk: int) -> Response:
    """Confirm or correct a unit's labels."""
    answer, new = review.decide(member, pk, **body_of(request))
    return Response({"id": answer.pk, "unit": pk, "adjudicated": answer.adjudicated}, status=201 if new else 200)
