"""A project's index as a web process holds it, corrected for what has changed since the worker wrote it."""

import threading
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from annotator.browsing.segments import END, ID, OFFSET_BITS, START, Changes, Content, pieces_table
from annotator.browsing.vocabulary import Vocabulary
from annotator.models import Answer, Batch, Project
from annotator.models.search import Segment
from annotator.tasks import INDEX

RESIDENT_PROJECTS = 4


class Index:
    def __init__(self, project: Project, segment_ids: list[int], earlier: "Index | None") -> None:
        self.project = project
        known = earlier.segments if earlier else {}
        self.segments: dict[int, Content] = {pk: known[pk] for pk in segment_ids if pk in known}
        fresh = Segment.objects.filter(pk__in=[pk for pk in segment_ids if pk not in known])
        for pk, documents, arrays in fresh.values_list("pk", "documents", "arrays").iterator(chunk_size=4):
            self.segments[pk] = Content.unpacked(documents, arrays)
        same = earlier and known.keys() == self.segments.keys()
        # Read after the segments, so that it has every form that they refer to.
        self.vocabulary: Vocabulary = earlier.vocabulary if earlier and same else Vocabulary(project)

        contents = sorted(self.segments.values(), key=lambda content: content.documents[ID][:1].tolist())
        changes = Changes(project, [content.documents for content in contents])
        self.documents, self.indexed = changes.live, len(changes.live) - len(changes.missing)
        self.behind = bool(len(changes.missing) or len(changes.recut) or len(changes.destroyed))
        ids, _, words = np.hstack([np.zeros((3, 0), np.int64), *(content.documents for content in contents)])
        live = np.isin(ids, changes.live)
        self.words = int(words[live].sum())
        self.pieces = corrected(contents, np.concatenate([ids[~live], changes.recut]), changes.recut)

    @cached_property
    def annotators(self) -> list[str]:
        """Those who had answered when the corpus last changed, as the authors of imported answers had."""
        answers = Answer.objects.filter(project=self.project, adjudicated=False)
        return list(answers.values_list("annotator", flat=True).distinct())

    def pieces_at(self, places: np.ndarray) -> np.ndarray:
        """The number of the piece that holds each place, or -1."""
        if not self.pieces.size:
            return np.full(len(places), -1)
        before = np.searchsorted(self.pieces[START], places, "right") - 1
        return np.where(places < self.pieces[END][before], before, -1)


def corrected(contents: list[Content], outdated: np.ndarray, recut: np.ndarray) -> np.ndarray:
    """The pieces of all live units, in the order of the corpus."""
    pieces = np.hstack([*(content.pieces for content in contents), pieces_table(recut.tolist())])
    stored = sum(content.pieces.shape[1] for content in contents)
    kept = np.flatnonzero(~np.isin(pieces[START] >> OFFSET_BITS, outdated) | (np.arange(pieces.shape[1]) >= stored))
    return pieces.take(kept[np.argsort(pieces[START][kept], kind="stable")], axis=1)


@dataclass
class Resident:
    stamp: Any = None
    index: Index | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


@lru_cache(maxsize=RESIDENT_PROJECTS)
def resident(project_id: int, created: datetime) -> Resident:
    return Resident()


def index_of(project: Project) -> Index:
    """Asks a worker for whatever the index lacks."""
    segment_ids = list(Segment.objects.filter(project=project).order_by("pk").values_list("pk", flat=True))
    published = Batch.objects.filter(project=project, published=True).order_by("pk")
    stamp = (project.revision, segment_ids, list(published.values_list("pk", "document_count", "unit_count")))
    held = resident(project.pk, project.created)
    with held.lock:
        if held.index is None or held.stamp != stamp:
            held.index, held.stamp = Index(project, segment_ids, held.index), stamp
        index = held.index
    if index.behind:
        INDEX.enqueue_once(project)
    return index
