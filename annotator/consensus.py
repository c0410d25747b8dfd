"""A unit's current labels, from its answers."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.models import Answer, Label, Project, Unit
from annotator.models.projects import heirs

FIELDS = ["state", "labels", "unknown", "newest_label", "spans", "model_labelled", "disputed", "free"]


def standing(answers: Iterable[Answer]) -> list[Answer]:
    """Of one unit's answers, oldest first, each annotator's latest, and the latest adjudication."""
    latest: dict[str | None, Answer] = {}
    for answer in answers:
        voice = None if answer.adjudicated else answer.annotator
        latest.pop(voice, None)
        latest[voice] = answer
    return [answer for answer in latest.values() if answer.state != Answer.State.WITHDRAWN]


def standing_in(project: Project) -> QuerySet[Answer]:
    """`standing`, as a query on the project's live units."""
    later = Answer.objects.filter(unit=OuterRef("unit"), pk__gt=OuterRef("pk"), adjudicated=OuterRef("adjudicated"))
    replaced = Exists(later.filter(Q(adjudicated=True) | Q(annotator=OuterRef("annotator"))))
    answers = Answer.objects.filter(~replaced, project=project, unit__retired=False, unit__batch__published=True)
    return answers.exclude(state=Answer.State.WITHDRAWN)


def settle(
    unit: Unit, answers: Sequence[Answer], held: int = 0, retired: Mapping[int, int | None] | None = None
) -> None:
    """Set the unit's FIELDS from all its answers, oldest first, and the number of its leases.

    Votes for merged labels are counted together. `retired` is the project's `heirs`, for callers that have them.
    A lone answer keeps its label ids, so readers go through `Project.codes` in any case.
    """
    given = standing(answers)
    labelled = [answer for answer in given if answer.state == Answer.State.LABELLED]
    adjudicated = [answer for answer in labelled if answer.adjudicated]
    by_people = [answer for answer in labelled if answer.source != Answer.Source.MODEL]
    votes = adjudicated or by_people or labelled

    unit.free = 0 if unit.retired or adjudicated else max(0, unit.wanted - len(labelled) - held)
    unit.state = Unit.State.LABELLED if votes else Unit.State.SKIPPED if given else Unit.State.UNSEEN
    unit.model_labelled = bool(votes) and votes[0].source == Answer.Source.MODEL
    unit.newest_label = max((answer.newest_label for answer in votes), default=0)

    if len(votes) < 2 or unit.project_id is None:
        retired = {}
    elif retired is None:
        retired = heirs(Label.objects.filter(project=unit.project_id, retired=True))
    ballots = [({retired.get(pk) or pk for pk in answer.labels}, answer.newest_label) for answer in votes]

    labels, ties, unanimous = [], [], True
    for label, ayes in sorted(Counter(label for chosen, _ in ballots for label in chosen).items()):
        voters = sum(newest >= label or label in chosen for chosen, newest in ballots)  # those who could choose it
        unanimous &= ayes == voters or label in retired
        if 2 * ayes > voters:
            labels.append(label)
        elif 2 * ayes == voters and label not in retired:
            ties.append(label)
    spans = {(start, end, retired.get(pk) or pk) for answer in votes for start, end, pk in answer.spans}
    unit.labels = labels if votes else None
    unit.disputed = not unanimous and not unit.model_labelled
    unit.unknown = ties or None
    unit.spans = [list(span) for span in sorted(spans) if span[2] in labels] or None
