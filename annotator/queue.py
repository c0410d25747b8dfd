"""Who labels what next. A request only takes leases; workers do the ranking."""

import random
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Exists, F, Func, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from annotator import consensus
from annotator.models import Answer, Assignment, Document, Member, QueueEntry, Turn, Unit
from annotator.models.corpus import BLIND

LEASE = timedelta(minutes=15)
RECHECK = {"state": Turn.State.LOOKED, "reason": "recheck"}  # a turn that waits for a second look; an answer ends it
LATELY = 300  # answers, among whose units a second annotator is sought first
GLANCE = 500  # places of the random order that are searched at once, where most may be kept for others

Offer = tuple[int, str, int | None]  # unit, reason, and the label that the reason speaks of


def lease_next(member: Member, count: int, have: Collection[int] = ()) -> list[int]:
    units = lease_in_order(member, count, have)
    while len(units) < count and (found := leftovers(member, count - len(units), have)):
        if not (taken := lease_these(member, found, "random")):
            break
        units += taken
    return units


def lease_in_order(member: Member, count: int, have: Collection[int]) -> list[int]:
    """Units already held, then those sent, those that wait for another answer, one's own documents, head and tail."""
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
        for offers in (sent, awaited, assigned, head, tail):
            if len(units) < count:
                units += take(member, offers(member, count - len(units), have), now)
        return units


def lease_these(member: Member, unit_ids: Collection[int], reason: str = "reading") -> list[int]:
    """Lease those of the units that are free, and give their ids."""
    with transaction.atomic():
        wait_for_own_requests(member)
        now = timezone.now()
        leases = Turn.objects.filter(unit__in=unit_ids, project=member.project, state=Turn.State.HELD)
        leases.filter(user=member.user).update(expires=now + LEASE)
        release(leases.filter(expires__lt=now).values_list("pk", flat=True))
        free = lockable(member).filter(pk__in=unit_ids).values_list("pk", flat=True)
        return take(member, [(unit, reason, None) for unit in free], now)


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


def has_place(member: Member, path: str = "") -> Q:
    """The unit at this path is new to the member, and has a place that is not kept for its document's assignees."""
    unit = f"{path}pk"
    assignees = Assignment.objects.filter(document=OuterRef(f"{path}document"))
    expected = assignees.filter(~Exists(Turn.objects.filter(unit=OuterRef(OuterRef(unit)), user=OuterRef("user"))))
    kept = Subquery(expected.values(count=Func("pk", function="COUNT")))
    had_turn = Exists(Turn.objects.filter(unit=OuterRef(unit), user=member.user))
    allowed = Q((f"{path}free__gt", kept)) | Exists(assignees.filter(user=member.user))
    return Q((f"{path}free__gt", 0)) & ~had_turn & allowed


def lockable(member: Member) -> QuerySet[Unit]:
    units = Unit.objects.of(member.project).filter(has_place(member))
    return units.select_for_update(skip_locked=True, of=["self"])


def first(units: QuerySet[Unit], count: int, have: Collection[int], reason: str) -> list[Offer]:
    return [(unit, reason, None) for unit in units.exclude(pk__in=have).values_list("pk", flat=True)[:count]]


def among(member: Member, unit_ids: Sequence[int], count: int, have: Collection[int], reason: str) -> list[Offer]:
    """The first of the project's units with these ids that the member may take. Only those are locked."""
    units = Unit.objects.filter(has_place(member), batch__published=True)
    if not unit_ids or not (free := set(units.filter(pk__in=unit_ids).values_list("pk", flat=True)) - set(have)):
        return []
    chosen = [unit for unit in dict.fromkeys(unit_ids) if unit in free][:count]
    locked = set(
        units.filter(pk__in=chosen).select_for_update(skip_locked=True, of=["self"]).values_list("pk", flat=True)
    )
    return [(unit, reason, None) for unit in chosen if unit in locked]


def sent(member: Member, count: int, have: Collection[int]) -> list[Offer]:
    return first(lockable(member).filter(order__lt=0).order_by("order"), count, have, "sent")


def awaited(member: Member, count: int, have: Collection[int]) -> list[Offer]:
    """Units that others have just answered and that need more people, the longest waiting first."""
    answers = Answer.objects.filter(project=member.project).order_by("-pk")
    lately = answers.values_list("unit", "user", "unit__state", "unit__free")[:LATELY]
    units = [u for u, user, state, free in lately if free and state == Unit.State.LABELLED and user != member.user_id]
    return among(member, units[::-1], count, have, "overlap")


def assigned(member: Member, count: int, have: Collection[int]) -> list[Offer]:
    """The member's own documents, in the order of reading."""
    own = Assignment.objects.filter(project=member.project, user=member.user)
    if not own.exists():
        return []
    new = ~Exists(Turn.objects.filter(unit=OuterRef("pk"), user=member.user))
    units = Unit.objects.filter(new, free__gt=0, batch__published=True).exclude(pk__in=have)
    unfinished = own.filter(Exists(units.filter(document=OuterRef("document")))).order_by("document")
    documents = list(unfinished.values_list("document", flat=True)[:count])
    locked = units.filter(document__in=documents).select_for_update(skip_locked=True, of=["self"])
    return first(locked.order_by("document", "start"), count, (), "assigned")


def head(member: Member, count: int, have: Collection[int]) -> list[Offer]:
    entries = QueueEntry.objects.filter(
        has_place(member, "unit__"), project=member.project, unit__batch__published=True
    )
    locked = entries.exclude(unit__in=have).select_related("unit").select_for_update(skip_locked=True, of=["unit"])
    chosen = locked.only("reason", "reason_label", "unit__free").order_by("pk")[:count]
    return [(entry.unit_id, entry.reason, entry.reason_label) for entry in chosen]


def tail(member: Member, count: int, have: Collection[int]) -> list[Offer]:
    """The random order fixed at import."""
    if not Assignment.objects.filter(project=member.project).exists():
        return first(lockable(member).order_by("order"), count, have, "random")
    # Units kept for others gather at its front, and may be a million.
    ids = Unit.objects.filter(project=member.project, free__gt=0).order_by("order").values_list("pk", flat=True)
    starts = (0, random.getrandbits(31))
    glances = (among(member, list(ids.filter(order__gte=at)[: GLANCE + count]), count, have, "random") for at in starts)
    return next(filter(None, glances), [])


def leftovers(member: Member, count: int, have: Collection[int]) -> list[int]:
    """What the tail's glances missed. This search is longer, so it is made with no lock held."""
    project = member.project
    if not Assignment.objects.filter(project=project).exists():
        return []
    units = Unit.objects.filter(has_place(member), batch__published=True).exclude(pk__in=have)
    common = Document.objects.filter(~Exists(Assignment.objects.filter(document=OuterRef("pk"))), project=project)
    ids = units.values_list("pk", flat=True)
    passed_on = ids.filter(project=project, state__in=[Unit.State.LABELLED, Unit.State.SKIPPED])
    return list(ids.filter(document__in=common.values("pk"))[:count]) or list(passed_on[:count])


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
