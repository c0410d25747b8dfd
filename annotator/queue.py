"""Who labels what next. A request only takes leases; workers do the ranking."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from annotator import consensus
from annotator.models import Member, QueueEntry, Turn, Unit
from annotator.models.corpus import BLIND

LEASE = timedelta(minutes=15)
RECHECK = {"state": Turn.State.LOOKED, "reason": "recheck"}  # a turn that waits for a second look; an answer ends it

Offer = tuple[int, str, int | None]  # unit, reason, and the label that the reason speaks of


def lease_next(member: Member, count: int, have: Collection[int] = ()) -> list[int]:
    """Units already held, then those that were sent, then the head of the queue, then the random order behind it."""
    with transaction.atomic():
        wait_for_own_requests(member)
        now = timezone.now()
        leases = Turn.objects.filter(project=member.project, expires__isnull=False)
        found = sorted(leases.annotate(over=Q(expires__lt=now)).values_list("pk", "unit", "user", "over"))
        release([pk for pk, _, _, over in found if over])
        mine = {unit: pk for pk, unit, user, over in found if user == member.user_id and not over}
        units = [unit for unit in mine if unit not in have][:count]
        if units:
            Turn.objects.filter(pk__in=[mine[unit] for unit in units], state=Turn.State.HELD).update(
                expires=now + LEASE
            )
        again = Turn.objects.filter(project=member.project, user=member.user, unit__retired=False, **RECHECK)
        units += again.exclude(unit__in=have).order_by("pk").values_list("unit", flat=True)[: count - len(units)]
        for offers in (sent, head, tail):
            if len(units) < count:
                units += take(member, offers(member, count - len(units), have), now)
        return units


def lease_these(member: Member, unit_ids: Collection[int], reason: str = "reading") -> None:
    """Lease those of the units that are free."""
    with transaction.atomic():
        wait_for_own_requests(member)
        now = timezone.now()
        leases = Turn.objects.filter(unit__in=unit_ids, project=member.project, state=Turn.State.HELD)
        leases.filter(user=member.user).update(expires=now + LEASE)
        release(leases.filter(expires__lt=now).values_list("pk", flat=True))
        free = open_to(member).filter(pk__in=unit_ids).values_list("pk", flat=True)
        take(member, [(unit, reason, None) for unit in free], now)


def send(member: Member, unit_ids: Collection[int]) -> tuple[int, int]:
    """Put unlabelled units before all others, by a negative `order`, and labelled ones before the sender alone.

    Gives the number of each. Blind units are left out: no model may influence them.
    """
    units = Unit.objects.live(member.project).filter(~BLIND, pk__in=unit_ids)
    with transaction.atomic():
        wait_for_own_requests(member)
        unlabelled = units.exclude(state=Unit.State.LABELLED)
        unlabelled.filter(order__gte=0).update(order=-1 - F("order"))
        labelled = list(units.filter(state=Unit.State.LABELLED).values_list("pk", flat=True))
        turns = (Turn(project=member.project, unit_id=unit, user=member.user, **RECHECK) for unit in labelled)
        Turn.objects.bulk_create(turns, ignore_conflicts=True)
        Turn.objects.filter(unit__in=labelled, user=member.user, expires=None).update(**RECHECK)
        return unlabelled.count(), len(labelled)


def open_to(member: Member) -> QuerySet[Unit]:
    had_turn = Exists(Turn.objects.filter(unit=OuterRef("pk"), user=member.user))
    units = Unit.objects.of(member.project).filter(~had_turn, free__gt=0)
    return units.select_for_update(skip_locked=True, of=["self"])


def sent(member: Member, count: int, have: Collection[int]) -> list[Offer]:
    units = open_to(member).filter(order__lt=0).exclude(pk__in=have).order_by("order")
    return [(unit, "sent", None) for unit in units.values_list("pk", flat=True)[:count]]


def head(member: Member, count: int, have: Collection[int]) -> list[Offer]:
    had_turn = Exists(Turn.objects.filter(unit=OuterRef("unit"), user=member.user))
    entries = QueueEntry.objects.filter(~had_turn, project=member.project, unit__free__gt=0).exclude(unit__in=have)
    locked = entries.select_related("unit").select_for_update(skip_locked=True, of=["unit"])
    chosen = locked.only("reason", "reason_label", "unit__free").order_by("pk")[:count]
    return [(entry.unit_id, entry.reason, entry.reason_label) for entry in chosen]


def tail(member: Member, count: int, have: Collection[int]) -> list[Offer]:
    units = open_to(member).exclude(pk__in=have).order_by("order").values_list("pk", flat=True)[:count]
    return [(unit, "random", None) for unit in units]


def take(member: Member, offers: Sequence[Offer], now: datetime) -> list[int]:
    """The offered rows are locked: by PostgreSQL one by one, and by SQLite's single writer all at once."""
    units = [unit for unit, _, _ in offers]
    if units:
        Unit.objects.filter(pk__in=units).update(free=F("free") - 1)
        lease = {"project": member.project, "user": member.user, "state": Turn.State.HELD, "expires": now + LEASE}
        Turn.objects.bulk_create(Turn(unit_id=u, reason=why, reason_label=label, **lease) for u, why, label in offers)
    return units


def release(turn_ids: Iterable[int]) -> None:
    """End leases and free their places. One that is being answered at this moment is left alone."""
    for turn in turn_ids:
        lease = Turn.objects.filter(pk=turn, state=Turn.State.HELD)
        for unit in Unit.objects.filter(pk__in=lease.values("unit")).select_for_update(skip_locked=True):
            lease.delete()
            resettle(unit)


def resettle(unit: Unit) -> None:
    """Bring a locked unit up to date with its answers and leases."""
    held = unit.turn_set.filter(state=Turn.State.HELD).count()
    consensus.settle(unit, list(unit.answer_set.order_by("pk")), held)
    unit.save(update_fields=consensus.FIELDS)


def wait_for_own_requests(member: Member) -> None:
    """So that two tabs of one person cannot take two places on a unit."""
    if connection.features.has_select_for_update:
        User.objects.select_for_update(no_key=True).values_list("pk").get(pk=member.user_id)
