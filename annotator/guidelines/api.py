"""Routes for the guidelines and their examples."""

from django.template.loader import render_to_string
from rest_framework import serializers as fields
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api.base import project_route, validated
from annotator.guidelines import text
from annotator.guidelines.examples import candidates
from annotator.models import Member, Role


class DraftBody(fields.Serializer):
    text = fields.CharField(max_length=text.LONGEST, allow_blank=True, trim_whitespace=False)


class GuidelinesBody(DraftBody):
    replaces = fields.CharField(max_length=64, allow_blank=True, default="")


class ExamplesQuery(fields.Serializer):
    label = fields.CharField(max_length=100, allow_blank=True, default="")  # type: ignore[assignment]
    words = fields.CharField(max_length=200, allow_blank=True, default="")


@project_route(Role.ANNOTATOR, "GET", "POST")
def guidelines(request: Request, member: Member) -> Response:
    """Read the guidelines as Markdown and as HTML. A manager may replace them."""
    project = member.project
    if request.method == "POST":
        if not member.manages:
            raise PermissionDenied
        body = validated(GuidelinesBody, request.data)
        text.save(project, body["text"], body["replaces"])
    source = project.guidelines
    return Response({"text": source, "html": text.rendered(member, source), "edition": text.edition(source)})


@project_route(Role.MANAGER, "POST")
def preview(request: Request, member: Member) -> Response:
    """Render a draft without saving it."""
    return Response({"html": text.rendered(member, validated(DraftBody, request.data)["text"])})


@project_route(Role.MANAGER, "GET")
def examples(request: Request, member: Member) -> Response:
    """Find labelled units that can serve as examples, by label code and words."""
    query = validated(ExamplesQuery, request.query_params)
    listed = [
        {
            "unit": example.unit,
            "text": example.text,
            "labels": [label.code for label in example.labels or ()],
            "markdown": f"[[unit {example.unit}]]",
            "html": render_to_string("guidelines/example.html", {"example": example}),
        }
        for example in candidates(member, query["label"], query["words"])
    ]
    return Response({"examples": listed})
