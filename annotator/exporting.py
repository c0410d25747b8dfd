"""A project's documents as records, and as a file, a portion at a time."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from django.db.models import Exists, OuterRef, Q, QuerySet, Sum

from annotator import consensus
from annotator.formats import WRITERS
from annotator.formats.flat import Layout, cell
from annotator.models import Answer, Batch, Document, Project, StoredParse, Unit
from annotator.models.corpus import pieces_of
from annotator.predictions import Predictions
from annotator.rows import fetch
from annotator.storing import Vote
from mlcore.problem import Problem
from mlcore.records import PARSE, Record, clause_entries

PARSED = ["conllu"]  # formats that are written from the documents' parses
CONTENTS = ["agreed", "answers", "predictions"]
DOCUMENTS_AT_ONCE = 2000
CHARACTERS_AT_ONCE = 2_000_000
CHUNK_BYTES = 2**18
META_COLUMNS = 200

UNIT = ["document", "pk", "start", "end", "parts", "split", "retired"]
DETAILS = ["note", "seconds", "created", "reason", "suggestion"]
VOTE_AT = slice(len(UNIT), len(UNIT) + len(Vote._fields))
DETAILS_AT = slice(VOTE_AT.stop, None)

Row = tuple[Any, ...]


class Choice(NamedTuple):
    content: str = ""  # by default a table has the agreed labels, and any other file every answer too
    split: str = ""  # by default both
    withheld: QuerySet[Unit] | None = None  # units whose predictions the reader must not see


def counts(project: Project, choice: Choice) -> dict[str, int]:
    """JSON has a record a document, and a table has `rows`."""
    units = _units(project, choice)
    if choice.split:
        found = {"documents": units.values("document").distinct().count(), "units": units.count()}
    else:
        sums = {"documents": Sum("document_count", default=0), "units": Sum("unit_count", default=0)}
        found = _batches(project).aggregate(**sums)
    rows = _standing(project, choice).count() if choice.content == "answers" else found["units"]
    return found | {"labelled": units.filter(state=Unit.State.LABELLED).count(), "rows": rows}


def export(project: Project, format: str, choice: Choice | None = None) -> Iterator[bytes]:
    """The file in chunks, each of whole characters if it is text."""
    writer, choice = WRITERS[format], choice or Choice()
    if writer.flat and not choice.content:
        choice = choice._replace(content="agreed")
    chunk = bytearray()
    found = records(project, choice, parsed=format in PARSED)
    for part in writer.write(found, _layout(project, choice) if writer.flat else Layout()):
        chunk += part
        if len(chunk) > CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)


def records(project: Project, choice: Choice | None = None, parsed: bool = False) -> Iterator[Record]:
    """In the order of import. A document that is split by passage keeps its whole text, and one side's units."""
    choice, batches = choice or Choice(), list(_batches(project).values_list("pk", flat=True))
    if parsed:
        check_analysed(project)
    predictions = Predictions.required(project) if choice.content == "predictions" else None
    marker = Marker(project, answers=choice.content in ("", "answers"))
    whole = project.unit == "text"
    answers = [] if predictions else [f"answer__{name}" for name in (*Vote._fields, *DETAILS)]
    for batch, ids in _portions(batches):
        documents = Document.objects.filter(batch=batch, pk__range=ids).order_by("pk")
        portion = Q(batch=batch, document__gte=ids[0], document__lte=ids[1])
        units = Unit.objects.filter(portion, _on_side(choice))
        if predictions:
            marker.predicted = predictions.of_documents(*ids)
            for (unit,) in fetch(choice.withheld.filter(portion), "pk") if choice.withheld is not None else ():
                marker.predicted.pop(unit, None)
        # One statement reads units with their answers, so a split that happens meanwhile is seen whole or not at all.
        rows = fetch(units.order_by("document", "start", "pk", *(["answer"] if answers else [])), *UNIT, *answers)
        rows_of = {document: list(own) for document, own in groupby(rows, itemgetter(0))}
        parses = dict(fetch(StoredParse.objects.filter(document__in=documents), "pk", "data")) if parsed else {}
        for pk, name, text, split, meta in fetch(documents, "pk", "name", "text", "split", "meta"):
            if choice.split and pk not in rows_of:
                continue
            record = {"id": name, "text": text, "split": (split := choice.split or split)}
            if meta != "{}":
                # PostgreSQL keeps keys in an order of its own.
                record["meta"] = orjson.loads(orjson.dumps(orjson.loads(meta), option=orjson.OPT_SORT_KEYS))
            record |= marker.marks(rows_of[pk], text) if whole else marker.parts(rows_of.get(pk, []), text, split)
            yield record | {PARSE: bytes(parses[pk])} if parsed else record


def unanalysed(project: Project) -> QuerySet[Document]:
    return Document.objects.of(project).filter(storedparse=None)


def check_analysed(project: Project) -> None:
    if waiting := unanalysed(project).count():
        raise Problem("Some documents are still being analysed ({count}). Try again when that is done.", count=waiting)


class Marker:
    """Says what a unit's answers come to, in the labels as they are now."""

    def __init__(self, project: Project, answers: bool = True) -> None:
        self.project, self.answers = project, answers
        self.predicted: dict[int, Record] | None = None  # by unit; these take the place of what people said
        self.live = {label.code: label.pk for label in project.labels}
        self.settled = lru_cache(maxsize=4096)(self._settled)

    def parts(self, rows: list[Row], text: str, side: str) -> Record:
        live, retired = [], []
        divided = any(row[5] != side for row in rows)
        for _, group in groupby(rows, itemgetter(1)):
            own = list(group)
            _, _, start, end, parts, split, is_retired = own[0][: len(UNIT)]
            pieces = pieces_of(start, end, parts and orjson.loads(parts))
            entry = ({"split": split} if divided else {}) | self.marks(own, text)
            if not is_retired:
                live.append((pieces, entry))
            elif "answers" in entry:
                retired.append({"start": start, "end": end, **({"pieces": pieces} if parts else {}), **entry})
        return {"clauses": clause_entries(live), **({"retired": retired} if retired else {})}

    def marks(self, rows: list[Row], text: str) -> Record:
        if self.predicted is not None:
            return self.predicted.get(rows[0][1], {})
        if rows[0][VOTE_AT.start] is None:
            return {}
        agreed, standing = self.settled(*[row[VOTE_AT] for row in rows])
        answers = []
        for position, said in standing if self.answers else ():
            answer = _quoting(said, text)
            note, seconds, answer["time"], reason, suggestion = rows[position][DETAILS_AT]
            if seconds is not None:
                answer["seconds"] = seconds
            if note:
                answer["note"] = note
            if reason:
                answer["reason"] = reason
            if suggestion and (shown := orjson.loads(suggestion)):
                answer["suggested"] = self.project.coded(shown["labels"])
            answers.append(answer)
        marks = _quoting(agreed, text)
        if answers:
            marks["answers"] = answers
        return marks

    def _settled(self, *votes: Row) -> tuple[Record, list[tuple[int, Record]]]:
        """The agreed labels, and each standing answer with its position."""
        answers = [Vote(*vote).answer() for vote in votes]
        codes = self.project.codes
        for position, answer in enumerate(answers):
            answer.pk = position
            answer.labels = [self.live[code] for code in self.project.coded(answer.labels)]
            answer.spans = [[start, end, self.live[codes[pk]]] for start, end, pk in answer.spans if pk in codes]
        unit = Unit()
        consensus.settle(unit, answers)
        agreed = {} if unit.labels is None else self._verdict(unit, unit.model_labelled)
        if unit.unknown:
            agreed["ties"] = self.project.coded(unit.unknown)
        return agreed, [(answer.pk, self._said(answer)) for answer in consensus.standing(answers)]

    def _said(self, answer: Answer) -> Record:
        by_model = answer.source == Answer.Source.MODEL
        said = {"skipped": True} if answer.state == Answer.State.SKIPPED else self._verdict(answer, by_model)
        return {"annotator": answer.annotator, **said, **({"adjudicated": True} if answer.adjudicated else {})}

    def _verdict(self, source: Unit | Answer, by_model: bool) -> Record:
        labels = self.project.coded(source.labels or [])
        spans = sorted({(start, end, self.project.codes[pk]) for start, end, pk in source.spans or ()})
        # A merge may have given the answer a label newer than any that its author saw.
        unknown = sorted(code for code, pk in self.live.items() if pk > source.newest_label and code not in labels)
        extras = {"spans": spans, "unknown": unknown, "model_labelled": by_model}
        return {"labels": labels} | {key: value for key, value in extras.items() if value}


def _quoting(verdict: Record, text: str) -> Record:
    if "spans" not in verdict:
        return verdict.copy()
    return verdict | {
        "spans": [{"start": s, "end": e, "label": code, "text": text[s:e]} for s, e, code in verdict["spans"]]
    }


def _batches(project: Project) -> QuerySet[Batch]:
    return Batch.objects.filter(project=project, published=True).order_by("pk")


def _on_side(choice: Choice) -> Q:
    return Q(split=choice.split) if choice.split else Q()


def _units(project: Project, choice: Choice) -> QuerySet[Unit]:
    return Unit.objects.live(project).filter(_on_side(choice))


def _standing(project: Project, choice: Choice) -> QuerySet[Answer]:
    return consensus.standing_in(project).filter(Q(unit__split=choice.split) if choice.split else Q())


def _portions(batches: list[int]) -> Iterator[tuple[int, tuple[int, int]]]:
    """A batch with the first and last id of some of its documents."""
    for batch in batches:
        for lengths in Document.objects.filter(batch=batch).portions(CHARACTERS_AT_ONCE, DOCUMENTS_AT_ONCE):
            yield batch, (min(lengths), max(lengths))


def _layout(project: Project, choice: Choice) -> Layout:
    answers, scores = choice.content == "answers", choice.content == "predictions"
    by_model: QuerySet[Any] = _units(project, choice).filter(model_labelled=True)
    if answers:
        by_model = _standing(project, choice).filter(source=Answer.Source.MODEL, state=Answer.State.LABELLED)
    described = Document.objects.of(project).exclude(meta={})
    if project.unit != "text" or choice.split or answers:
        shown = Unit.objects.filter(_on_side(choice), document=OuterRef("pk"), retired=False)
        described = described.filter(Exists(shown.exclude(state=Unit.State.UNSEEN) if answers else shown))
    keys: set[str] = set()
    for meta in described.values_list("meta", flat=True).iterator():
        if not meta.keys() <= keys:
            keys.update(key for key, value in meta.items() if cell(value))
            keys = set(sorted(keys, key=lambda key: (key != "group", key))[:META_COLUMNS])
    return Layout(
        codes=sorted(label.code for label in project.labels),
        clauses=project.unit != "text",
        model_labelled=bool(project.labels) and not scores and by_model.exists(),
        meta=sorted(keys),
        answers=answers,
        scores=scores,
    )
