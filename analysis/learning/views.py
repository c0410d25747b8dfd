"""The dashboard's part on learning: gains, shares and the sway of suggestions."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.learning import gains, overview, shares
from analysis.learning.sway import FEWEST
from analysis.texts import in_order, listing
from annotator.access import project_page
from annotator.api.base import project_route
from annotator.api.replies import Json
from annotator.models import Member, Project, Role
from annotator.schemes import ids_meaning, with_any_label
from annotator.templatetags.klauza import count


def on_dashboard(request: HttpRequest, project: Project) -> dict[str, Any]:
    found = overview.latest(project)
    if not found["current"]:
        said = _("The labels' shares and the sway of suggestions are being counted. Reload in a moment.")
        earlier = _("Those shown are from an earlier count (answers: {n}).").format(n=count(found["answers"]))
        messages.info(request, f"{said} {earlier}" if found["answers"] else said)
    return {
        "gains": gains.card(project),
        "shares": shares.shares_figure(project, found["shares"], found["picked"]),
        "sway": found["suggestions"],
        "counting": not (found["current"] or found["answers"]),
        "few": FEWEST,
    }


@project_page(Role.RESEARCHER)
def gains_card(request: HttpRequest, member: Member) -> HttpResponse:
    gains.keep_fresh(member.project)
    return render(request, "learning/gains.html", {"gains": gains.card(member.project)})


@project_page(Role.RESEARCHER)
def sampled_texts(request: HttpRequest, member: Member) -> HttpResponse:
    project, name = member.project, request.GET.get("sample", "")
    if name not in shares.SAMPLES:
        raise Http404
    given = with_any_label(ids_meaning(project, request.GET.get("label", "")))
    return listing(request, member, in_order(shares.sample(project, name).filter(given)))


@project_route(
    Role.RESEARCHER,
    "GET",
    reply={"gains": Json | None, "shares": Json | None, "suggestions": Json | None, "answers": int, "current": bool},
)
def route(request: Request, member: Member) -> Response:
    """What more labels would gain, the labels' shares, and how far suggestions sway people.

    The last two are of so many `answers`. If they are not `current`, a worker is counting again.
    """
    project = member.project
    gains.keep_fresh(project)
    found = overview.latest(project)
    del found["picked"]
    return Response({"gains": gains.gains(project)} | found)
