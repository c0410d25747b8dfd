"""Deleting a document, so that it can come back.

Its rows move to the project's bin: a hidden project with one unpublished batch. No query about the project meets them.
"""

from django.db import transaction
from django.db.models import F, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from annotator.models import Answer, Assignment, Batch, Document, Member, Project, Proposal, QueueEntry, Turn, Unit
from annotator.models.corpus import Deletion
from annotator.models.projects import INTERNAL
from annotator.overlap import PLAN, bring_to_plan
from annotator.resettling import resettle_units
from annotator.tasks import ANALYSE, RETRAIN
from annotator.trash import erasing


def bin_slug(project: Project) -> str:
    return f"{INTERNAL}trash-{project.pk}"


def deletions(project: Project) -> QuerySet[Deletion]:
    return Deletion.objects.filter(batch__project=project)


def delete(member: Member, document_id: int) -> Document:
    project = member.project
    with transaction.atomic():
        project.lock()
        document = get_object_or_404(Document.objects.of(project).defer("text"), pk=document_id)
        hidden = {"name": "trash", "unit": project.unit, "multi": project.multi, "deleted": timezone.now()}
        bin_project, _ = Project.objects.get_or_create(slug=bin_slug(project), defaults=hidden)
        Deletion.objects.create(document=document, batch_id=document.batch_id, deleter=member.user.username)
        document.unit_set.update(free=0)
        Turn.objects.filter(unit__document=document, state=Turn.State.HELD).delete()
        QueueEntry.objects.filter(project=project, unit__document=document).delete()
        _move(document, Batch.objects.get_or_create(project=bin_project)[0])
        project.mark_changed()
    RETRAIN.enqueue_once(project)
    return document


def restore(project: Project, document_id: int) -> Document:
    """It returns to its place in the order of import. The scheme and the plan of overlap may have changed meanwhile."""
    with transaction.atomic():
        project.lock()
        document = get_object_or_404(Document.objects.filter(deletion__batch__project=project), pk=document_id)
        _move(document, document.deletion.batch)
        document.deletion.delete()
        Assignment.objects.filter(document=document).exclude(user__member__project=project).delete()
        resettle_units(project, list(document.unit_set.values_list("pk", flat=True)))
        project.refresh_from_db(fields=PLAN)
        bring_to_plan(project, document.unit_set.filter(retired=False, wanted__gt=0))
        project.mark_changed()
    ANALYSE.enqueue_once(project)
    RETRAIN.enqueue_once(project)
    return document


def empty(project: Project) -> int:
    """Erase the documents in the trash, with their answers. Gives their number."""
    bins = Project.objects.filter(slug=bin_slug(project))
    if not erasing.is_large(bins):
        return erasing.erase(Document.objects.filter(project__in=bins))
    with transaction.atomic():
        project.lock()
        erasing.abandon(bins)
        return deletions(project).delete()[0]


def _move(document: Document, to: Batch) -> None:
    live = document.unit_set.filter(retired=False).count()
    for batch, sign in ((document.batch_id, -1), (to.pk, 1)):
        sizes = {"document_count": F("document_count") + sign, "unit_count": F("unit_count") + sign * live}
        Batch.objects.filter(pk=batch).update(**sizes)
    place = {"project": to.project_id, "batch": to}
    Document.objects.filter(pk=document.pk).update(**place, revision=F("revision") + 1)
    Unit.objects.filter(document=document).update(**place)
    Assignment.objects.filter(document=document).update(project=to.project_id)
    for model in (Answer, Turn, Proposal):
        model.objects.filter(unit__document=document).update(project=to.project_id)
