"""The page of agreement, the texts behind it, and its routes."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import replies
from analysis.agreement import disputes
from analysis.agreement.measuring import kept, latest
from analysis.agreement.showing import Shown
from analysis.learning.stored import start
from analysis.tasks import MEASURE_AGREEMENT
from analysis.texts import PAGE
from annotator.access import project_page
from annotator.api.base import id_field, project_route, query_of
from annotator.api.jobs import job_json
from annotator.api.replies import STARTED
from annotator.blindness import hidden_from
from annotator.models import Member, Role
from mlcore.evaluation.agreement_details import NOTHING

LISTED = 2000  # units behind one figure


class Place(fields.Serializer):
    """Two annotators, one label's id or two (0 for nothing), or two annotators with the label of each."""

    one = fields.CharField(required=False, trim_whitespace=False)
    other = fields.CharField(required=False, trim_whitespace=False)
    label = id_field(required=False)  # type: ignore[assignment]
    rival = id_field(required=False)
    page = fields.IntegerField(min_value=1, max_value=LISTED, default=1)


@project_page(Role.RESEARCHER)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        start(member, MEASURE_AGREEMENT)
        return redirect("agreement", member.project.slug)
    study, current, job = latest(member)
    context = {"shown": study and Shown(member.project, study), "current": current, "job": job}
    return render(request, "agreement/agreement.html", context)


@project_route(
    Role.RESEARCHER, "GET", "POST", reply={200: replies.Agreement, 202: replies.Measuring}, post_reply=STARTED
)
def route(request: Request, member: Member) -> Response:
    """GET: Agreement between annotators, as last measured. 202 says that a worker is measuring it for the first time.
    POST: Measure agreement again, as a job.
    """
    if request.method == "POST":
        return Response(job_json(start(member, MEASURE_AGREEMENT)), status=202)
    study, current, job = latest(member)
    found = Shown(member.project, study).json() if study else {}
    return Response(found | {"current": current, "job": job and job_json(job)}, status=200 if study else 202)


def differing(member: Member, place: dict[str, Any]) -> dict[str, Any]:
    """A page of the units on which independent answers differ in the way asked for."""
    if not (study := kept(member.project)):
        raise Http404
    columns = {pk: n for n, pk in enumerate(study.summary["label_ids"])} | {0: NOTHING}
    try:
        people = [study.summary["names"].index(place[side]) for side in ("one", "other") if side in place]
        labels = [columns[place[side]] for side in ("label", "rival") if side in place]
    except (ValueError, KeyError):
        raise Http404 from None
    if len(people) == 1 or (people and len(labels) == 1):
        raise Http404
    if people != sorted(people):
        people, labels = people[::-1], labels[::-1]
    units = study.differences.units(people, labels).tolist()
    hidden = hidden_from(member, units[:LISTED])
    part = Paginator([pk for pk in units[:LISTED] if pk not in hidden], PAGE).get_page(place["page"])
    cases = disputes.cases(member.project, list(part))
    return {"page": part, "cases": cases, "withheld": len(hidden), "unlisted": len(units[LISTED:])}


@project_page(Role.RESEARCHER)
def texts(request: HttpRequest, member: Member) -> HttpResponse:
    place = Place(data=request.GET)
    if not place.is_valid():
        raise Http404
    return render(request, "agreement/texts.html", differing(member, place.validated_data))


@project_route(
    Role.RESEARCHER, "GET", query=Place, reply={"count": int, "withheld": int, "unlisted": int, "items": [replies.Case]}
)
def texts_route(request: Request, member: Member) -> Response:
    """The units on which two annotators, or two labels, part."""
    found = differing(member, query_of(request))
    counts = {"count": found["page"].paginator.count, "withheld": found["withheld"], "unlisted": found["unlisted"]}
    return Response(counts | {"items": [disputes.case_json(case) for case in found["cases"]]})
