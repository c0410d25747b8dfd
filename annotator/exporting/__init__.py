"""A project's documents as records, and as a file, a portion at a time."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from django.db.models import Exists, OuterRef, Q, QuerySet, Sum

from annotator import consensus
from annotator.exporting.marks import DETAILS, UNIT, Marker
from annotator.exporting.predictions import Predictions
from annotator.formats import WRITERS
from annotator.formats.flat import Layout, cell
from annotator.models import Answer, Batch, Document, Project, StoredParse, Unit
from annotator.rows import fetch
from annotator.storing import Vote
from mlcore.problem import Problem
from mlcore.records import PARSE, Record

PARSED = ["conllu"]  # formats that are written from the documents' parses
CONTENTS = ["agreed", "answers", "predictions"]
DOCUMENTS_AT_ONCE = 2000
CHARACTERS_AT_ONCE = 2_000_000
CHUNK_BYTES = 2**18
META_COLUMNS = 200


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
