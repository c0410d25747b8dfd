"""A unit's current labels, from its answers."""

from collections import Counter
from collections.abc import Iterable, Sequence

from annotator.models import Answer, Unit

FIELDS = ["state", "labels", "unknown", "newest_label", "spans", "model_labelled", "disputed", "free"]


def standing(answers: Iterable[Answer]) -> list[Answer]:
    """Of one unit's answers, oldest first, each annotator's latest, and the latest adjudication."""
    latest: dict[str | None, Answer] = {}
    for answer in answers:
        voice = None if answer.adjudicated else answer.annotator
        latest.pop(voice, None)
        latest[voice] = answer
    return [answer for answer in latest.values() if answer.state != Answer.State.WITHDRAWN]


def settle(unit: Unit, answers: Sequence[Answer], held: int = 0) -> None:
    """Set the unit's FIELDS from all its answers, oldest first, and the number of its leases."""
    given = standing(answers)
    labelled = [answer for answer in given if answer.state == Answer.State.LABELLED]
    adjudicated = [answer for answer in labelled if answer.adjudicated]
    by_people = [answer for answer in labelled if answer.source != Answer.Source.MODEL]
    votes = adjudicated or by_people or labelled

    unit.free = 0 if unit.retired or adjudicated else max(0, unit.wanted - len(labelled) - held)
    unit.state = Unit.State.LABELLED if votes else Unit.State.SKIPPED if given else Unit.State.UNSEEN
    unit.model_labelled = bool(votes) and votes[0].source == Answer.Source.MODEL
    unit.newest_label = max((answer.newest_label for answer in votes), default=0)

    labels, ties, unanimous = [], [], True
    for label, ayes in sorted(Counter(label for answer in votes for label in answer.labels).items()):
        voters = sum(answer.newest_label >= label for answer in votes)  # those who had this label to choose
        unanimous &= ayes >= voters
        if 2 * ayes > voters:
            labels.append(label)
        elif 2 * ayes == voters:
            ties.append(label)
    spans = {tuple(span) for answer in votes for span in answer.spans if span[2] in labels}
    unit.labels = labels if votes else None
    unit.disputed = not unanimous and not unit.model_labelled
    unit.unknown = ties or None
    unit.spans = [list(span) for span in sorted(spans)] or None
