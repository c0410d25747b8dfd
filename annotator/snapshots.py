"""A project's corpus as models see it. A worker keeps it, with the features computed so far, between jobs."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from hashlib import blake2b

import numpy as np
from django.db.models import Exists, OuterRef

from annotator.batches import batches
from annotator.models import Document, Project, StoredParse, Unit
from annotator.models.corpus import BLIND, pieces_of
from annotator.parses import store_dumps
from annotator.schemes import in_trash
from mlcore import corpus
from mlcore.corpus import Dataset, Example, Span
from mlcore.language import parse

UNANALYSED_CHARACTERS = 300_000  # what a pool may take in of texts that the analyser has not reached
POOL_SECONDS = 600  # how long a large project keeps drawing on the same documents
RESIDENT_CHARACTERS = 40_000_000


@dataclass
class Snapshot:
    """The current labels of one side of the split."""

    data: Dataset
    unit_ids: np.ndarray
    model_labelled: np.ndarray
    tied: np.ndarray

    @property
    def digest(self) -> str:
        content = self.unit_ids.tobytes() + self.data.targets.tobytes() + repr(list(self.data.spans.values())).encode()
        return blake2b(content, digest_size=12).hexdigest()


@dataclass
class Resident:
    document: corpus.Document
    revision: int
    unit_ids: list[int]


class Corpus:
    project: Project

    def __init__(self) -> None:
        self.revision = -1
        self.documents: dict[int, Resident] = {}
        self.known: dict[int, Example] = {}
        self.blind: set[int] = set()
        self.needed: set[int] = set()  # the documents that the present job has asked for
        self.pools: dict[tuple[int, bool], tuple[float, list[int]]] = {}

    def refresh(self, project: Project) -> None:
        self.project, self.needed = project, set()
        revision, deleted = Project.objects.values_list("revision", "deleted").get(pk=project.pk)
        if deleted:
            raise in_trash(project.slug)
        if revision != self.revision:
            self.revision, self.pools, self.blind = revision, {}, set()
            for batch in batches(list(self.documents)):
                recuts = dict(
                    Document.objects.filter(pk__in=batch, batch__published=True).values_list("pk", "revision")
                )
                for pk in batch:
                    if self.documents[pk].revision != recuts.get(pk):
                        self.forget(pk)
                # A new plan of overlap changes which units are blind.
                self.blind.update(Unit.objects.filter(BLIND, document__in=batch).values_list("pk", flat=True))

    def forget(self, document_id: int) -> None:
        for unit in self.documents.pop(document_id).unit_ids:
            del self.known[unit]

    def load(self, document_ids: Iterable[int]) -> None:
        self.needed.update(asked := set(document_ids))
        for batch in batches(sorted(asked - self.documents.keys())):
            rows = Document.objects.filter(pk__in=batch).values_list("pk", "revision", "text", "storedparse__data")
            fresh = {
                pk: Resident(corpus.Document(text, [], partial(parse.load, bytes(data)) if data else None), recuts, [])
                for pk, recuts, text, data in rows
            }
            units = Unit.objects.filter(document__in=batch, retired=False).order_by("document", "start")
            for pk, document, start, end, parts, blind in units.annotate(is_blind=BLIND).values_list(
                "pk", "document", "start", "end", "parts", "is_blind"
            ):
                resident = fresh[document]
                self.known[pk] = Example(resident.document, len(resident.unit_ids))
                resident.document.units.append(pieces_of(start, end, parts))
                resident.unit_ids.append(pk)
                if blind:
                    self.blind.add(pk)
            self.documents |= fresh

    def examples(self, unit_ids: Iterable[int]) -> dict[int, Example]:
        """Retired units are left out."""
        wanted = [int(unit) for unit in unit_ids]
        if unknown := [unit for unit in wanted if unit not in self.known]:
            self.load(
                Unit.objects.among(self.project, unknown).filter(retired=False).values_list("document", flat=True)
            )
        return {unit: self.known[unit] for unit in wanted if unit in self.known}

    def labelled(self, split: str) -> Snapshot:
        labels = self.project.labels
        position = {label.code: n for n, label in enumerate(labels)}
        column = {pk: position[code] for pk, code in self.project.codes.items()}
        units = Unit.objects.live(self.project).filter(state=Unit.State.LABELLED, split=split)
        fields = ["pk", "document", "group", "labels", "unknown", "newest_label", "spans", "model_labelled"]
        found = list(units.order_by("document", "start").values_list(*fields, named=True))
        self.load(row.document for row in found)
        rows = [row for row in found if row.pk in self.known]  # all but those recut this very moment

        newest = np.array([row.newest_label for row in rows], dtype=np.int64)
        targets = np.where(newest[:, None] < np.array([label.pk for label in labels]), np.nan, 0.0)
        spans = {}
        for n, row in enumerate(rows):
            for value, ids in ((np.nan, row.unknown or ()), (1, row.labels)):
                for pk in ids:
                    if pk in column:
                        targets[n, column[pk]] = value
            if marked := [Span(start, end, column[pk]) for start, end, pk in row.spans or () if pk in column]:
                spans[self.known[row.pk]] = marked
        groups = np.array([row.group for row in rows], dtype=np.int64)
        return Snapshot(
            Dataset([self.known[row.pk] for row in rows], targets, groups, spans),
            np.array([row.pk for row in rows], dtype=np.int64),
            np.array([row.model_labelled for row in rows], dtype=bool),
            np.array([bool(row.unknown) for row in rows], dtype=bool),
        )

    def pool(self, characters: int, analysed: bool) -> list[int]:
        """The units, ascending, of documents that have work left: of all, or of a random part of a large project."""
        made, units = self.pools.get((characters, analysed), (0.0, []))
        if not units or time.monotonic() - made > POOL_SECONDS:
            documents = self.pool_documents(characters, analysed)
            self.load(documents)
            units = sorted(unit for pk in documents for unit in self.documents[pk].unit_ids)
            self.pools[characters, analysed] = (time.monotonic(), units)
        return units

    def pool_documents(self, characters: int, analysed: bool) -> list[int]:
        unseen = Unit.objects.filter(retired=False, state=Unit.State.UNSEEN, wanted__gt=0)
        unfinished = Exists(unseen.filter(document=OuterRef("pk")))
        parsed = Exists(StoredParse.objects.filter(document=OuterRef("pk")))
        documents = Document.objects.of(self.project).filter(unfinished).annotate(parsed=parsed)
        order = ["-parsed", "fingerprint"] if analysed else ["fingerprint"]
        chosen, size = [], 0
        for pk, length, ready in documents.order_by(*order).values_list("pk", "length", "parsed"):
            if size >= (UNANALYSED_CHARACTERS if analysed and not ready else characters):
                break
            chosen.append(pk)
            size += length
        return chosen

    def tidy(self, recurring: bool = False) -> None:
        """Store new parses and keep all of them packed, which takes a twentieth of the memory."""
        dumps = {}
        for pk, resident in self.documents.items():
            document = resident.document
            if document.known_parse is not None and document.load_parse is None:
                dumps[pk] = parse.dump(document.known_parse)
                document.load_parse = partial(parse.load, dumps[pk])
            document.known_parse = None
        store_dumps(dumps)
        if sum(len(resident.document.text) for resident in self.documents.values()) > RESIDENT_CHARACTERS:
            self.pools = {}
            for pk in self.documents.keys() - (self.needed if recurring else set()):
                self.forget(pk)


@lru_cache(maxsize=3)
def resident_corpus(project_id: int, created: datetime) -> Corpus:
    return Corpus()


@contextmanager
def corpus_of(project: Project, recurring: bool = False) -> Iterator[Corpus]:
    """A corpus that has grown too large is let go, except for what a `recurring` job will need again."""
    resident = resident_corpus(project.pk, project.created)
    resident.refresh(project)
    yield resident
    resident.tidy(recurring)
