"""A manager's routes for the splits and merges that others propose."""

from django.shortcuts import get_object_or_404
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from annotator import recutting
from annotator.api.base import page_field, project_route, query_of
from annotator.models import Member, Role

A_PAGE = 50
PROPOSAL = {"id": int, "unit": int, "annotator": str, "split_at": int | None, "before": str, "after": str}


class Page(fields.Serializer):
    page = page_field()


@project_route(Role.MANAGER, "GET", query=Page, reply={"count": int, "proposals": [PROPOSAL]})
def proposals(request: Request, member: Member) -> Response:
    """List the proposed splits and merges. A merge has no `split_at`; `before` and `after` flank the border."""
    waiting, first = recutting.proposals_of(member.project), (query_of(request)["page"] - 1) * A_PAGE
    listed = [
        dict(zip(PROPOSAL, (x.pk, x.unit_id, x.user.username, x.split_at, *recutting.halves(x)), strict=True))
        for x in waiting[first : first + A_PAGE]
    ]
    return Response({"count": waiting.count(), "proposals": listed})


@project_route(Role.MANAGER, "POST", reply={204: None})
def accept(request: Request, member: Member, pk: int) -> Response:
    """Carry out a proposed split or merge."""
    recutting.accept(get_object_or_404(recutting.proposals_of(member.project), pk=pk))
    return Response(status=204)


@project_route(Role.MANAGER, "POST", reply={204: None})
def reject(request: Request, member: Member, pk: int) -> Response:
    """Turn down a proposed split or merge."""
    get_object_or_404(recutting.proposals_of(member.project), pk=pk).delete()
    return Response(status=204)
