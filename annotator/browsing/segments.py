"""What a segment of the index holds: its documents' words in a row, and the pieces of their units.

A place is a document's id and an offset in one number, so that places sort in the order of the corpus.
"""

import io
import re
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from annotator.batches import batches
from annotator.browsing.columns import column
from annotator.models import Batch, Document, Project, Unit
from annotator.models.corpus import Split, pieces_of
from annotator.rows import fetch
from mlcore.language.cleaning import clean
from mlcore.language.dictionary import normal

OFFSET_BITS = 32
# A full stop ends a sentence unless it follows an initial or a small letter comes next.
WORD_OR_STOP = re.compile(r"([^\W_]+(?:-[^\W_]+)*)|\n|(?<!\b[^\W\d])[.!?…](?=[»\"”)\]]* [—«\"„“(\[ ]{0,4}[^\Wa-zа-яё])")
LONGEST_WORD = 2**16 - 1

ID, REVISION, WORDS = range(3)  # the rows of a table of documents
START, END, UNIT, TEST, FIRST = range(5)  # the rows of a table of pieces


def place(document: Any, offset: Any) -> Any:
    return (document << OFFSET_BITS) + offset


def offset_of(places: Any) -> Any:
    return places & (2**OFFSET_BITS - 1)


@dataclass
class Content:
    documents: np.ndarray
    pieces: np.ndarray
    forms: np.ndarray  # of each word
    starts: np.ndarray
    lengths: np.ndarray
    sentences: np.ndarray  # the position of each one's first word

    def packed(self) -> dict[str, bytes]:
        """A segment's fields. The documents stand apart, since a worker reads nothing else."""
        arrays, file = dict(vars(self)), io.BytesIO()
        documents = arrays.pop("documents").astype("<i8").tobytes()
        np.savez(file, **arrays)
        return {"documents": documents, "arrays": file.getvalue()}

    @classmethod
    def unpacked(cls, documents: bytes | memoryview, arrays: bytes | memoryview) -> "Content":
        return cls(documents_table(documents), **np.load(io.BytesIO(arrays)))

    def documents_at(self, positions: np.ndarray) -> np.ndarray:
        return self.documents[ID][np.searchsorted(self.documents[WORDS].cumsum(), positions, "right")]

    def sentences_at(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.sentences, positions, "right")


def documents_table(packed: bytes | memoryview) -> np.ndarray:
    return np.frombuffer(packed, "<i8").reshape(3, -1)


def content_of(document_ids: list[int], numbers: Mapping[str, int]) -> Content:
    documents, forms, spans, sentences = [], array("i"), [], []
    for batch in batches(sorted(document_ids)):
        for pk, revision, text in fetch(Document.objects.filter(pk__in=batch).order_by("pk"), "id", "revision", "text"):
            view, found = clean(text), []
            sentences.append(len(forms))
            for match in WORD_OR_STOP.finditer(view.text):
                if match[1]:
                    forms.append(numbers[normal(match[1])])
                    found.append(match.span())
                else:
                    sentences.append(len(forms))
            spans += view.original(found)
            documents.append((pk, revision, len(found)))
    starts, ends = np.array(spans, np.int32).reshape(-1, 2).T
    # Units are read after revisions, so a split between the two readings leaves the document marked as changed.
    return Content(
        np.array(documents, np.int64).reshape(-1, 3).T,
        pieces_table(document_ids),
        np.array(forms, np.int32),
        starts,
        np.minimum(ends - starts, LONGEST_WORD).astype(np.uint16),
        np.array(sentences, np.int32),
    )


def pieces_table(document_ids: Iterable[int]) -> np.ndarray:
    rows = []
    for batch in batches(document_ids):
        units = Unit.objects.filter(document__in=batch, retired=False)
        for pk, document, start, end, parts, split in fetch(units, "id", "document", "start", "end", "parts", "split"):
            for first, last in pieces_of(start, end, parts and orjson.loads(parts)):
                rows.append((place(document, first), place(document, last), pk, split == Split.TEST, first == start))
    return np.ascontiguousarray(np.array(sorted(rows), np.int64).reshape(-1, 5).T)


def joined(tables: list[np.ndarray]) -> np.ndarray:
    """Tables of five rows as one, in the order of the places in the first row. They are seldom out of it."""
    table = np.hstack([np.zeros((5, 0), np.int64), *tables])
    places = table[START]
    return table if (places[:-1] <= places[1:]).all() else table.take(np.argsort(places, kind="stable"), axis=1)


class Changes:
    """How the corpus differs from the documents of some segments. Each attribute holds ids of documents."""

    def __init__(self, project: Project, tables: Iterable[np.ndarray]) -> None:
        indexed = np.hstack([np.zeros((3, 0), np.int64), *tables])
        published = Batch.objects.filter(project=project, published=True)
        self.live = column(Document.objects.filter(batch__in=published))
        self.missing = np.sort(self.live[~np.isin(self.live, indexed[ID])])
        self.deleted = indexed[ID][~np.isin(indexed[ID], self.live)]
        recut = Document.objects.filter(batch__in=published, revision__gt=0)
        ids, revisions = np.array(fetch(recut, "id", "revision"), np.int64).reshape(-1, 2).T
        current = np.isin(place(ids, revisions), place(indexed[ID], indexed[REVISION])[indexed[REVISION] > 0])
        self.recut = ids[~current & ~np.isin(ids, self.missing)]
