"""How far a project has got."""

from collections.abc import Collection, Iterable
from typing import Any

from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Count, F, Max, Q, QuerySet, Sum
from django.db.models.functions import Substr
from django.utils import timezone

from annotator.models import Answer, Assignment, Batch, Document, Member, Project, Turn, Unit


def unit_total(project: Project) -> int:
    return Batch.objects.filter(project=project, published=True).aggregate(n=Sum("unit_count", default=0))["n"]


def document_total(project: Project) -> int:
    return Batch.objects.filter(project=project, published=True).aggregate(n=Sum("document_count", default=0))["n"]


def document_pages(project: Project, size: int) -> Paginator:
    """Of ids, in the order of import."""
    pages = Paginator(Document.objects.of(project).order_by("pk").values_list("pk", flat=True), size)
    pages.count = document_total(project)
    return pages


def unit_counts(project: Project) -> dict[str, int]:
    return unit_counts_of([project])[0]


def not_asked(projects: Collection[Project]) -> QuerySet[Unit]:
    """The units of reference lists that nobody has labelled. They are no part of the work."""
    units = Unit.objects.filter(project__in=projects, wanted=0, retired=False, batch__published=True)
    return units.exclude(state=Unit.State.LABELLED)


def unit_counts_of(projects: Collection[Project]) -> list[dict[str, int]]:
    batches = Batch.objects.filter(project__in=projects, published=True)
    totals = dict(batches.values_list("project").annotate(Sum("unit_count")))
    for pk, out in not_asked(projects).values_list("project").annotate(Count("pk")):
        totals[pk] -= out
    states = [Unit.State.LABELLED.value, Unit.State.SKIPPED.value]
    units = Unit.objects.filter(project__in=projects, state__in=states, retired=False, batch__published=True)
    seen = {(pk, state): n for pk, state, n in units.values_list("project", "state").annotate(Count("pk"))}
    return [{"units": totals.get(x.pk, 0)} | {state: seen.get((x.pk, state), 0) for state in states} for x in projects]


def counts(member: Member) -> dict[str, int]:
    mine = Turn.objects.filter(user=member.user, project=member.project, state=Turn.State.ANSWERED).count()
    return unit_counts(member.project) | {"mine": mine}


def document_counts(ids: Collection[int]) -> list[tuple[Any, ...]]:
    """Each document, with `opening` in place of its text, and its units: to label, labelled, and kept out."""
    listed = Document.objects.filter(pk__in=ids).defer("text").annotate(opening=Substr("text", 1, 160))
    units = Unit.objects.filter(document__in=ids, retired=False).values_list("document")
    labelled = Q(state=Unit.State.LABELLED)
    counted = units.annotate(
        total=Count("pk", Q(wanted__gt=0) | labelled), done=Count("pk", labelled), out=Count("pk", Q(wanted=0))
    )
    tallies = {pk: rest for pk, *rest in counted}
    return [(document, *tallies.get(document.pk, (0, 0, 0))) for document in listed.order_by("pk")]


def overlap_counts(project: Project) -> dict[str, int]:
    """Of the units for several people that have an answer: those that have all theirs, and those that wait."""
    begun = Unit.objects.live(project).filter(state=Unit.State.LABELLED, wanted__gt=1)
    held = Turn.objects.filter(project=project, expires__isnull=False).values("unit")
    waits = Q(free__gt=0) | Q(pk__in=held)
    return begun.aggregate(complete=Count("pk", ~waits), waiting=Count("pk", waits))


def people_counts(project: Project) -> list[dict[str, Any]]:
    """For each member, and each former one who answered: what they did, and how far their documents have got."""
    roles = dict(Member.objects.filter(project=project).values_list("user", "role"))
    own = Answer.objects.filter(project=project, user__isnull=False, adjudicated=False)
    latest = own.values("user", "unit").annotate(last=Max("pk")).values("last")
    standing = Answer.objects.filter(pk__in=latest, unit__retired=False, unit__batch__published=True)
    states = {state: Count("pk", Q(state=state)) for state in ("labelled", "skipped")}
    answers = by_user(standing.values("user").annotate(**states, last_answer=Max("created")))
    leases = Turn.objects.filter(project=project, expires__gt=timezone.now())
    held = by_user(leases.values("user").annotate(held=Count("pk")))
    assignments = Assignment.objects.filter(project=project, document__batch__published=True)
    given = by_user(assignments.values("user").annotate(documents=Count("pk"), assigned=Sum("unit_count")))
    for user, out in not_asked([project]).values_list("document__assignment__user").annotate(Count("pk")):
        if user in given:
            given[user]["assigned"] -= out
    labelled = Unit.objects.live(project).filter(state=Unit.State.LABELLED)
    done = by_user(labelled.values(user=F("document__assignment__user")).annotate(done=Count("pk"))) if given else {}
    nothing = {"labelled": 0, "skipped": 0, "last_answer": None, "held": 0, "documents": 0, "assigned": 0, "done": 0}
    return [
        {"username": name, "role": roles.get(pk), **nothing}
        | {key: value for part in (answers, held, given, done) for key, value in part.get(pk, {}).items()}
        for pk, name in User.objects.filter(pk__in={*roles, *answers})
        .order_by("username")
        .values_list("pk", "username")
    ]


def by_user(rows: Iterable[Any]) -> dict[int, dict[str, Any]]:
    return {row.pop("user"): row for row in rows}
