"""The routes behind the labelling screen."""

import uuid
from contextlib import suppress
from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext
from rest_framework import serializers as fields
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from annotator import items, queue, recutting
from annotator.answering import Stale, save_answer
from annotator.api import replies
from annotator.api.base import body_of, id_field, project_route, query_of
from annotator.models import Answer, Document, Member, Role, Unit
from annotator.suggestions import Suggestion, pool_scores, suggestions_for
from annotator.tasks import SUGGEST
from mlcore.problem import Problem

MOST_ITEMS = 1000
LAST_OFFSET = 2**31 - 1


def offset_field(**options: int) -> fields.IntegerField:
    return fields.IntegerField(min_value=0, max_value=LAST_OFFSET, **options)  # type: ignore[arg-type]


def codes_field(**options: Any) -> fields.ListField:
    return fields.ListField(child=fields.CharField(trim_whitespace=False), max_length=1000, **options)


class QueueBody(fields.Serializer):
    count = fields.IntegerField(min_value=1, max_value=MOST_ITEMS, default=1)
    have = fields.ListField(child=id_field(), max_length=10_000, default=list, help_text="Units not to send again.")


class UnitsBody(fields.Serializer):
    units = fields.ListField(child=id_field(), max_length=MOST_ITEMS)


class SpanBody(fields.Serializer):
    start = offset_field()
    end = offset_field()
    label = fields.CharField(trim_whitespace=False)  # type: ignore[assignment]


class ShownBody(fields.Serializer):
    labels = codes_field()
    model = id_field(allow_null=True, required=False)


class AnswerBody(fields.Serializer):
    unit = id_field()
    key = fields.CharField(
        max_length=64, default=lambda: str(uuid.uuid4()), help_text="The same key twice stores one answer."
    )
    labels = codes_field(required=False, help_text="An empty list says that no label applies.")
    state = fields.ChoiceField(Answer.State.values, default=Answer.State.LABELLED)
    spans = fields.ListField(child=SpanBody(), max_length=5000, required=False)
    note = fields.CharField(max_length=20_000, allow_blank=True, required=False)
    seconds = fields.FloatField(min_value=0, max_value=1e9, allow_null=True, required=False)
    suggestion = ShownBody(allow_null=True, required=False)
    replaces = fields.CharField(allow_null=True, required=False, help_text="The key of your previous answer, or null.")
    newest_label = id_field(default=None, help_text="As the project had it. Labels added since stay unknown.")
    adjudicated = fields.BooleanField(default=False, help_text="For managers: this overrules all other answers.")


class Place(fields.Serializer):
    at = offset_field(default=0)


class Limit(fields.Serializer):
    limit = fields.IntegerField(min_value=1, max_value=MOST_ITEMS, default=20)


@project_route(Role.ANNOTATOR, "POST", body=QueueBody, reply=replies.Items)
def next_units(request: Request, member: Member) -> Response:
    """Lease the next units to label. Those that you hold come first, so a lost reply loses nothing."""
    body = body_of(request)
    return Response({"items": items.items(member, queue.lease_next(member, body["count"], set(body["have"])))})


@project_route(Role.ANNOTATOR, "POST", body=UnitsBody, reply=replies.Items)
def leases(request: Request, member: Member) -> Response:
    """Show these units, and lease those that are free."""
    units = body_of(request)["units"]
    queue.lease_these(member, units)
    return Response({"items": items.items(member, units)})


@project_route(
    Role.ANNOTATOR,
    "GET",
    "POST",
    query=Limit,
    body=AnswerBody,
    reply=replies.Items,
    post_reply=replies.STORED | {409: {"detail": str, "answer": replies.OwnAnswer | None}},
)
def answers(request: Request, member: Member) -> Response:
    """GET: List the units that you answered last.
    POST: Store an answer. 200 says that its key was stored before, and 409 that `replaces` is out of date.
    """
    if request.method == "GET":
        limit = query_of(request)["limit"]
        own = Answer.objects.filter(project=member.project, user=member.user, unit__retired=False).order_by("-pk")
        units = list(dict.fromkeys(own.values_list("unit", flat=True)[: 3 * limit]))
        return Response({"items": items.items(member, units[:limit])})

    body = body_of(request)
    if body["state"] == Answer.State.LABELLED and "labels" not in body:
        raise Problem("The answer has no “labels”. Send an empty list if no label applies.")
    if body["adjudicated"] and not member.manages:
        raise PermissionDenied
    try:
        answer, new = save_answer(member, **body)
    except Unit.DoesNotExist:
        raise Http404 from None
    except Stale as stale:
        detail = gettext("You have answered this unit in another window.")
        return Response({"detail": detail, "answer": items.answer_json(member.project, stale.latest)}, status=409)
    return Response({"id": answer.pk, "key": answer.key, "unit": answer.unit_id}, status=201 if new else 200)


@project_route(Role.ANNOTATOR, "POST", body=UnitsBody, reply={"suggestions": dict[str, replies.Suggestion | None]})
def suggestions(request: Request, member: Member) -> Response:
    """The newest suggestions for these units."""
    project = member.project
    units = list(Unit.objects.among(project, body_of(request)["units"]).filter(retired=False))
    found: dict[str, Suggestion | None] = {str(unit.pk): None for unit in units}
    sight = items.Sight(member, units)
    units = [unit for unit in units if not sight.echoes_others(unit)]
    found |= {str(pk): suggestion for pk, suggestion in suggestions_for(project, units).items()}
    if pool := pool_scores(project.version):
        aided = [unit for unit in units if not (unit.blind or unit.unaided(project))]
        own = [unit for unit in aided if (found[str(unit.pk)] or {"model": True})["model"]]
        if unexplained := [unit.pk for unit in own if str(unit.pk) not in pool.evidence]:
            with suppress(Problem):  # without a worker, they go without their words
                found |= SUGGEST.ask(project, timeout=2, units=unexplained)
    return Response({"suggestions": found})


@project_route(Role.ANNOTATOR, "GET", query=Place, reply=replies.Window)
def document(request: Request, member: Member, pk: int) -> Response:
    """A stretch of a document, with its units."""
    found = get_object_or_404(Document.objects.of(member.project).defer("text"), pk=pk)
    return Response(items.window(member, found, query_of(request)["at"]))


@project_route(Role.ANNOTATOR, "POST", body=Place, reply=replies.RECUT)
def split(request: Request, member: Member, pk: int) -> Response:
    """Split a unit at an offset, or propose it."""
    return recut(member, pk, body_of(request)["at"])


@project_route(Role.ANNOTATOR, "POST", reply=replies.RECUT)
def merge(request: Request, member: Member, pk: int) -> Response:
    """Merge a unit with the next, or propose it."""
    return recut(member, pk, None)


def recut(member: Member, unit: int, split_at: int | None) -> Response:
    try:
        outcome = recutting.recut(member, unit, split_at)
    except Unit.DoesNotExist:
        raise Http404 from None
    if outcome is None:
        detail = gettext("Others label this unit too, so your change has gone to a manager.")
        return Response({"proposed": True, "detail": detail}, status=202)
    retired, successors = outcome
    return Response({"retired": retired, "items": items.items(member, successors)})
