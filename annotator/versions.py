"""Choosing, loading and pruning model versions."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

from django.db import transaction

from annotator.jobs.running import HANDED_OVER
from annotator.model_files import damage, damaged, spoilt_file
from annotator.models import Answer, Job, ModelVersion, Project
from annotator.tasks import RETRAIN_SLOW
from mlcore import model
from mlcore.problem import Problem

KEPT_AUTOMATIC_VERSIONS = 3
PAUSE_ANSWERS = 100


class Pause(NamedTuple):
    job: Job  # the automatic retraining that failed or was cancelled
    answers_left: int


def pause(project: Project) -> Pause | None:
    """After a setback the slower models wait for more answers, or until someone trains a model by hand."""
    ended = Job.objects.filter(
        project=project, task=RETRAIN_SLOW.name, state__in=[Job.State.FAILED, Job.State.CANCELLED]
    )
    job = ended.exclude(details__has_key=HANDED_OVER).order_by("-finished").first()
    requested = ModelVersion.objects.filter(project=project, automatic=False)
    if job is None or requested.filter(created__gt=job.finished).exists():
        return None
    left = PAUSE_ANSWERS - Answer.objects.filter(project=project, created__gt=job.finished).count()
    return Pause(job, left) if left > 0 else None


def version_in_use(project: Project, kind: str) -> ModelVersion | None:
    return ModelVersion.objects.filter(project=project, kind=kind, in_use=True).first()


def damaged_versions(project: Project) -> dict[str, ModelVersion]:
    """By kind, those in use."""
    versions = ModelVersion.objects.filter(project=project, in_use=True)
    return {version.kind: version for version in versions if damage(version)}


def trained_version(project: Project, kind: str) -> ModelVersion:
    if version := version_in_use(project, kind):
        return version
    raise Problem(
        "There is no {kind} model yet. Train it on the Models page, or with `klauza train {slug} --model {kind}`.",
        kind=kind,
        slug=project.slug,
    )


@lru_cache(maxsize=2)
def loaded(folder: Path) -> model.Model:
    """For workers and commands."""
    if name := spoilt_file(folder):
        raise damaged(name)
    try:
        return model.load(folder)
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise damaged(error) from error


def put_in_use(version: ModelVersion) -> None:
    """The settings that it was asked for become the project's, which the loop retrains with."""
    if version.pk and (problem := damage(version)):
        raise problem
    with transaction.atomic():
        project = Project.objects.filter(pk=version.project_id)
        standing = project.select_for_update(no_key=True).values_list("model_settings", flat=True).get()
        if (asked := version.snapshot.get("asked", {})) != standing.get(version.kind, {}):
            project.update(model_settings=standing | {version.kind: asked})
        others = ModelVersion.objects.filter(project=version.project_id, kind=version.kind, in_use=True)
        others.update(in_use=False)
        version.in_use = True
        version.save()


def disk_size(version: ModelVersion) -> int:
    """In bytes. The loop may be deleting its files at this moment."""
    size = 0
    with suppress(FileNotFoundError):
        size = sum(file.stat().st_size for file in version.folder.iterdir())
    return size


def prune(versions: Iterable[ModelVersion]) -> None:
    """Delete the files of those that are not in use. Their scores stay."""
    for version in versions:
        idle = ModelVersion.objects.filter(pk=version.pk, in_use=False)
        if not Project.objects.filter(version=version).exists() and idle.update(pruned=True):
            shutil.rmtree(version.folder, ignore_errors=True)


def prune_automatic(project: Project, kind: str) -> None:
    versions = ModelVersion.objects.filter(project=project, kind=kind, automatic=True, pruned=False)
    prune(versions.only("token").order_by("-pk")[KEPT_AUTOMATIC_VERSIONS:])
