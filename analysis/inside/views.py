"""What the pages that look inside a version share: the choice of version, and the button that computes."""

from typing import Any

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.inside.results import path_of, small_print, stored
from analysis.inside.steps import STEPS
from analysis.tasks import LOOK_INSIDE
from analysis.tuning import download_note
from annotator.api.base import id_field, project_route, query_of
from annotator.api.jobs import job_json, standing_encoder
from annotator.api.replies import STARTED
from annotator.models import Job, Member, ModelVersion, Project, Role, Unit
from annotator.problems import shown
from mlcore.bert.encoders import download_size
from mlcore.problem import Problem


class AnalysesQuery(serializers.Serializer):
    version = id_field(default=None)
    step = serializers.ListField(child=serializers.ChoiceField([step.name for step in STEPS]), default=list)
    add = serializers.ListField(child=serializers.ChoiceField(["training", "unlabelled"]), default=list)


def frame(request: HttpRequest, project: Project, name: str = "") -> dict[str, Any]:
    """The context of "inside/base.html" for the page of the step `name`, or for a page that stores nothing.

    "version" is that of `?version=`, or else the best one with a result, or else the best one: BERT before other
    kinds, the one in use before others. It is None if no version suits. "result" is None until it is computed.
    """
    step = next((step for step in STEPS if step.name == name), None)
    kept = ModelVersion.objects.filter(project=project, pruned=False).defer("scores").order_by("-in_use", "-pk")
    versions = [version for version in kept if not step or step.suits(version.kind)]
    versions.sort(key=lambda version: (version.kind != "bert", version.pk != project.version_id, not version.in_use))
    asked = [version for version in versions if str(version.pk) == request.GET.get("version")]
    ready = [version for version in versions if path_of(version, name).exists()]
    version = next(iter([*asked, *ready, *versions]), None)
    result = stored(version, name)
    unfinished = Job.objects.filter(project=project, task=LOOK_INSIDE.name, finished=None).order_by("pk")
    return {
        "step": name,
        "versions": versions,
        "version": version,
        "result": result,
        "small_print": small_print(version, result["sample"]) if version and result else "",
        "job": next((job for job in unfinished if job.params["version"] in (None, version and version.pk)), None),
        "encoder": None if version else _encoder(project),
        "has_answers": Unit.objects.live(project).filter(state=Unit.State.LABELLED, split="train").exists(),
    }


def result_or_404(project: Project, pk: int, name: str) -> tuple[ModelVersion, dict[str, Any]]:
    version = get_object_or_404(ModelVersion, project=project, pk=pk)
    if (result := stored(version, name)) is None:
        raise Http404
    return version, result


@project_route(Role.RESEARCHER, "POST", query=AnalysesQuery, reply=STARTED)
def analyse(request: Request, member: Member) -> Response:
    """Work out a version's layers and markers, as a job. By default it is the BERT in use, trained first if need be."""
    query = query_of(request)
    if query["version"] is not None:
        get_object_or_404(ModelVersion, project=member.project, pk=query["version"], pruned=False)
    params = {"version": query["version"], "steps": query["step"], "added": query["add"]}
    same = Job.objects.filter(project=member.project, task=LOOK_INSIDE.name, finished=None, cancel=False)
    job = next((job for job in same if job.params == params), None)
    return Response(job_json(job or LOOK_INSIDE.enqueue(member.project, member.user, **params)), status=202)


def _encoder(project: Project) -> dict[str, str]:
    name = standing_encoder(project)
    try:
        return {"name": name, "note": download_note(download_size(name))}
    except Problem as problem:
        return {"name": name, "note": shown(problem)}
