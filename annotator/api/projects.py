from typing import Any

from django.db import transaction
from rest_framework import serializers as fields
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import member_for, projects_of
from annotator.api.base import project_route, validated
from annotator.models import Member, Project, Role
from annotator.presets import PRESETS
from annotator.progress import counts
from annotator.schemes import MAX_LABELS, create_project, free_slug
from annotator.views.label_forms import label_table
from mlcore.problem import Problem


class NewLabel(fields.Serializer):
    code = fields.CharField(max_length=100)
    name = fields.CharField(max_length=200, allow_blank=True, required=False)
    key = fields.CharField(max_length=1, allow_blank=True, required=False)
    colour = fields.CharField(max_length=7, allow_blank=True, required=False)
    criteria = fields.CharField(max_length=5000, allow_blank=True, required=False)


class ProjectBody(fields.Serializer):
    name = fields.CharField(max_length=200)
    slug = fields.CharField(max_length=80, required=False)
    preset = fields.ChoiceField(["", *PRESETS], default="")
    unit = fields.ChoiceField(Project.UnitKind.values, default=Project.UnitKind.CLAUSE)
    multi = fields.BooleanField(default=False)
    labels = fields.ListField(child=NewLabel(), max_length=MAX_LABELS, default=list)


@api_view(["GET", "POST"])
def projects(request: Request) -> Response:
    """List your projects, or make one, of which you are the manager."""
    if request.method != "POST":
        return Response({"projects": list(projects_of(request.user).order_by("slug").values("slug", "name"))})
    body = validated(ProjectBody, request.data)
    rows, slug = body.pop("labels"), body.pop("slug", "") or free_slug(body["name"])
    if rows and body["preset"]:
        raise Problem("A preset has its own labels. Give either “preset” or “labels”.")
    cells = {f"labels-{n}-{name}": value for n, row in enumerate(rows) for name, value in row.items()}
    labels = label_table(cells | {"labels-TOTAL_FORMS": len(rows), "labels-INITIAL_FORMS": 0}, [], empty_rows=0)
    if not labels.is_valid():
        raise fields.ValidationError({"labels": labels.non_form_errors() or labels.errors})
    with transaction.atomic():
        made = create_project(slug, **body, owner=request.user)  # type: ignore[arg-type]
        labels.save(made)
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
