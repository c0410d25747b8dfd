"""Routes for the guidelines and their examples."""

from django.template.loader import render_to_string
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api import replies
from annotator.api.base import body_of, project_route, query_of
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


@project_route(
    Role.ANNOTATOR,
    "GET",
    "POST",
    body=GuidelinesBody,
    post_role=Role.MANAGER,
    reply={"text": str, "html": str, "edition": str},
)
def guidelines(request: Request, member: Member) -> Response:
    """GET: Read the guidelines, as Markdown and as HTML.
    POST: Replace the guidelines. `replaces` is the `edition` that you began from.
    """
    project = member.project
    if request.method == "POST":
        body = body_of(request)
        text.save(project, body["text"], body["replaces"])
    source = project.guidelines
    return Response({"text": source, "html": text.rendered(member, source), "edition": text.edition(source)})


@project_route(Role.MANAGER, "POST", body=DraftBody, reply={"html": str})
def preview(request: Request, member: Member) -> Response:
    """Render a draft without saving it."""
    return Response({"html": text.rendered(member, body_of(request)["text"])})


@project_route(
    Role.MANAGER,
    "GET",
    query=ExamplesQuery,
    reply={"examples": [{"unit": int, "text": str, "labels": replies.Codes, "markdown": str, "html": str}]},
)
def examples(request: Request, member: Member) -> Response:
    """Find labelled units that can serve as examples, by label code and words."""
    query = query_of(request)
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
