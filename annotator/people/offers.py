"""Where the queue looks for a person's next units. What it offers is locked until the transaction ends."""

import random
from collections.abc import Collection, Sequence

from django.db.models import Exists, Func, OuterRef, Q, QuerySet, Subquery

from annotator.models import Answer, Assignment, Document, Member, QueueEntry, Turn, Unit

LATELY = 300  # answers, among whose units a second annotator is sought first
GLANCE = 500  # places of the random order that are searched at once, where most may be kept for others

Offer = tuple[int, str, int | None]  # unit, reason, and the label that the reason speaks of


class Offers:
    """Each source gives up to `count` units, none of them among those that the person's screen has already."""

    def __init__(self, member: Member, have: Collection[int] = ()) -> None:
        self.project, self.user, self.have = member.project, member.user, have
        self.assignments = Assignment.objects.filter(project=self.project)
        self.any_assigned = self.assignments.exists()
        # Not narrowed to the project, or SQLite would prefer that index to a list of ids or of documents.
        self.open = Unit.objects.filter(self.has_place(), batch__published=True).exclude(pk__in=have)

    def has_place(self) -> Q:
        """The unit is new to the person, and has a place that is not kept for its document's assignees."""
        new = Q(~Exists(Turn.objects.filter(unit=OuterRef("pk"), user=self.user)), free__gt=0)
        if not self.any_assigned:
            return new
        assignees = Assignment.objects.filter(document=OuterRef("document"))
        came = Exists(Turn.objects.filter(unit=OuterRef(OuterRef("pk")), user=OuterRef("user")))
        kept = Subquery(assignees.filter(~came).values(count=Func("pk", function="COUNT")))
        return Q(new, Q(free__gt=kept) | Exists(assignees.filter(user=self.user)))

    def sent(self, count: int) -> list[Offer]:
        return first(self.open.filter(project=self.project, order__lt=0).order_by("order"), count, "sent")

    def awaited(self, count: int) -> list[Offer]:
        """Units that others have just answered and that need more people, the longest waiting first."""
        lately = Answer.objects.filter(project=self.project).order_by("-pk").values("pk")[:LATELY]
        answers = Answer.objects.filter(pk__in=lately, unit__free__gt=0, unit__state=Unit.State.LABELLED)
        units = answers.exclude(user=self.user).order_by("pk").values_list("unit", flat=True)
        return self.among([(unit, "overlap", None) for unit in units], count)

    def assigned(self, count: int) -> list[Offer]:
        """The person's own documents, in the order of reading."""
        own = self.assignments.filter(user=self.user)
        if not self.any_assigned or not own.exists():
            return []
        unfinished = own.filter(Exists(self.open.filter(document=OuterRef("document")))).order_by("document")
        documents = list(unfinished.values_list("document", flat=True)[:count])
        return first(self.open.filter(document__in=documents).order_by("document", "start"), count, "assigned")

    def head(self, count: int) -> list[Offer]:
        """As a worker last ranked it."""
        entries = QueueEntry.objects.filter(project=self.project).order_by("pk")
        return self.among(list(entries.values_list("unit", "reason", "reason_label")), count)

    def tail(self, count: int) -> list[Offer]:
        """The random order fixed at import."""
        if not self.any_assigned:
            return first(self.open.filter(project=self.project).order_by("order"), count, "random")
        # Units kept for others gather at its front, and may be a million.
        ids = Unit.objects.filter(project=self.project, free__gt=0).order_by("order").values_list("pk", flat=True)
        for start in (0, random.getrandbits(31)):
            glance = ids.filter(order__gte=start)[: GLANCE + count]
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
        """The first of these offers, all from this project, that the person may take. Only those are locked."""
        earliest = {offer[0]: offer for offer in reversed(offers)}
        free = set(self.open.filter(pk__in=earliest).values_list("pk", flat=True)) if offers else set()
        waiting = [unit for unit in dict.fromkeys(offer[0] for offer in offers) if unit in free]
        found: list[Offer] = []
        while waiting and (lacking := count - len(found)):
            chosen, waiting = waiting[:lacking], waiting[lacking:]
            got = set(locked(self.open.filter(pk__in=chosen)))
            found += [earliest[unit] for unit in chosen if unit in got]
        return found


def locked(units: QuerySet[Unit]) -> QuerySet[Unit, int]:
    return units.select_for_update(skip_locked=True, of=["self"]).values_list("pk", flat=True)


def first(units: QuerySet[Unit], count: int, reason: str) -> list[Offer]:
    return [(unit, reason, None) for unit in locked(units)[:count]]
