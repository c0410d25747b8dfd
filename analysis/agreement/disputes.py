"""Units with their answers side by side, and a manager's decisions on them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Case, F, Max, Q, QuerySet, When
from django.db.models.functions import Substr
from django.http import Http404

from analysis.learning.review import adjudicated
from analysis.texts import excerpts, labels_of
from annotator.answering import save_answer
from annotator.blindness import hidden_from, hidden_units
from annotator.consensus import standing
from annotator.models import Answer, Member, Project, Unit
from mlcore.problem import Problem

ADJUDICATION = "adjudication"  # the reason of an answer that was given here
REMEMBERED = 500  # decisions that can be looked through

Shown = dict[str, Any]


def withheld(member: Member) -> QuerySet[Unit]:
    """The disputed units that this person may still be asked to label blind."""
    return hidden_units(member) & Unit.objects.live(member.project).filter(disputed=True)


def waiting(member: Member) -> QuerySet[Unit]:
    """Test ties come first, for they keep scores provisional; then other ties, which training leaves out."""
    tied = Q(unknown__isnull=False)
    urgency = Case(When(tied & Q(split="test"), then=0), When(tied, then=1), When(split="test", then=2), default=3)
    disputed = Unit.objects.live(member.project).filter(disputed=True).exclude(pk__in=withheld(member).values("pk"))
    return disputed.order_by(urgency, "document", "start")


def decided(project: Project) -> list[int]:
    """Latest first."""
    rulings = Answer.objects.filter(project=project, adjudicated=True).values("unit").annotate(last=Max("pk"))
    latest = list(rulings.order_by("-last").values_list("unit", flat=True)[:REMEMBERED])
    ruled = set(Unit.objects.among(project, latest).filter(adjudicated(), retired=False).values_list("pk", flat=True))
    return [pk for pk in latest if pk in ruled]


def records(project: Project, unit_ids: Sequence[int]) -> list[Shown]:
    """Each unit in its context, with its whole "text" and all its "answers", oldest first."""
    own_text = Substr("document__text", F("start") + 1, F("end") - F("start"))
    texts = dict(Unit.objects.filter(pk__in=unit_ids).annotate(text=own_text).values_list("pk", "text"))
    answers = defaultdict(list)
    for answer in Answer.objects.filter(unit__in=unit_ids).order_by("pk"):
        answers[answer.unit_id].append(answer)
    return [found | {"text": texts[pk], "answers": answers[pk]} for pk, found in excerpts(project, unit_ids).items()]


def voice(project: Project, record: Shown, answer: Answer) -> Shown:
    """An answer in the labels as they are now, with the words that it marks."""
    first, spans = record["unit"].start, []
    for start, end, pk in answer.spans:
        for label in labels_of(project, [pk]):
            quote = record["text"][start - first : end - first]
            spans.append({"start": start, "end": end, "label": label, "quote": quote, "id": f"{start}:{end}:{label}"})
    return {
        "answer": answer,
        "labels": labels_of(project, answer.labels),
        "retired": [x for x in project.all_labels if x.pk in answer.labels and x.pk not in project.codes],
        "spans": spans,
    }


def cases(project: Project, unit_ids: Sequence[int]) -> list[Shown]:
    """Each unit with its standing "voices", its "ruling" if it has one, and every span that anyone marked."""
    found = []
    for record in records(project, unit_ids):
        said = [voice(project, record, answer) for answer in standing(record["answers"])]
        ruling = next((x for x in said if x["answer"].adjudicated), None)
        voices = sorted((x for x in said if x is not ruling), key=lambda x: x["answer"].annotator)
        spans = {span["id"]: span for x in said for span in x["spans"]}
        agreed = [span["id"] for x in ([ruling] if ruling else voices) for span in x["spans"]]
        record |= {
            "voices": voices,
            "ruling": ruling,
            "tied": labels_of(project, record["unit"].unknown or []),
            "spans": [span | {"kept": name in agreed} for name, span in spans.items()],
            "last": max((answer.pk for answer in record["answers"]), default=0),
        }
        found.append(record)
    return found


def voice_json(said: Shown) -> dict[str, Any]:
    answer = said["answer"]
    plain = ("id", "annotator", "state", "source", "adjudicated", "reason", "note", "seconds", "created")
    spans = [
        {name: span[name] for name in ("start", "end", "quote")} | {"label": span["label"].code}
        for span in said["spans"]
    ]
    labels = {name: [label.code for label in said[name]] for name in ("labels", "retired")}
    return {name: getattr(answer, name) for name in plain} | labels | {"spans": spans}


def unit_json(record: Shown) -> dict[str, Any]:
    unit = record["unit"]
    return {"unit": unit.pk, "document": unit.document_id, "start": unit.start, "end": unit.end, "text": record["text"]}


def case_json(case: Shown) -> dict[str, Any]:
    return unit_json(case) | {
        "split": case["unit"].split,
        **{name: [label.code for label in case[name]] for name in ("labels", "tied")},
        "answers": [voice_json(said) for said in case["voices"]],
        "adjudication": case["ruling"] and voice_json(case["ruling"]),
        "last": case["last"],
    }


def decide(member: Member, pk: int, key: str, last: int | None = None, **said: Any) -> tuple[Answer, bool]:
    """Adjudicate, or withdraw an adjudication. `last` is the id of the newest answer that the manager was shown."""
    unit = Unit.objects.of(member.project).annotate(ruled=adjudicated()).filter(pk=pk).first()
    if unit is None or hidden_from(member, [pk]):
        raise Http404
    answers = Answer.objects.filter(unit=unit)
    if not answers.filter(user=member.user, key=key).exists():  # a retry has passed these already
        if unit.retired:
            raise Problem("Someone has already split or merged this unit. Reload the page.")
        if last is not None and answers.filter(pk__gt=last).exists():
            raise Problem("Someone has answered or decided this unit since you saw it. Reload the page.")
        if said.get("state") == Answer.State.WITHDRAWN and not unit.ruled:
            raise Problem("This unit has no decision to withdraw. Reload the page.")
    return save_answer(member, pk, key, adjudicated=True, reason=ADJUDICATION, **said)
