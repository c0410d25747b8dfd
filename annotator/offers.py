"""Where the queue looks for a person's next units. What it offers is locked until the transaction ends."""

import random
from collections.abc import Collection, Sequence

from django.db.models import Exists, Func, OuterRef, Q, QuerySet, Subquery

from annotator.models import Answer, Assignment, Document, Member, QueueEntry, Turn, Unit
from annotator.prepared import prepared

LATELY = 300  # answers, among whose units a second annotator is sought first
GLANCE = 500  # places of the random order that are searched at once, where most may be kept for others

Offer = tuple[int, str, int | None]  # unit, reason, and the label that the reason speaks of
Ids = Collection[int]


class Offers:
    """Each source gives up to `count` units, none of them among those that the person's screen has already."""

    def __init__(self, member: Member, have: Ids = ()) -> None:
        self.project, self.user, self.have = member.project.pk, member.user.pk, have
        self.overlapping = bool(member.project.overlap or member.project.overlap_test)
        self.any_assigned = bool(_an_assignment(self.project))

    @property
    def open(self) -> QuerySet[Unit]:
        return _open(self.user, self.have, self.any_assigned)

    def sent(self, count: int) -> list[Offer]:
        units = _first(self.project, self.user, self.have, assigned=self.any_assigned, sent=True, count=count)
        return [(unit, "sent", None) for unit in units]

    def awaited(self, count: int) -> list[Offer]:
        """Units that others have just answered and that need more people, the longest waiting first."""
        units = _half_done(self.project, self.user) if self.overlapping else []
        return self.among([(unit, "overlap", None) for unit in units], count)

    def assigned(self, count: int) -> list[Offer]:
        """The person's own documents, in the order of reading."""
        if not self.any_assigned:
            return []
        documents = _unfinished(self.project, self.user, self.have, count=count)
        return [(unit, "assigned", None) for unit in _in_documents(documents, self.user, self.have, count=count)]

    def head(self, count: int) -> list[Offer]:
        """As a worker last ranked it."""
        return self.among(_ranked(self.project), count)

    def tail(self, count: int) -> list[Offer]:
        """The random order fixed at import."""
        if not self.any_assigned:
            units = _first(self.project, self.user, self.have, assigned=False, sent=False, count=count)
            return [(unit, "random", None) for unit in units]
        # Units kept for others gather at its front, and may be a million.
        for start in (0, random.getrandbits(31)):
            glance = _free_from(self.project, start, count=GLANCE + count)
            if found := self.among([(unit, "random", None) for unit in glance], count):
                return found
        return []

    def leftovers(self, count: int) -> list[int]:
        """What the tail's glances missed. This search is longer, and locks nothing."""
        if not self.any_assigned:
            return []
        ids = self.open.values_list("pk", flat=True)
        common = Document.objects.filter(~Exists(Assignment.objects.filter(document=OuterRef("pk"))))
        passed_on = ids.filter(project=self.project, state__in=[Unit.State.LABELLED, Unit.State.SKIPPED])
        return list(ids.filter(document__in=common.filter(project=self.project))[:count]) or list(passed_on[:count])

    def among(self, offers: Sequence[Offer], count: int) -> list[Offer]:
        """The first of these offers that the person may take. Only those are locked."""

        def open_among(units: Ids, lock: bool) -> set[int]:
            return set(_among(units, self.project, self.user, self.have, assigned=self.any_assigned, lock=lock))

        earliest = {offer[0]: offer for offer in reversed(offers)}
        free = open_among(earliest, lock=False) if offers else set()
        waiting = [unit for unit in dict.fromkeys(offer[0] for offer in offers) if unit in free]
        found: list[Offer] = []
        while waiting and (lacking := count - len(found)):
            chosen, waiting = waiting[:lacking], waiting[lacking:]
            got = open_among(chosen, lock=True)
            found += [earliest[unit] for unit in chosen if unit in got]
        return found


def _open(user: int, have: Ids, assigned: bool) -> QuerySet[Unit]:
    """Units that are new to the person, and have a place that is not kept for their document's assignees.

    Not narrowed to the project, or SQLite would prefer that index to a list of ids or of documents.
    """
    new = ~Exists(Turn.objects.filter(unit=OuterRef("pk"), user=user))
    units = Unit.objects.filter(new, free__gt=0, batch__published=True).exclude(pk__in=have)
    if not assigned:
        return units
    assignees = Assignment.objects.filter(document=OuterRef("document"))
    came = Exists(Turn.objects.filter(unit=OuterRef(OuterRef("pk")), user=OuterRef("user")))
    kept = Subquery(assignees.filter(~came).values(count=Func("pk", function="COUNT")))
    return units.filter(Q(free__gt=kept) | Exists(assignees.filter(user=user)))


def _locked(units: QuerySet[Unit]) -> QuerySet[Unit, int]:
    return units.select_for_update(skip_locked=True, of=["self"]).values_list("pk", flat=True)


@prepared
def _an_assignment(project: int) -> QuerySet[Assignment, int]:
    return Assignment.objects.filter(project=project).values_list("pk", flat=True)[:1]


@prepared
def _first(project: int, user: int, have: Ids, *, assigned: bool, sent: bool, count: int) -> QuerySet[Unit, int]:
    units = _open(user, have, assigned).filter(project=project).order_by("order")
    return _locked(units.filter(order__lt=0) if sent else units)[:count]


@prepared
def _half_done(project: int, user: int) -> QuerySet[Answer, int]:
    lately = Answer.objects.filter(project=project).order_by("-pk").values("pk")[:LATELY]
    answers = Answer.objects.filter(pk__in=lately, unit__free__gt=0, unit__state=Unit.State.LABELLED)
    return answers.exclude(user=user).order_by("pk").values_list("unit", flat=True)


@prepared
def _unfinished(project: int, user: int, have: Ids, *, count: int) -> QuerySet[Assignment, int]:
    left = Exists(_open(user, have, True).filter(document=OuterRef("document")))
    own = Assignment.objects.filter(left, project=project, user=user)
    return own.order_by("document").values_list("document", flat=True)[:count]


@prepared
def _in_documents(documents: Ids, user: int, have: Ids, *, count: int) -> QuerySet[Unit, int]:
    return _locked(_open(user, have, True).filter(document__in=documents).order_by("document", "start"))[:count]


@prepared
def _ranked(project: int) -> QuerySet[QueueEntry, Offer]:
    return QueueEntry.objects.filter(project=project).order_by("pk").values_list("unit", "reason", "reason_label")


@prepared
def _free_from(project: int, start: int, *, count: int) -> QuerySet[Unit, int]:
    units = Unit.objects.filter(project=project, free__gt=0, order__gte=start).order_by("order")
    return units.values_list("pk", flat=True)[:count]


@prepared
def _among(ids: Ids, project: int, user: int, have: Ids, *, assigned: bool, lock: bool) -> QuerySet[Unit, int]:
    units = _open(user, have, assigned).filter(pk__in=ids, batch__project=project)
    return _locked(units) if lock else units.values_list("pk", flat=True)
