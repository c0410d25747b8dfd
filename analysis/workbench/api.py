"""The workbench's routes. Its page uses the same ones."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import replies
from analysis.articles.uploads import uploaded
from analysis.tasks import DRAFT, MEASURE_SET, TRY_TEMPLATE
from analysis.workbench import sets
from annotator.api.base import (
    Decorator,
    body_of,
    id_field,
    project_route,
)
from annotator.api.replies import Json
from annotator.blindness import hidden_from
from annotator.models import Member, Unit
from annotator.problems import shown
from mlcore.actions.notation import NotationProblem
from mlcore.problem import Problem

LONGEST_BLOCK = 50_000


class BlockText(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=LONGEST_BLOCK, trim_whitespace=False, allow_blank=True, **options)

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(data).replace("\r\n", "\n")


class Edit(serializers.Serializer):
    text = BlockText()
    was = BlockText(allow_null=True, default=None)


class Trial(Edit):
    show = serializers.ChoiceField(["matches", "right", "wrong", "unlabelled", "missed"], default="matches")
    page = serializers.IntegerField(min_value=1, max_value=10**6, default=1)


class Deletion(serializers.Serializer):
    kind = serializers.ChoiceField(["template", "list"], default="template")
    name = serializers.CharField()
    was = BlockText(allow_null=True, default=None)


class Start(serializers.Serializer):
    unit = id_field()
    code = serializers.CharField(default=None, allow_null=True)


class Upload(serializers.Serializer):
    file = serializers.FileField(allow_empty_file=True)


def workbench_route(*methods: str, **terms: Any) -> Decorator:
    """For researchers. A mistake in a draft comes with its place, and a clash with the other person's text."""

    def decorate(view: Callable[..., Any]) -> Any:
        @wraps(view)
        def route(request: Request, member: Member) -> Any:
            try:
                return view(request, member)
            except NotationProblem as problem:
                place = {"line": problem.line, "column": problem.column, "length": problem.length}
                return Response({"detail": shown(problem), **place}, status=400)
            except sets.Overtaken as problem:
                return Response({"detail": shown(problem), "current": problem.current}, status=409)

        return project_route("researcher", *methods, **terms)(route)

    return decorate


@workbench_route("GET", "POST", body=Edit, reply=replies.Templates, post_reply=replies.TEMPLATES)
def templates(request: Request, member: Member) -> Response:
    """GET: List the project's templates and word lists.
    POST: Save a template or a word list, such as a draft. `was` is the text that it replaces.
    """
    if request.method == "GET":
        return Response(sets.described(member.project))
    block = sets.save_block(member.project, **body_of(request))
    return Response(sets.described(member.project) | {"saved": {"kind": block.kind, "name": block.name}})


@workbench_route("POST", body=Deletion, reply=replies.TEMPLATES)
def delete(request: Request, member: Member) -> Response:
    """Delete a template or a word list."""
    sets.delete_block(member.project, **body_of(request))
    return Response(sets.described(member.project))


@workbench_route("POST", reply=replies.TEMPLATES)
def reset(request: Request, member: Member) -> Response:
    """Go back to the built-in templates."""
    sets.replace_set(member.project, None)
    return Response(sets.described(member.project))


@workbench_route("GET", "POST", body=Upload, reply="text/plain", post_reply=replies.TEMPLATES)
def file(request: Request, member: Member) -> HttpResponse:
    """GET: Download the templates as one file.
    POST: Replace all the templates from a file.
    """
    project = member.project
    if request.method == "GET":
        headers = {"Content-Disposition": content_disposition_header(True, f"{project.slug}-templates.txt")}
        return HttpResponse(project.template_source, content_type="text/plain; charset=utf-8", headers=headers)
    with uploaded(body_of(request)["file"]) as source:
        text = source.text.replace("\r\n", "\n")
    if not text.strip():
        raise Problem("{file} has no text in it.", file=source.name)
    try:
        sets.replace_set(project, text)
    except NotationProblem as problem:
        raise source.at(problem.line, problem.mistake) from None
    return Response(sets.described(project))


@workbench_route("GET", reply=Json)
def scores(request: Request, member: Member) -> Response:
    """Score each template on the training answers."""
    return Response(MEASURE_SET.ask(member.project, reader=member.user.pk))


@workbench_route("POST", body=Trial, reply=replies.TEMPLATES | {200: Json})
def try_out(request: Request, member: Member) -> Response:
    """Try a template on the corpus without saving it."""
    body = body_of(request)
    trial = sets.trial(member.project.template_source, body.pop("text"), body.pop("was"))
    return Response(TRY_TEMPLATE.ask(member.project, reader=member.user.pk, **trial, **body))


@workbench_route("POST", body=Start, reply={"text": str})
def draft(request: Request, member: Member) -> Response:
    """Draft a template from a unit. It takes the given label, or else the unit's own, or else the scheme's first."""
    project, body = member.project, body_of(request)
    unit = get_object_or_404(Unit.objects.of(project), pk=body["unit"])
    if unit.split == "test":
        raise Problem("This unit is in the test set, which templates must not learn from. Choose another.")
    own = [] if hidden_from(member, [unit.pk]) else project.coded(unit.labels or [])
    codes = [code for code in (body["code"], *own, *project.scheme.labels) if code in project.scheme.labels]
    return Response({"text": DRAFT.ask(project, unit=unit.pk, label=codes[0] if codes else "?")})
