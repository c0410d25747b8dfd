"""Downloading a report."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import translation
from django.utils.http import content_disposition_header
from rest_framework import serializers as fields
from rest_framework.request import Request

from analysis.report.document import report
from annotator.access import project_page
from annotator.api.base import project_route, query_of
from annotator.models import Member, ModelVersion, Role


class Language(fields.Serializer):
    language = fields.ChoiceField([code for code, _name in settings.LANGUAGES], required=False)


def download(member: Member, pk: int) -> HttpResponse:
    project = member.project
    html = report(project, get_object_or_404(ModelVersion, project=project, pk=pk))
    disposition = content_disposition_header(True, f"{project.slug}-version-{pk}.html")
    return HttpResponse(html, headers={"Content-Disposition": disposition})


@project_page(Role.RESEARCHER)
def page(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    return download(member, pk)


@project_route(Role.RESEARCHER, "GET", query=Language, reply="text/html")
def route(request: Request, member: Member, pk: int) -> HttpResponse:
    """The report of a model version, as one HTML file."""
    with translation.override(query_of(request).get("language", translation.get_language())):
        return download(member, pk)
