"""Who labels what next. A request only takes leases; workers do the ranking."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import F, Q
from django.utils import timezone

from annotator import consensus
from annotator.models import Answer, Member, Turn, Unit
from annotator.models.corpus import BLIND
from annotator.people.offers import Offer, Offers, first

LEASE = timedelta(minutes=15)
RECHECK = {"state": Turn.State.LOOKED, "reason": "recheck"}  # a turn that waits for a second look; an answer ends it


def lease_next(member: Member, count: int, have: Collection[int] = ()) -> list[int]:
    offers = Offers(member, have)
    units = lease_in_order(member, count, offers)
    while len(units) < count and (found := offers.leftovers(count - len(units))):
        if not (taken := lease_these(member, found, "random")):
            break
        units += taken
    return units


def lease_in_order(member: Member, count: int, offers: Offers) -> list[int]:
    """Units already held, then those sent, those that wait for another answer, one's own documents, head and tail."""
    have = offers.have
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
        for source in (offers.sent, offers.awaited, offers.assigned, offers.head, offers.tail):
            if len(units) < count:
                units += take(member, source(count - len(units)), now)
        return units


def lease_these(member: Member, unit_ids: Collection[int], reason: str = "reading") -> list[int]:
    """Lease those of the units that are free, and give their ids."""
    with transaction.atomic():
        wait_for_own_requests(member)
        now = timezone.now()
        leases = Turn.objects.filter(unit__in=unit_ids, project=member.project, state=Turn.State.HELD)
        leases.filter(user=member.user).update(expires=now + LEASE)
        release(leases.filter(expires__lt=now).values_list("pk", flat=True))
        free = Offers(member).open.filter(pk__in=unit_ids, batch__project=member.project)
        return take(member, first(free, len(unit_ids), reason), now)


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
            # Whoever undid an answer could see the others' meanwhile.
            answered = Answer.objects.filter(unit=unit, user__in=lease.values("user"))
            if unit.blind and unit.state != Unit.State.UNSEEN and answered.exists():
                lease.update(state=Turn.State.LOOKED, expires=None, reason="")
            else:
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
