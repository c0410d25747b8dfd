"""Routes that archive a project and restore one."""

from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api import replies
from annotator.api.base import SIGNED_IN, api_route, body_of, project_route
from annotator.api.jobs import job_json
from annotator.archive import jobs, layout
from annotator.blindness import look_at_all
from annotator.jobs.tasks import live_lanes
from annotator.models import Job, Member, Role
from annotator.problems import restored, shown
from annotator.tasks import UNARCHIVE


class UnarchiveBody(fields.Serializer):
    file = fields.FileField()
    slug = fields.CharField(max_length=80, allow_blank=True, default="")
    same_people = fields.BooleanField(default=False)


def restorations(user: Any) -> QuerySet[Job]:
    return Job.objects.filter(task=UNARCHIVE.name, user=user)


def restoration_json(job: Job) -> dict[str, Any]:
    """It belongs to a person, for there is no project until it ends."""
    return {
        "id": job.pk,
        "state": job.state,
        "progress": job.progress,
        "result": job.result,
        "remarks": [shown(remark) for remark in jobs.remarks(job.result)] if job.result else [],
        "error": job.error and shown(restored(job.error)),
        "finished": job.finished is not None,
        "worker": job.lane in live_lanes(),
        "url": reverse("api-unarchive-job", args=[job.pk]),
    }


@project_route(Role.MANAGER, "POST", reply={202: replies.ArchiveJob})
def archive(request: Request, member: Member) -> Response:
    """Start archiving the project. When the job is done, the file is at `file`."""
    file = reverse("api-archive-file", args=[member.project.slug])
    return Response(job_json(jobs.start_archiving(member)) | {"file": file}, status=202)


@project_route(Role.MANAGER, "GET", reply="application/zip")
def download(request: Request, member: Member) -> FileResponse:
    """Download the project's latest archive."""
    path = jobs.kept_file(member.project)
    if not path.exists():
        raise Http404
    look_at_all(member)
    name = member.project.slug + layout.SUFFIX
    return FileResponse(path.open("rb"), as_attachment=True, filename=name, content_type="application/zip")


@api_route(SIGNED_IN, "POST", body=UnarchiveBody, reply={202: replies.Restoration})
def unarchive(request: Request) -> Response:
    """Start making a project from an archive. The caller will manage it."""
    job = jobs.start_restoring(request.user, **body_of(request))
    return Response(restoration_json(job), status=202)


@api_route(SIGNED_IN, "GET", reply=replies.Restoration)
def restoration(request: Request, pk: int) -> Response:
    """Follow the restoring of an archive."""
    return Response(restoration_json(get_object_or_404(restorations(request.user), pk=pk)))
