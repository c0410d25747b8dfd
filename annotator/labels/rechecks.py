"""Sending earlier answers back to people, after the scheme or the guidelines have changed."""

from django.db import models, transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from annotator.batches import batches
from annotator.consensus import standing_in
from annotator.models import Answer, Label, Member, Project, Turn
from annotator.queue import RECHECK
from annotator.rows import id_list
from annotator.schemes import ids_meaning, with_any_label
from mlcore.problem import Problem


class Scope(models.TextChoices):
    EARLIER = "earlier", _("Answers given before this label was added")
    GIVEN = "given", _("Answers that have this label")
    OTHERS = "others", _("Answers that lack this label")


def send_for_recheck(member: Member, label: Label, scope: str, reviewer: str = "") -> dict[str, int]:
    """People get their own answers. Those that have no author in the project go to the reviewer, if one is named.

    Gives how many were "sent", how many were "left" for want of a reviewer, and how many are on "adjudicated" units.
    """
    project = member.project
    people = dict(Member.objects.filter(project=project).values_list("user__username", "user"))
    people[member.user.username] = member.user.pk
    if reviewer and reviewer not in people:
        raise Problem("“{name}” is not a member of this project. Choose a member.", name=reviewer)
    answers = _in_scope(project, label, scope)
    own = Q(user__in=people.values())
    turns = set(answers.filter(own, adjudicated=False).values_list("unit", "user"))
    # An answer that a member has rechecked, or will, needs no reviewer.
    orphans = answers.exclude(own).filter(
        ~Exists(_standing(project).filter(own, unit=OuterRef("unit"), adjudicated=False)), adjudicated=False
    )
    left = set(orphans.values_list("unit", flat=True))
    if reviewer:
        turns, left = turns | {(unit, people[reviewer]) for unit in left}, set()
    with transaction.atomic():
        missing = set(turns)
        for person in {user for _unit, user in turns}:  # one statement for most, as an answer has its turn
            had = Turn.objects.filter(user=person, unit__in=id_list(unit for unit, user in turns if user == person))
            missing.difference_update(had.values_list("unit", "user"))
            had.update(reason_label=label.pk, expires=None, **RECHECK)
        for batch in batches(sorted(missing)):
            Turn.objects.bulk_create(
                (Turn(project=project, unit_id=u, user_id=user, reason_label=label.pk, **RECHECK) for u, user in batch),
                update_conflicts=True,
                unique_fields=["unit", "user"],
                update_fields=["state", "reason", "reason_label", "expires"],
            )
    return {"sent": len(turns), "left": len(left), "adjudicated": answers.filter(adjudicated=True).count()}


def waiting(project: Project) -> dict[str, int]:
    """How many rechecks each person has left."""
    by_person = _rechecks(project).filter(unit__retired=False).values_list("user__username").annotate(Count("pk"))
    return dict(sorted(by_person))


def call_off(project: Project) -> None:
    answered = Exists(Answer.objects.filter(unit=OuterRef("unit"), user=OuterRef("user")))
    with transaction.atomic():
        _rechecks(project).filter(answered).update(state=Turn.State.ANSWERED, reason="reading", reason_label=None)
        _rechecks(project).update(reason="reading", reason_label=None)


def _rechecks(project: Project) -> QuerySet[Turn]:
    return Turn.objects.filter(project=project, **RECHECK)


def _standing(project: Project) -> QuerySet[Answer]:
    return standing_in(project).filter(state=Answer.State.LABELLED)


def _in_scope(project: Project, label: Label, scope: str) -> QuerySet[Answer]:
    answers = _standing(project)
    given = with_any_label([label.pk, *ids_meaning(project, label.code)])
    if scope == Scope.GIVEN:
        return answers.filter(given)
    return answers.filter(~given) if scope == Scope.OTHERS else answers.filter(~given, newest_label__lt=label.pk)
