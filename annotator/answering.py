"""Storing an answer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db import IntegrityError
from django.db.models import QuerySet
from django.utils import timezone

from annotator import consensus, schemes
from annotator.models import Answer, Member, Project, Turn, Unit
from annotator.models.answers import answers_on, turns_on
from annotator.prepared import prepared, save
from annotator.queue import LEASE
from annotator.suggestions import opinion, pool_scores
from annotator.tasks import RETRAIN
from annotator.transactions import writing
from mlcore.problem import Problem

UNCHECKED = object()


class Stale(Exception):
    """The person has answered this unit since the page last saw it, in another tab or on another device."""

    def __init__(self, latest: Answer | None) -> None:
        self.latest = latest


def save_answer(
    member: Member,
    unit: int,
    key: str,
    labels: Sequence[str] = (),
    *,
    state: str = Answer.State.LABELLED,
    spans: Sequence[Mapping[str, Any]] = (),
    suggestion: Mapping[str, Any] | None = None,
    replaces: object = UNCHECKED,
    newest_label: int | None = None,
    **details: Any,
) -> tuple[Answer, bool]:
    """The answer, and whether it is new. It is stored even if the lease ran out or the unit was retired."""
    project = member.project
    answer = Answer(
        project=project,
        unit_id=unit,
        annotator=member.user.username,
        user=member.user,
        key=key,
        state=state,
        newest_label=schemes.newest_label(project),
        **details,
    )
    if state == Answer.State.LABELLED:
        answer.labels = sorted(set(label_ids(project, labels)))
        span_labels = label_ids(project, [span["label"] for span in spans])
        answer.spans = sorted([s["start"], s["end"], label] for s, label in zip(spans, span_labels, strict=True))
    if newest_label is not None:  # a page that was opened earlier did not offer the labels added since
        answer.newest_label = max([min(newest_label, answer.newest_label), *answer.labels])
    if suggestion:
        answer.suggestion = recorded(project, suggestion)
    try:
        with writing():
            if not (found := _locked_unit(project.pk, unit)):
                raise Unit.DoesNotExist
            stored = store(answer, found[0], replaces)
    except IntegrityError:
        raise reused(key) from None
    RETRAIN.enqueue_once(project)
    return stored, stored is answer


def store(answer: Answer, unit: Unit, replaces: object) -> Answer:
    earlier = answers_on([unit.pk])
    own = [other for other in earlier if other.user_id == answer.user_id]
    if repeated := next((other for other in own if other.key == answer.key), None):
        if (repeated.state, repeated.labels, repeated.spans) != (answer.state, answer.labels, answer.spans):
            raise reused(answer.key)
        return repeated
    latest = next((other for other in reversed(own) if not other.adjudicated), None)
    if replaces is not UNCHECKED and replaces != (latest and latest.key):
        raise Stale(latest)
    check(answer, unit)

    turns = turns_on([unit.pk])
    turn = next((turn for turn in turns if turn.user_id == answer.user_id), None)
    if turn is None:
        turn = Turn(project_id=unit.project_id, unit=unit, user=answer.user, reason="reading")
        turns.append(turn)
    # Undoing an answer gives its place back to the same person.
    undone = answer.state == Answer.State.WITHDRAWN and not unit.retired and not answer.adjudicated
    turn.state, turn.expires = (Turn.State.HELD, timezone.now() + LEASE) if undone else (Turn.State.ANSWERED, None)
    save(turn, ["state", "expires"])
    answer.reason = answer.reason or turn.reason
    # Once a unit has an answer, the model may have learnt it.
    if unit.unaided(project := answer.project) and not answer.suggestion and not earlier:
        hidden = opinion(project, pool_scores(project.version), unit)
        answer.withheld = hidden and recorded(project, hidden)
    save(answer)
    consensus.settle(unit, [*earlier, answer], sum(turn.state == Turn.State.HELD for turn in turns))
    save(unit, consensus.FIELDS)
    return answer


@prepared
def _locked_unit(project: int, unit: int) -> QuerySet[Unit]:
    return Unit.objects.of(project).select_for_update(of=["self"]).filter(pk=unit)


def recorded(project: Project, suggestion: Mapping[str, Any]) -> dict[str, Any]:
    labels = [label.pk for label in project.all_labels if label.code in suggestion["labels"]]
    return {"labels": labels, "model": suggestion.get("model")}


def check(answer: Answer, unit: Unit) -> None:
    if len(answer.labels) > 1 and not answer.project.multi:
        raise Problem("This project takes one label a unit. Choose one.")
    for start, end, label in answer.spans:
        if not unit.start <= start < end <= unit.end:
            raise Problem(
                "The span {start}–{end} is outside its unit, {first}–{last}. Count from the document's start.",
                start=start,
                end=end,
                first=unit.start,
                last=unit.end,
            )
        if label not in answer.labels:
            raise Problem("The span {start}–{end} has a label that the answer lacks. Add it.", start=start, end=end)


def label_ids(project: Project, codes: Iterable[str]) -> list[int]:
    """Retired labels are accepted, for the answer may have waited in a browser."""
    ids = {label.code: label.pk for label in project.all_labels}
    try:
        return [ids[code] for code in codes]
    except KeyError as error:
        known = ", ".join(project.scheme.labels)
        raise Problem("There is no label “{code}”. The labels are: {known}.", code=error.args[0], known=known) from None


def reused(key: str) -> Problem:
    return Problem("The key {key} belongs to another answer. Give each answer a new key.", key=key)
