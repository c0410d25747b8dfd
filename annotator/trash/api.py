"""Routes that delete documents and projects, and bring them back."""

from django.shortcuts import get_object_or_404
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api.base import SIGNED_IN, api_route, body_of, project_route
from annotator.models import Member, Role
from annotator.trash import documents, projects

LISTED = 500


class ConfirmBody(fields.Serializer):
    confirm = fields.CharField(max_length=80, help_text="The project's slug.")


@project_route(
    Role.MANAGER,
    "GET",
    reply={"count": int, "documents": [{"id": int, "name": str, "deleted_by": str, "deleted": str}]},
)
def trash(request: Request, member: Member) -> Response:
    """List the documents that were deleted last."""
    found = documents.deletions(member.project).order_by("-pk")
    rows = found.values_list("document", "document__name", "deleter", "created")[:LISTED]
    listed = [dict(zip(("id", "name", "deleted_by", "deleted"), row, strict=True)) for row in rows]
    return Response({"count": found.count(), "documents": listed})


@project_route(Role.MANAGER, "POST", reply={"document": int, "deleted": bool})
def delete_document(request: Request, member: Member, pk: int) -> Response:
    """Put a document in the trash."""
    return Response({"document": documents.delete(member, pk).pk, "deleted": True})


@project_route(Role.MANAGER, "POST", reply={"document": int, "deleted": bool})
def restore_document(request: Request, member: Member, pk: int) -> Response:
    """Bring a document back from the trash, with its answers."""
    return Response({"document": documents.restore(member.project, pk).pk, "deleted": False})


@project_route(Role.MANAGER, "POST", body=ConfirmBody, reply={"erased": int})
def empty(request: Request, member: Member) -> Response:
    """Erase the documents in the trash for good."""
    projects.confirm(member.project, body_of(request)["confirm"])
    return Response({"erased": documents.empty(member.project)})


@project_route(Role.MANAGER, "POST", reply={"project": str, "deleted": bool})
def delete_project(request: Request, member: Member) -> Response:
    """Put the whole project in the trash."""
    projects.delete(member.project)
    return Response({"project": member.project.slug, "deleted": True})


@api_route(SIGNED_IN, "GET", reply={"projects": [{"slug": str, "name": str, "deleted": str}]})
def deleted_projects(request: Request) -> Response:
    """List the deleted projects that the caller manages."""
    return Response({"projects": list(projects.deleted_projects(request.user).values("slug", "name", "deleted"))})


@api_route(SIGNED_IN, "POST", reply={"project": str, "deleted": bool})
def restore_project(request: Request, name: str) -> Response:
    """Bring a deleted project back, by its slug."""
    projects.restore(get_object_or_404(projects.deleted_projects(request.user), slug=name))
    return Response({"project": name, "deleted": False})


@api_route(SIGNED_IN, "POST", body=ConfirmBody, reply={"project": str, "erased": bool})
def erase_project(request: Request, name: str) -> Response:
    """Erase a deleted project for good, with its models' files. `erased` is false if a worker is finishing."""
    project = get_object_or_404(projects.deleted_projects(request.user), slug=name)
    projects.confirm(project, body_of(request)["confirm"])
    return Response({"project": name, "erased": projects.erase(project)})
