"""Units as the labelling screen gets them, with only what this person may see."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Substr
from django.utils.translation import gettext
from django.utils.translation import gettext_noop as _

from annotator.blindness import hidden_from
from annotator.models import Answer, Assignment, Document, Member, Project, Turn, Unit
from annotator.models.answers import answers_on, turns_on
from annotator.prepared import prepared
from annotator.suggestions import coded_spans, suggestions_for
from mlcore.language.tokens import words

Item = dict[str, Any]

BEFORE, AFTER = 450, 300  # characters of context, rounded to whole sentences
LONG_SENTENCE = 1200
MARKABLE = 20_000  # characters of a unit in which words can be marked
WINDOW = 300  # units of a document that are read at once

REASONS = {
    "markers": _("Has markers that are rare in the answers so far"),
    "likely": _("May have the label “{label}”"),
    "disputed": _("Models disagree about “{label}”"),
    "uncertain": _("The model is unsure of “{label}”"),
    "diverse": _("Unlike the units labelled so far"),
    "random": _("Chosen at random"),
    "test": _("Test set: no suggestions"),
    "overlap": _("Labelled by several people: no suggestions"),
    "unaided": _("Suggestion hidden at random, to check for bias"),
    "recut": _("Newly split or merged"),
    "assigned": _("From a document assigned to you"),
    "sent": _("Chosen by a researcher"),
    "recheck": _("Sent for a recheck"),
    "reading": "",
}


class Sight:
    """What one member may see of some units."""

    def __init__(self, member: Member, units: Sequence[Unit]) -> None:
        self.member, self.project = member, member.project
        old_ids = {pk for unit in units for pk in unit.predecessors or ()}
        self.predecessors = Unit.objects.in_bulk(old_ids) if old_ids else {}
        answered = [u for u in (*units, *self.predecessors.values()) if u.state != Unit.State.UNSEEN or u.retired]
        given = answers_on([*old_ids, *(unit.pk for unit in units)])
        self.answers = {x.unit_id: x for x in given if x.user_id == member.user_id and not x.adjudicated}
        self.hidden = hidden_from(member, [unit.pk for unit in answered if member.researches])

    def labels(self, unit: Unit, own_only: bool = False) -> list[str] | None:
        answer = self.answers.get(unit.pk)
        if answer and answer.state == Answer.State.LABELLED:
            return self.project.coded(answer.labels)
        if self.member.researches and not own_only and unit.pk not in self.hidden and unit.labels is not None:
            return self.project.coded(unit.labels)
        return None

    def echoes_others(self, unit: Unit) -> bool:
        """A model that has learnt the unit would suggest just what others answered."""
        return unit.labels is not None and self.labels(unit) is None

    def previous(self, unit: Unit) -> list[str] | None:
        seen = [self.labels(self.predecessors[pk], own_only=unit.blind) for pk in unit.predecessors or ()]
        known = [labels for labels in seen if labels is not None]
        return sorted({code for labels in known for code in labels}) if known else None

    def neighbour(self, unit: Unit) -> Item:
        answer = self.answers.get(unit.pk)
        return {
            "unit": unit.pk,
            "pieces": unit.pieces,
            "sentence": unit.sentence,
            "labels": self.labels(unit),
            "key": answer and answer.key,
        }


def items(member: Member, unit_ids: Sequence[int]) -> list[Item]:
    """In the order given, each with its context."""
    found = {unit.pk: unit for unit in _units(member.project.pk, unit_ids)}
    units = [found[pk] for pk in unit_ids if pk in found]
    documents = {document.pk: document for document in _documents({unit.document_id for unit in units})}
    for unit in units:
        unit.document = documents[unit.document_id]
    around = {unit.pk: neighbours(unit) for unit in units}
    sight = Sight(member, [neighbour for near in around.values() for neighbour in near])
    passages = {unit.pk: passage(unit.document_id, around[unit.pk]) for unit in units}
    return [
        item | {"context": passages[item["unit"]] | {"units": [sight.neighbour(u) for u in around[item["unit"]]]}}
        for item in described(sight, units, passages)
    ]


def window(member: Member, document: Document, at: int) -> Item:
    """A stretch of a document for reading, from the sentence that holds `at`."""
    live = document.unit_set.filter(retired=False)
    start = live.filter(start__lte=at).order_by("-start").values_list("sentence", flat=True).first() or 0
    units = list(live.filter(start__gte=start).order_by("start")[: WINDOW + 1])
    following = None
    if len(units) > WINDOW:
        # Windows end between sentences, unless one sentence fills a window.
        whole = [unit for unit in units if unit.sentence < units[-1].sentence] or units[:WINDOW]
        following, units = units[len(whole)].start, whole
    earlier = list(live.filter(start__lt=start).order_by("-start").values_list("start", flat=True)[: WINDOW * 4 // 5])
    text = passage(document.pk, units)
    return text | {
        "document": {"id": document.pk, "title": document.title},
        "items": described(Sight(member, units), units, {unit.pk: text for unit in units}),
        "previous": earlier[-1] if earlier else None,
        "next": following,
        "next_document": next_document(member, document),
    }


def next_document(member: Member, document: Document) -> int | None:
    """The member's own next one, or else the next that is assigned to nobody."""
    own = Assignment.objects.filter(project=member.project, user=member.user, document__batch__published=True)
    common = Document.objects.of(member.project).filter(~Exists(Assignment.objects.filter(document=OuterRef("pk"))))
    return (
        own.filter(document__gt=document.pk).order_by("document").values_list("document", flat=True).first()
        or common.filter(pk__gt=document.pk).order_by("pk").values_list("pk", flat=True).first()
    )


def neighbours(unit: Unit) -> list[Unit]:
    if unit.start == 0 and unit.end == unit.document.length:
        return [unit]
    first = min(unit.sentence, unit.start - BEFORE)
    near = _between(unit.document_id, first - LONG_SENTENCE, unit.end + LONG_SENTENCE)
    previous = max((other.sentence for other in near if other.sentence < unit.sentence), default=first)
    live = [other for other in near if other.sentence >= min(first, previous)]
    if unit.retired:
        live = [other for other in live if other.end <= unit.start or other.start >= unit.end]
        live = sorted([*live, unit], key=lambda other: other.start)
    return [other for other in live if other.sentence < unit.end + AFTER]


def passage(document_id: int, units: Sequence[Unit]) -> Item:
    """Cut in the database, since a document may be a novel."""
    start, end = min((unit.start for unit in units), default=0), max((unit.end for unit in units), default=0)
    return {"start": start, "text": _part(document_id, start + 1, end - start)[0]}


def described(sight: Sight, units: Sequence[Unit], passages: dict[int, Item]) -> list[Item]:
    project = sight.project
    turns = {
        turn.unit_id: turn for turn in turns_on([unit.pk for unit in units]) if turn.user_id == sight.member.user_id
    }
    suggestions = suggestions_for(project, units)
    found = []
    for unit in units:
        offset, text = passages[unit.pk]["start"], passages[unit.pk]["text"]
        parts = [(start, text[start - offset : end - offset]) for start, end in unit.pieces]
        turn = turns.get(unit.pk)
        found.append(
            sight.neighbour(unit)
            | {
                "text": " ".join(part for _, part in parts),
                "words": [(start + s, start + e) for start, part in parts for s, e in words(part[:MARKABLE])],
                "document": {"id": unit.document_id, "title": unit.document.title},
                "blind": unit.blind or unit.unaided(project),
                "why": why(project, unit, turn),
                "held": bool(turn and turn.state == Turn.State.HELD),
                "recheck": bool(turn and turn.state == Turn.State.LOOKED and turn.reason == "recheck"),
                "suggestion": None if sight.echoes_others(unit) else suggestions[unit.pk],
                "answer": answer_json(project, sight.answers.get(unit.pk)),
                "previous": sight.previous(unit),
            }
        )
    return found


def why(project: Project, unit: Unit, turn: Turn | None) -> str:
    given = (turn and turn.reason) or "reading"  # the turn of someone who only looked has no reason
    reason = (unit.split if unit.split == "test" else "overlap") if unit.blind else given
    if unit.unaided(project):  # the true reason may name the label that the model has in mind
        reason = "unaided"
    if given == "recheck":  # it betrays nothing, and without it an answered unit comes back unexplained
        reason = given
    label = next((label.title for label in project.all_labels if turn and label.pk == turn.reason_label), "")
    return gettext(REASONS[reason]).format(label=label) if REASONS[reason] else ""


def answer_json(project: Project, answer: Answer | None) -> Item | None:
    if answer is None:
        return None
    labels, spans = project.coded(answer.labels), coded_spans(project, answer.spans)
    return {"key": answer.key, "state": answer.state, "labels": labels, "spans": spans, "note": answer.note}


@prepared
def _units(project: int, ids: Collection[int]) -> QuerySet[Unit]:
    return Unit.objects.filter(pk__in=ids, batch__project=project, batch__published=True)  # as `Units.among`


@prepared
def _documents(ids: Collection[int]) -> QuerySet[Document]:
    return Document.objects.filter(pk__in=ids).defer("text")


@prepared
def _between(document: int, first: int, last: int) -> QuerySet[Unit]:
    return Unit.objects.filter(document=document, retired=False, start__gte=first, start__lte=last).order_by("start")


@prepared
def _part(document: int, position: int, length: int) -> QuerySet[Document, str]:
    return Document.objects.filter(pk=document).values_list(Substr("text", position, length), flat=True)
