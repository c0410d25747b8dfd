from typing import Any

from django.db import transaction
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import member_for, projects_of
from annotator.api.base import project_route, validated
from annotator.labels.api import ProjectBody
from annotator.labels.editing import edit_labels
from annotator.models import Member, Role
from annotator.progress import counts
from annotator.schemes import create_project, free_slug


@api_view(["GET", "POST"])
def projects(request: Request) -> Response:
    """List your projects, or make one, of which you are the manager."""
    if request.method != "POST":
        return Response({"projects": list(projects_of(request.user).order_by("slug").values("slug", "name"))})
    body = validated(ProjectBody, request.data)
    labels = body.pop("labels")
    with transaction.atomic():
        made = create_project(free_slug(body["name"]), **body, owner=request.user)  # type: ignore[arg-type]
        edit_labels(made, labels)
    return Response(project_json(member_for(request.user, made.slug, Role.MANAGER)), status=201)


@project_route(Role.ANNOTATOR, "GET")
def project(request: Request, member: Member) -> Response:
    """The project's scheme, your role and the progress."""
    return Response(project_json(member))


def project_json(member: Member) -> dict[str, Any]:
    found = member.project
    labels = [
        {"code": x.code, "name": x.title, "key": x.key, "colour": x.colour, "criteria": x.guidance}
        for x in found.labels
    ]
    about = {"slug": found.slug, "name": found.name, "unit": found.unit, "multi": found.multi, "labels": labels}
    return about | {"role": member.role, "model": found.version_id, "progress": counts(member)}
