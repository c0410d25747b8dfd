"""The dashboard's part on learning: gains, shares and the sway of suggestions."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.learning import gains, shares
from analysis.learning.sway import FEWEST, sway
from analysis.texts import listing
from annotator.access import project_page
from annotator.api.base import project_route
from annotator.api.replies import Json
from annotator.models import Member, Project, Role


def on_dashboard(project: Project) -> dict[str, Any]:
    return {"gains": gains.card(project), "shares": shares.shares_figure(project), "sway": sway(project), "few": FEWEST}


@project_page(Role.RESEARCHER)
def gains_card(request: HttpRequest, member: Member) -> HttpResponse:
    gains.keep_fresh(member.project)
    return render(request, "learning/gains.html", {"gains": gains.card(member.project)})


@project_page(Role.RESEARCHER)
def sampled_texts(request: HttpRequest, member: Member) -> HttpResponse:
    project, name = member.project, request.GET.get("sample", "")
    if name not in shares.SAMPLES:
        raise Http404
    units = shares.sample(project, name).order_by("document", "start").values_list("pk", "labels")
    return listing(request, member, [pk for pk, ids in units if request.GET.get("label") in project.coded(ids or [])])


@project_route(Role.RESEARCHER, "GET", reply={"gains": Json | None, "shares": Json | None, "suggestions": Json | None})
def route(request: Request, member: Member) -> Response:
    """What more labels would gain, the labels' shares, and how far suggestions sway people."""
    project = member.project
    gains.keep_fresh(project)
    return Response(
        {"gains": gains.gains(project), "shares": shares.label_shares(project), "suggestions": sway(project)}
    )
