"""A project's index as a web process holds it, corrected for what has changed since the worker wrote it."""

import threading
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from annotator.browsing.segments import END, ID, OFFSET_BITS, START, Changes, Content, joined, pieces_table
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

        self.contents = sorted(self.segments.values(), key=lambda content: content.documents[ID][:1].tolist())
        changes = Changes(project, [content.documents for content in self.contents])
        self.documents, self.indexed = changes.live, len(changes.live) - len(changes.missing)
        self.behind = bool(len(changes.missing) or len(changes.recut) or len(changes.deleted))
        ids, _, words = np.hstack([np.zeros((3, 0), np.int64), *(content.documents for content in self.contents)])
        self.words = int(words[~np.isin(ids, changes.deleted)].sum())
        outdated = np.concatenate([changes.deleted, changes.recut])
        self.pieces = joined([corrected(content, outdated, changes.recut) for content in self.contents])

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


def corrected(content: Content, outdated: np.ndarray, recut: np.ndarray) -> np.ndarray:
    """The pieces of the segment's live units."""
    own = content.documents[ID]
    if not np.isin(own, outdated).any():
        return content.pieces
    kept = content.pieces[:, ~np.isin(content.pieces[START] >> OFFSET_BITS, outdated)]
    return joined([kept, pieces_table(own[np.isin(own, recut)].tolist())])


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
