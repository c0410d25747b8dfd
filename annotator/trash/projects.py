"""Deleting a project, bringing it back, and erasing it for good."""

import shutil
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotator.jobs.tasks import cancel
from annotator.models import Document, Job, ModelVersion, Project, Role
from annotator.models.projects import INTERNAL
from annotator.tasks import ANALYSE, RETRAIN
from annotator.trash import documents, erasing
from mlcore.problem import Problem


def deleted_projects(user: Any) -> QuerySet[Project]:
    """Those that the user manages."""
    projects = Project.objects.exclude(deleted=None).exclude(slug__startswith=INTERNAL).order_by("-deleted")
    return projects if user.is_superuser else projects.filter(member__user=user, member__role=Role.MANAGER)


def delete(project: Project) -> None:
    Project.objects.filter(pk=project.pk).update(deleted=timezone.now())
    for job in Job.objects.filter(project=project, finished=None):
        cancel(job)


def restore(project: Project) -> None:
    Project.objects.filter(pk=project.pk).update(deleted=None)
    ANALYSE.enqueue_once(project)
    RETRAIN.enqueue_once(project)


def confirm(project: Project, typed: str) -> None:
    """What cannot be undone takes the project's slug, typed out."""
    if typed.strip() != project.slug:
        raise Problem("Nothing was erased. To confirm, type “{slug}”.", slug=project.slug)


def erase(project: Project) -> bool:
    """Rows and files. Gives False if a worker will erase the rows.

    The project's own row goes last, so an erasure that was cut short can be repeated.
    """
    versions = ModelVersion.objects.filter(project=project)
    versions.update(pruned=True, in_use=False)
    for folder in [*(v.folder for v in versions.only("token")), *settings.UPLOADS_FOLDER.glob(f"{project.pk}-*")]:
        shutil.rmtree(folder, ignore_errors=True)
    for file in settings.MODELS_FOLDER.glob(f"*/{project.pk}-*"):  # comparisons, reviews and archives
        file.unlink(missing_ok=True)
    with_bin = Project.objects.filter(Q(pk=project.pk) | Q(slug=documents.bin_slug(project)))
    if erasing.is_large(with_bin):
        erasing.abandon(with_bin)
        return False
    erasing.erase(Document.objects.filter(project__in=with_bin))
    with_bin.delete()
    return True
