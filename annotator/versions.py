"""Choosing, loading and pruning model versions."""

import shutil
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

from django.db import transaction

from annotator.models import ModelVersion, Project
from mlcore import model
from mlcore.problem import Problem

KEPT_AUTOMATIC_VERSIONS = 3


def version_in_use(project: Project, kind: str) -> ModelVersion | None:
    return ModelVersion.objects.filter(project=project, kind=kind, in_use=True).first()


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
    try:
        return model.load(folder)
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise Problem("The model's files are missing or damaged ({error}). Train it again.", error=error) from error


def put_in_use(version: ModelVersion) -> None:
    with transaction.atomic():
        Project.objects.select_for_update(no_key=True).values_list("pk").get(pk=version.project_id)
        others = ModelVersion.objects.filter(project=version.project_id, kind=version.kind, in_use=True)
        others.update(in_use=False)
        version.in_use = True
        version.save()


def prune(versions: Iterable[ModelVersion]) -> None:
    """Delete the files of those that are not in use. Their scores stay."""
    for version in versions:
        idle = ModelVersion.objects.filter(pk=version.pk, in_use=False)
        if not Project.objects.filter(version=version).exists() and idle.update(pruned=True):
            shutil.rmtree(version.folder, ignore_errors=True)


def prune_automatic(project: Project, kind: str) -> None:
    versions = ModelVersion.objects.filter(project=project, kind=kind, automatic=True, pruned=False)
    prune(versions.only("token").order_by("-pk")[KEPT_AUTOMATIC_VERSIONS:])
