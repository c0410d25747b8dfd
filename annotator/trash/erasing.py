"""Erasing rows for good. What would keep a person waiting is put out of sight, and left to a worker."""

from django.db import transaction
from django.db.models import QuerySet, Sum

from annotator.jobs.running import Run
from annotator.models import Batch, Document, Project
from annotator.models.corpus import Documents
from annotator.models.projects import INTERNAL
from annotator.tasks import ERASE

ABANDONED = f"{INTERNAL}erasing-"
FEW_UNITS = 5000  # are erased while their owner waits
CHARACTERS_AT_ONCE = 300_000


def is_large(projects: QuerySet[Project]) -> bool:
    return Batch.objects.filter(project__in=projects).aggregate(n=Sum("unit_count", default=0))["n"] > FEW_UNITS


def abandon(projects: QuerySet[Project]) -> None:
    """Of deleted projects and bins. Nothing leads to them any more, and their slugs are free."""
    with transaction.atomic():
        for pk in list(projects.values_list("pk", flat=True)):
            Project.objects.filter(pk=pk).update(slug=f"{ABANDONED}{pk}")
        ERASE.enqueue(None)


def erase_abandoned(run: Run) -> None:
    """What an earlier job left goes too."""
    abandoned = list(Project.objects.filter(slug__startswith=ABANDONED).values_list("pk", flat=True))
    for pk in abandoned:
        erase(Document.objects.filter(project=pk))
    Project.objects.filter(pk__in=abandoned).delete()


def erase(documents: Documents) -> int:
    """In short transactions, so that others go on labelling. Gives their number."""
    erased = 0
    for portion in documents.portions(CHARACTERS_AT_ONCE):
        with transaction.atomic():
            locked = documents.filter(pk__in=portion).select_for_update(of=["self"])
            ids = list(locked.values_list("pk", flat=True))  # not those that have just been brought back
            Document.objects.filter(pk__in=ids).only("pk").delete()
        erased += len(ids)
    return erased
