"""Splitting and merging units. The old ones are retired with their answers, and successors take their place."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Case, F, OuterRef, QuerySet, Subquery, When
from django.db.models.functions import Coalesce, Greatest, Substr

from annotator.items import passage
from annotator.models import Answer, Assignment, Batch, Document, Member, Project, Proposal, Turn, Unit
from annotator.models.corpus import extent
from annotator.queue import lease_these
from annotator.tasks import RETRAIN
from mlcore import corpus
from mlcore.problem import Problem


@dataclass
class Recut:
    retired: list[Unit]
    pieces: list[corpus.Unit]  # of each successor


def recut(member: Member, unit_id: int, split_at: int | None) -> tuple[list[int], list[int]] | None:
    """Split the unit, or merge it with the next. Gives the old and the new ids, or None if it was only proposed."""
    with transaction.atomic():
        change = planned(member.project, unit_id, split_at)
        if not member.manages and shared(member, change.retired):
            Proposal.objects.get_or_create(project=member.project, unit_id=unit_id, user=member.user, split_at=split_at)
            return None
        successors = carry_out(member.project, change)
        lease_these(member, successors, "recut")
    RETRAIN.enqueue_once(member.project)
    return [unit.pk for unit in change.retired], successors


def proposals_of(project: Project) -> QuerySet[Proposal]:
    """With what `halves` needs: the `text` that each is about, and the `border` that it would make or remove."""
    later = Unit.objects.filter(document=OuterRef("unit__document"), start__gt=OuterRef("unit__start"), retired=False)
    next_start, next_end = (Subquery(later.order_by("start").values(side)[:1]) for side in ("start", "end"))
    start, end = F("unit__start"), F("unit__end")
    last = Case(When(split_at__isnull=True, then=Greatest(end, Coalesce(next_end, end))), default=end)
    proposals = Proposal.objects.filter(project=project).select_related("unit", "user").order_by("pk")
    return proposals.annotate(
        text=Substr("unit__document__text", start + 1, last - start),
        border=Coalesce("split_at", next_start, start) - start,
    )


def halves(proposal: Any) -> tuple[str, str]:
    """Of one of `proposals_of`, the text on each side of its border."""
    return proposal.text[: proposal.border], proposal.text[proposal.border :]


def accept(proposal: Proposal) -> None:
    with transaction.atomic():
        carry_out(proposal.project, planned(proposal.project, proposal.unit_id, proposal.split_at))
    RETRAIN.enqueue_once(proposal.project)


def planned(project: Project, unit_id: int, split_at: int | None) -> Recut:
    if project.unit == Project.UnitKind.TEXT:
        raise Problem("This project labels whole texts, which cannot be split or merged.")
    locked = Unit.objects.of(project).select_for_update(of=["self"])
    unit = locked.get(pk=unit_id)
    if unit.retired:
        raise Problem("Someone has already split or merged this unit. Reload the page.")
    if split_at is not None:
        return Recut([unit], split(unit, split_at))
    following = locked.filter(document=unit.document_id, start__gt=unit.start, retired=False).order_by("start").first()
    if following is None:
        raise Problem("This is the document's last unit: there is nothing to merge it with.")
    if following.split != unit.split:
        raise Problem("Only one of these two units is in the test set, so they cannot be merged.")
    return Recut([unit, following], [merged(unit, following)])


def split(unit: Unit, at: int) -> list[corpus.Unit]:
    text = passage(unit.document_id, [unit])["text"]

    def side(first: int, last: int) -> corpus.Unit:
        clipped = [(max(start, first), min(end, last)) for start, end in unit.pieces]
        parts = [(start, text[start - unit.start : end - unit.start]) for start, end in clipped if start < end]
        return tuple((s + len(p) - len(p.lstrip()), s + len(p.rstrip())) for s, p in parts if p.strip())

    halves = [side(unit.start, at), side(at, unit.end)]
    if not all(halves):
        raise Problem("A split needs words on both sides. Choose a word inside the unit, after its first.")
    return halves


def merged(unit: Unit, following: Unit) -> corpus.Unit:
    """Pieces join up unless a third unit lies between them."""
    end = max(unit.end, following.end)
    others = Unit.objects.filter(document=unit.document_id, retired=False, start__lt=end, end__gt=unit.start)
    between = [start for other in others.exclude(pk__in=[unit.pk, following.pk]) for start, _ in other.pieces]
    first, *rest = sorted(unit.pieces + following.pieces)
    pieces = [first]
    for start, end in rest:
        if any(pieces[-1][1] <= other < start for other in between):
            pieces.append((start, end))
        else:
            pieces[-1] = (pieces[-1][0], max(end, pieces[-1][1]))
    return tuple(pieces)


def shared(member: Member, units: list[Unit]) -> bool:
    return (
        any(unit.wanted > 1 for unit in units)
        or Answer.objects.filter(unit__in=units).exclude(annotator=member.user.username).exists()
        or Turn.objects.filter(unit__in=units, state=Turn.State.HELD).exclude(user=member.user).exists()
    )


def carry_out(project: Project, change: Recut) -> list[int]:
    first, old = change.retired[0], [unit.pk for unit in change.retired]
    wanted = max(unit.wanted for unit in change.retired)
    # A successor that nobody answered passes on the units that were answered.
    answered = [pk for u in change.retired for pk in ([u.pk] if u.labels is not None else u.predecessors or [u.pk])]
    Unit.objects.filter(pk__in=old).update(retired=True, free=0)
    Turn.objects.filter(unit__in=old, state=Turn.State.HELD).delete()
    Proposal.objects.filter(unit__in=old).delete()
    successors = Unit.objects.bulk_create(
        Unit(
            **extent(pieces),
            project=project,
            batch_id=first.batch_id,
            document_id=first.document_id,
            sentence=first.sentence,
            split=first.split,
            group=first.group,
            predecessors=answered,
            order=first.order,
            wanted=wanted,
            free=wanted,
        )
        for pieces in change.pieces
    )
    recount = F("unit_count") + len(successors) - len(old)
    Batch.objects.filter(pk=first.batch_id).update(unit_count=recount)
    Assignment.objects.filter(document=first.document_id).update(unit_count=recount)
    Document.objects.filter(pk=first.document_id).update(revision=F("revision") + 1)
    project.mark_changed()
    return [unit.pk for unit in successors]
