"""Routes that take files in and give them out."""

from itertools import chain
from typing import Any

from django.core.files.base import ContentFile
from django.http import Http404, StreamingHttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.http import content_disposition_header, urlencode
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from annotator import previewing, uploads
from annotator.api import replies
from annotator.api.base import body_of, project_route, query_of
from annotator.api.jobs import job_json
from annotator.exporting import CONTENTS, downloading, predictions
from annotator.formats import READERS, WRITERS
from annotator.formats.columns import ROLES
from annotator.formats.delimited import DELIMITERS, ONE_COLUMN
from annotator.formats.source import ENCODINGS
from annotator.models import Member, Project, Role
from annotator.models.corpus import Split
from annotator.tasks import IMPORT, PREDICT_ALL
from mlcore.problem import Problem


class ReadingBody(fields.Serializer):
    format = fields.ChoiceField(list(READERS), required=False)
    encoding = fields.ChoiceField(ENCODINGS, required=False)
    delimiter = fields.ChoiceField([*DELIMITERS, ONE_COLUMN], required=False)
    sheet = fields.CharField(required=False, max_length=200, trim_whitespace=False)
    header = fields.IntegerField(min_value=0, max_value=1000, required=False)
    roles = fields.ListField(child=fields.ChoiceField(ROLES, allow_blank=True), required=False)


class FilesBody(fields.Serializer):
    """New files or pasted text, or else an earlier upload."""

    files = fields.ListField(child=fields.FileField(allow_empty_file=True), default=list)
    text = fields.CharField(default="", allow_blank=True, trim_whitespace=False)
    name = fields.CharField(default="", allow_blank=True, max_length=200)
    upload = fields.RegexField(r"^\d+-[0-9a-f]{32}$", default="")
    readings = fields.JSONField(
        default=list,
        help_text="For each file, an object with any of `format`, `encoding`, `delimiter`, `header` and `roles`.",
    )

    def validate_readings(self, readings: Any) -> Any:
        return ReadingBody(many=True).run_validation(readings)


class ExportQuery(fields.Serializer):
    content = fields.ChoiceField(CONTENTS, default="", allow_blank=True)
    split = fields.ChoiceField(Split.values, default="", allow_blank=True)
    look = fields.BooleanField(default=False)


def _files(project: Project, body: dict[str, Any]) -> tuple[str, list[dict[str, Any]]]:
    given = body["files"]
    if body["text"].strip():
        name = body["name"].replace("/", " ") or f"{timezone.now():%Y-%m-%d %H.%M}"
        given = [*given, ContentFile(body["text"].encode("utf-8-sig"), name=f"{name}.txt")]
    if bool(given) == bool(body["upload"]):
        raise Problem("Choose files or paste a text.")
    upload = body["upload"] or uploads.receive(project, given)
    return upload, uploads.files_of(project, upload, body["readings"])


@project_route(Role.MANAGER, "POST", body=FilesBody, reply={"upload": str, "files": [replies.Preview]})
def preview(request: Request, member: Member) -> Response:
    """Show how files would be read, and store nothing."""
    upload, files = _files(member.project, body_of(request))
    return Response({"upload": upload, "files": previewing.previews(member.project, files)})


@project_route(Role.MANAGER, "POST", body=FilesBody, reply=replies.STARTED)
def start_import(request: Request, member: Member) -> Response:
    """Import files, pasted text or an earlier upload, as a job."""
    upload, files = _files(member.project, body_of(request))
    return Response(job_json(IMPORT.enqueue(member.project, member.user, files=files, upload=upload)), status=202)


@project_route(Role.RESEARCHER, "GET", query=ExportQuery, reply=replies.Outlook)
def export_counts(request: Request, member: Member) -> Response:
    """Count what an export would hold, and give each format's address."""
    query = query_of(request)
    chosen = urlencode({key: value for key, value in query.items() if value})
    links = {
        kind: reverse("api-export", args=[member.project.slug, kind]) + (chosen and f"?{chosen}") for kind in WRITERS
    }
    return Response(downloading.outlook(member, query["content"], query["split"]) | {"formats": links})


@project_route(Role.RESEARCHER, "POST", reply=replies.STARTED)
def predict_all(request: Request, member: Member) -> Response:
    """Work out the predictions for every unit, as a job, so that they can be exported."""
    predictions.suggesting(member.project)
    job = predictions.running(member.project) or PREDICT_ALL.enqueue(member.project, member.user)
    return Response(job_json(job), status=202)


@project_route(
    Role.RESEARCHER, "GET", query=ExportQuery, reply=" ".join(writer.media_type for writer in WRITERS.values())
)
def download(request: Request, member: Member, kind: str) -> StreamingHttpResponse:
    """Download the agreed labels, every answer or the predictions."""
    if kind not in WRITERS:
        raise Http404
    writer, query = WRITERS[kind], query_of(request)
    chunks = downloading.file_for(member, kind, **query)
    name = "-".join(filter(None, [member.project.slug, query["content"], query["split"]]))
    return StreamingHttpResponse(
        chain([next(chunks)], chunks),  # so that an early refusal is still a reply, not a broken file
        content_type=writer.media_type if kind == "xlsx" else f"{writer.media_type}; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, f"{name}.{writer.suffix}")},
    )
