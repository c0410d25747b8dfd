"""What the workers are doing."""

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from annotator.access import project_page
from annotator.api.jobs import LISTED_JOBS, job_json, jobs_of
from annotator.jobs.tasks import live_lanes
from annotator.models import Member, Role

LANE_TITLES = {
    "short": _("Retraining on new answers"),
    "files": _("Import and analysis"),
    "long": _("Long training"),
    "interactive": _("Typed texts"),
}


@project_page(Role.ANNOTATOR)
def jobs(request: HttpRequest, member: Member) -> HttpResponse:
    """Annotators see whether workers are alive; the jobs themselves are for researchers."""
    live = live_lanes()
    listed = jobs_of(member).select_related("user").order_by("-pk")[:LISTED_JOBS] if member.researches else []
    context = {
        "lanes": [(title, lane in live) for lane, title in LANE_TITLES.items()],
        "all_alive": live >= LANE_TITLES.keys(),
        "jobs": [(job, job_json(job, live)) for job in listed],
    }
    return render(request, "annotator/jobs.html", context)


def health(request: HttpRequest) -> HttpResponse:
    """Labelling needs the database alone, so a dead worker does not fail this."""
    try:
        lanes = live_lanes()
    except DatabaseError:
        return JsonResponse({"database": False}, status=503)
    return JsonResponse({"database": True, "workers": sorted(lanes)})
