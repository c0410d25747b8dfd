"""Routes that start, show and cancel jobs."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from rest_framework import serializers as fields
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api import replies
from annotator.api.base import body_of, project_route
from annotator.jobs import tasks
from annotator.models import Job, Member, ModelVersion, Project, Role
from annotator.problems import restored, shown
from annotator.tasks import RETRAIN, RETRAIN_SLOW, TRAIN
from annotator.versions import pause, prune, put_in_use, version_in_use
from mlcore.bert import encoders
from mlcore.model import MODELS, checked_settings
from mlcore.problem import Problem

LISTED_JOBS = 50


class ModelBody(fields.Serializer):
    model = fields.ChoiceField(list(MODELS), default="quick")
    settings = fields.DictField(default=dict, help_text="The options of `klauza train`, such as `epochs`.")


def jobs_of(member: Member) -> QuerySet[Job]:
    return Job.objects.filter(project=member.project).exclude(lane="interactive").select_related("project")


def job_json(job: Job, live: set[str] | None = None) -> dict[str, Any]:
    assert job.project
    return {
        "id": job.pk,
        "task": job.task,
        "title": str(tasks.TASKS[job.task].title),
        "state": job.state,
        "progress": job.progress,
        "details": job.details,
        "result": job.result,
        "error": job.error and shown(restored(job.error)),
        "failed_encoder": encoders.failed_encoder(job.error),
        "finished": job.finished is not None,
        "worker": job.lane in (tasks.live_lanes() if live is None else live),
        "url": reverse("api-job", args=[job.project.slug, job.pk]),
    }


@project_route(Role.RESEARCHER, "GET", reply={"jobs": [replies.Job], "workers": dict[str, bool]})
def jobs(request: Request, member: Member) -> Response:
    """List the latest jobs, and which workers are alive."""
    live = tasks.live_lanes()
    listed = [job_json(job, live) for job in jobs_of(member).order_by("-pk")[:LISTED_JOBS]]
    return Response({"jobs": listed, "workers": {lane: lane in live for lane in tasks.LANES}})


@project_route(Role.RESEARCHER, "GET", reply=replies.Job)
def job(request: Request, member: Member, pk: int) -> Response:
    """A job's state, progress and result."""
    return Response(job_json(get_object_or_404(jobs_of(member), pk=pk)))


@project_route(Role.RESEARCHER, "POST", reply=replies.Job)
def cancel(request: Request, member: Member, pk: int) -> Response:
    """Cancel a job. Only a manager may cancel an import or another job on files."""
    found = get_object_or_404(jobs_of(member), pk=pk)
    if found.lane == "files" and not member.manages:
        raise PermissionDenied
    tasks.cancel(found)
    found.refresh_from_db()
    return Response(job_json(found))


def standing_encoder(project: Project) -> str:
    return project.model_settings.get("bert", {}).get("encoder", encoders.DEFAULT)


def check_encoder(member: Member, name: str) -> None:
    if name != standing_encoder(member.project) and not member.manages:
        raise PermissionDenied
    encoders.check_allowed(name)


def hand_over(member: Member) -> None:
    """Let the queue follow a manager's choice, even while the slower models pause."""
    RETRAIN.enqueue_once(member.project)
    if pause(member.project):
        RETRAIN_SLOW.enqueue(member.project, member.user)


@project_route(Role.RESEARCHER, "POST", body=ModelBody, reply=replies.STARTED)
def train(request: Request, member: Member) -> Response:
    """Train a model, as a job. Only a manager may change the encoder."""
    body = body_of(request)
    kind, settings = body["model"], checked_settings(body["model"], body["settings"])
    standing = member.project.model_settings.get(kind, {})
    if "encoder" in standing:
        settings.setdefault("encoder", standing["encoder"])
    if "encoder" in settings:
        check_encoder(member, settings["encoder"])
    return Response(job_json(TRAIN.enqueue(member.project, member.user, kind=kind, settings=settings)), status=202)


@project_route(Role.MANAGER, "POST", body=ModelBody, reply={"model": str})
def driver(request: Request, member: Member) -> Response:
    """Choose the kind of model behind the queue. One that was never trained is trained now, short of a download."""
    project = member.project
    project.driver = kind = body_of(request)["model"]
    if kind == "bert" and not version_in_use(project, kind) and encoders.download_size(standing_encoder(project)):
        raise Problem("Train BERT first: its encoder has to be downloaded.")
    project.save(update_fields=["driver"])
    if kind != "quick" and not version_in_use(project, kind):
        TRAIN.enqueue(project, member.user, kind=kind, settings=project.model_settings.get(kind, {}))
    hand_over(member)
    return Response({"model": kind})


@project_route(Role.MANAGER, "POST", reply={"version": int})
def use_version(request: Request, member: Member, pk: int) -> Response:
    """Put a version in use."""
    put_in_use(get_object_or_404(ModelVersion, project=member.project, pk=pk, pruned=False))
    hand_over(member)
    return Response({"version": pk})


@project_route(Role.MANAGER, "POST", reply={"version": int})
def prune_version(request: Request, member: Member, pk: int) -> Response:
    """Delete a version's files. Its scores stay."""
    version = get_object_or_404(ModelVersion, project=member.project, pk=pk)
    if version.in_use:
        raise Problem("This version is in use. Put another in use first.")
    prune([version])
    return Response({"version": pk})
