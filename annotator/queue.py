"""Who labels what next. A request only takes leases; workers do the ranking."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotator import consensus
from annotator.models import Answer, Member, Turn, Unit
from annotator.models.corpus import BLIND
from annotator.offers import Offer, Offers
from annotator.prepared import prepared, save
from annotator.transactions import writing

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
    have, project = offers.have, member.project.pk
    with writing(durable=False):
        wait_for_own_requests(member)
        now = timezone.now()
        release(_expired(project, now))
        held = [turn for turn in _held(project, member.user_id, now) if turn.unit_id not in have][:count]
        if held:
            Turn.objects.filter(pk__in=[turn.pk for turn in held], state=Turn.State.HELD).update(expires=now + LEASE)
        units = [turn.unit_id for turn in held]
        if len(units) < count:
            units += _rechecks(project, member.user_id, have, count=count - len(units))
        for source in (offers.sent, offers.awaited, offers.assigned, offers.head, offers.tail):
            if len(units) < count:
                units += take(member, source(count - len(units)), now)
        return units


def lease_these(member: Member, unit_ids: Collection[int], reason: str = "reading") -> list[int]:
    """Lease those of the units that are free, and give their ids."""
    with writing(durable=False):
        wait_for_own_requests(member)
        now = timezone.now()
        leases = Turn.objects.filter(unit__in=unit_ids, project=member.project, state=Turn.State.HELD)
        leases.filter(user=member.user).update(expires=now + LEASE)
        release(leases.filter(expires__lt=now).values_list("pk", flat=True))
        return take(member, Offers(member).among([(unit, reason, None) for unit in unit_ids], len(unit_ids)), now)


def send(member: Member, unit_ids: Collection[int]) -> tuple[int, int]:
    """Put unlabelled units before all others, by a negative `order`, and labelled ones before the sender alone.

    Gives the number of each. Blind units are left out: no model may influence them.
    """
    units = Unit.objects.among(member.project, unit_ids).filter(~BLIND, retired=False)
    with transaction.atomic():
        wait_for_own_requests(member)
        unlabelled = units.exclude(state=Unit.State.LABELLED).filter(wanted__gt=0)
        unlabelled.filter(order__gte=0).update(order=-1 - F("order"))
        labelled = list(units.filter(state=Unit.State.LABELLED).values_list("pk", flat=True))
        turns = (Turn(project=member.project, unit_id=unit, user=member.user, **RECHECK) for unit in labelled)
        Turn.objects.bulk_create(turns, ignore_conflicts=True)
        Turn.objects.filter(unit__in=labelled, user=member.user, expires=None).update(**RECHECK)
        return unlabelled.count(), len(labelled)


def take(member: Member, offers: Sequence[Offer], now: datetime) -> list[int]:
    """The offered rows are locked: by PostgreSQL one by one, and by SQLite's single writer all at once."""
    units = [unit for unit, _, _ in offers]
    for unit in _places(units) if units else ():
        unit.free -= 1
        save(unit, ["free"])
    lease = {"project": member.project, "user": member.user, "state": Turn.State.HELD, "expires": now + LEASE}
    for pk, reason, label in offers:
        save(Turn(unit_id=pk, reason=reason, reason_label=label, **lease))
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
        _locked_user(member.user_id)


@prepared
def _locked_user(user: int) -> QuerySet[User, int]:
    return User.objects.select_for_update(no_key=True).filter(pk=user).values_list("pk", flat=True)


@prepared
def _expired(project: int, now: datetime) -> QuerySet[Turn, int]:
    return Turn.objects.filter(project=project, expires__isnull=False, expires__lt=now).values_list("pk", flat=True)


@prepared
def _held(project: int, user: int, now: datetime) -> QuerySet[Turn]:
    leases = Turn.objects.filter(project=project, user=user, state=Turn.State.HELD, expires__gte=now)
    return leases.only("unit").order_by("pk")


@prepared
def _rechecks(project: int, user: int, have: Collection[int], *, count: int) -> QuerySet[Turn, int]:
    again = Turn.objects.filter(project=project, user=user, unit__retired=False, **RECHECK)
    return again.exclude(unit__in=have).order_by("pk").values_list("unit", flat=True)[:count]


@prepared
def _places(units: Collection[int]) -> QuerySet[Unit]:
    return Unit.objects.filter(pk__in=units).only("free")
