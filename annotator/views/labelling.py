"""The labelling screen, in its two modes. The page only sets the scene: static/js/label does the work."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from annotator.access import project_page
from annotator.jobs.tasks import live_lanes
from annotator.models import Document, Member, Role
from annotator.progress import counts
from annotator.tasks import RETRAIN


@project_page(Role.ANNOTATOR)
def label(request: HttpRequest, member: Member) -> HttpResponse:
    return screen(request, member, None)


@project_page(Role.ANNOTATOR)
def read(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    return screen(request, member, get_object_or_404(Document.objects.of(member.project).defer("text"), pk=pk))


def screen(request: HttpRequest, member: Member, document: Document | None) -> HttpResponse:
    project, progress = member.project, counts(member)
    context: dict[str, Any] = {"project": project, "document": document, "progress": progress}
    if not progress["units"] or not project.labels:
        return render(request, "annotator/label_empty.html", context)
    context["no_worker"] = RETRAIN.lane not in live_lanes()
    context["setup"] = {
        "api": f"/api{project.get_absolute_url()}",
        "pages": project.get_absolute_url(),
        # The date tells apart two installations that took turns at one address.
        "store": f"klauza/{member.user.pk}/{project.pk}/{project.created.timestamp():.0f}/",
        "document": document and document.pk,
        "unit": project.unit,
        "multi": project.multi,
        "mine": progress["mine"],
        "labels": [{"code": x.code, "name": x.title, "key": x.key, "colour": x.colour} for x in project.labels],
        "phrases": phrases(),
    }
    return render(request, "annotator/label.html", context)


def phrases() -> dict[str, str]:
    return {"saved": _("Saved")}
