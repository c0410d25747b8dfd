"""Nobody sees others' answers or predictions on a blind or unaided unit that they hold or may still be given."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.batches import batches
from annotator.models import Member, Turn, Unit
from annotator.models.corpus import BLIND, unaided
from annotator.queue import release
from annotator.rows import id_list


def hidden_units(member: Member) -> QuerySet[Unit]:
    return Unit.objects.filter(is_hidden(member))


def is_hidden(member: Member) -> Q:
    """With the retired units that they were cut from, whose answers speak of the same words."""
    successors = Unit.objects.filter(ahead_of(member), same_words(), retired=False)
    return ahead_of(member) | Q(retired=True) & Q(Exists(successors))


def same_words() -> Q:
    return Q(document=OuterRef("document"), start__lt=OuterRef("end"), end__gt=OuterRef("start"))


def ahead_of(member: Member) -> Q:
    turns = Turn.objects.filter(unit=OuterRef("pk"))
    leases = turns.filter(state=Turn.State.HELD)
    # Someone else's lease may run out, and then the place is free again.
    may_be_given = ~Exists(turns.filter(user=member.user)) & (Q(free__gt=0) | Exists(leases))
    return (BLIND | unaided(member.project)) & Q(may_be_given | Exists(leases.filter(user=member.user)))


def hidden_from(member: Member, unit_ids: Iterable[int]) -> set[int]:
    ids = list(unit_ids)
    return set(hidden_units(member).filter(pk__in=id_list(ids)).values_list("pk", flat=True)) if ids else set()


def look_at_all(member: Member) -> None:
    """The member is about to see every answer, and so will not be given the blind units that have any."""
    answered = hidden_units(member).filter(project=member.project, state=Unit.State.LABELLED)
    units = list(answered.filter(retired=False).values_list("pk", flat=True))
    retired = Unit.objects.filter(same_words(), retired=True, state=Unit.State.LABELLED)
    successors = Unit.objects.filter(ahead_of(member), Exists(retired), predecessors__isnull=False, retired=False)
    for batch in batches(set(answered.filter(retired=True).values_list("document", flat=True))):
        units += successors.filter(document__in=batch).values_list("pk", flat=True)
    give_up(member, units)


def give_up(member: Member, units: Iterable[int]) -> None:
    """The member will not be given these units, and loses their leases on them."""
    look = {"project": member.project, "user": member.user, "state": Turn.State.LOOKED}
    for batch in batches(units):
        with transaction.atomic():
            release(Turn.objects.filter(unit__in=batch, user=member.user).values_list("pk", flat=True))
            Turn.objects.bulk_create((Turn(unit_id=unit, **look) for unit in batch), ignore_conflicts=True)
