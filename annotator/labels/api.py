"""Routes for a project's name and scheme."""

from django.shortcuts import get_object_or_404
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api import replies
from annotator.api.base import body_of, id_field, project_route
from annotator.labels import editing, rechecks
from annotator.models import Label, Member, Project, Role
from annotator.presets import PRESETS
from annotator.schemes import COLOUR, LABEL_KEYS, MAX_LABELS


class NameBody(fields.Serializer):
    name = fields.CharField(max_length=200)


class LabelBody(fields.Serializer):
    code = fields.CharField(max_length=100)
    name = fields.CharField(max_length=200, allow_blank=True, required=False)
    key = fields.ChoiceField(list(LABEL_KEYS), allow_blank=True, required=False)
    colour = fields.RegexField(COLOUR, required=False)
    criteria = fields.CharField(max_length=5000, allow_blank=True, required=False)


class ChangeBody(LabelBody):
    code = fields.CharField(max_length=100, required=False)


class ProjectBody(NameBody):
    preset = fields.ChoiceField(list(PRESETS), allow_blank=True, default="")
    unit = fields.ChoiceField(Project.UnitKind.values, default=Project.UnitKind.CLAUSE)
    multi = fields.BooleanField(default=False)
    labels = fields.ListField(child=LabelBody(), max_length=MAX_LABELS, default=list)


class RetireBody(fields.Serializer):
    into = id_field(allow_null=True, default=None)


class RecheckBody(fields.Serializer):
    scope = fields.ChoiceField(rechecks.Scope.values, default=rechecks.Scope.EARLIER)
    reviewer = fields.CharField(max_length=150, allow_blank=True, default="")


def scheme(project: Project, status: int = 200) -> Response:
    listed = [editing.written(x) | {"retired": x.retired, "merged_into": x.merged_into_id} for x in project.all_labels]
    return Response({"labels": listed}, status=status)


@project_route(Role.MANAGER, "POST", body=NameBody, reply={"name": str})
def rename(request: Request, member: Member) -> Response:
    """Change the project's name. Its slug stays."""
    body = body_of(request)
    Project.objects.filter(pk=member.project.pk).update(**body)
    return Response(body)


@project_route(Role.MANAGER, "GET", "POST", body=LabelBody, reply=replies.Scheme, post_reply={201: replies.Scheme})
def labels(request: Request, member: Member) -> Response:
    """GET: List the labels, retired ones too.
    POST: Add a label.
    """
    if request.method == "GET":
        return scheme(member.project)
    editing.edit_labels(member.project, [body_of(request)])
    return scheme(member.project, 201)


@project_route(Role.MANAGER, "POST", body=ChangeBody, reply=replies.Scheme)
def change(request: Request, member: Member, pk: int) -> Response:
    """Change a label's code, name, key, colour or criteria. It keeps its answers."""
    label = get_object_or_404(Label, project=member.project, pk=pk, retired=False)
    editing.edit_labels(member.project, [editing.written(label) | body_of(request)])
    return scheme(member.project)


@project_route(Role.MANAGER, "POST", body=RetireBody, reply=replies.Scheme)
def retire(request: Request, member: Member, pk: int) -> Response:
    """Retire a label, or merge it `into` another."""
    label = get_object_or_404(Label, project=member.project, pk=pk)
    editing.retire(member.project, label.pk, body_of(request)["into"])
    return scheme(member.project)


@project_route(Role.MANAGER, "POST", reply=replies.Scheme)
def bring_back(request: Request, member: Member, pk: int) -> Response:
    """Undo a label's merge or retirement."""
    editing.bring_back(member.project, get_object_or_404(Label, project=member.project, pk=pk).pk)
    return scheme(member.project)


@project_route(Role.MANAGER, "POST", body=RecheckBody, reply={"sent": int, "left": int, "adjudicated": int})
def recheck(request: Request, member: Member, pk: int) -> Response:
    """Put earlier answers back in people's queues, to be checked for this label."""
    label = get_object_or_404(Label, project=member.project, pk=pk)
    return Response(rechecks.send_for_recheck(member, label, **body_of(request)))


@project_route(Role.MANAGER, "GET", "DELETE", reply={"waiting": dict[str, int]})
def waiting_rechecks(request: Request, member: Member) -> Response:
    """GET: Count each person's rechecks.
    DELETE: Call off all rechecks.
    """
    if request.method == "DELETE":
        rechecks.call_off(member.project)
    return Response({"waiting": rechecks.waiting(member.project)})
