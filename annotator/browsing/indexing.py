"""The job that brings the search index up to date, a segment at a time."""

import time
from collections.abc import Iterator

import numpy as np
from django.db import transaction

from annotator.batches import batches
from annotator.browsing.segments import ID, Changes, content_of, documents_table
from annotator.browsing.vocabulary import Numbering
from annotator.jobs.running import Run
from annotator.models import Document, Job
from annotator.models.search import Forms, Segment
from annotator.tasks import IMPORT, INDEX
from mlcore.language.parse import collector_paused

SLICE_SECONDS = 10
SEGMENT_CHARACTERS = 1_000_000
SEGMENT_DOCUMENTS = 20_000

Plan = tuple[int | None, list[int], int]  # the segment to replace, and the new one's documents and characters


@collector_paused()
def index_some(run: Run) -> None:
    """Index for a while, giving way to any import, and ask for another turn if work is left."""
    project, deadline = run.project, time.monotonic() + SLICE_SECONDS
    stored = Segment.objects.filter(project=project).order_by("pk").values_list("pk", "characters", "documents")
    segments = [(pk, characters, documents_table(documents)) for pk, characters, documents in stored]
    changes = Changes(project, [documents for _, _, documents in segments])
    numbers, left = Numbering(project), set(changes.missing.tolist())
    imports = Job.objects.filter(state=Job.State.QUEUED, lane=IMPORT.lane, task=IMPORT.name)
    for done, (old, documents, characters) in enumerate(plans(segments, changes)):
        if done and (time.monotonic() > deadline or imports.exists()):
            INDEX.enqueue_once(project)
            return
        packed = content_of(documents, numbers).packed()
        forms = numbers.additions()
        with transaction.atomic():
            run.check()
            Forms.objects.bulk_create(forms)
            if old:
                Segment.objects.filter(pk=old).delete()
            if documents:
                Segment.objects.create(project=project, characters=characters, **packed)
        left.difference_update(documents)
        run.progress(1 - len(left) / max(len(changes.live), 1))


def plans(segments: list[tuple[int, int, np.ndarray]], changes: Changes) -> Iterator[Plan]:
    outdated = np.concatenate([changes.recut, changes.deleted])
    growing: Plan = (None, [], 0)
    for pk, characters, table in segments:
        ids = table[ID]
        kept = (pk, ids[~np.isin(ids, changes.deleted)].tolist(), characters)
        # New documents fill up a small segment, so that many small imports do not leave many segments.
        if len(changes.missing) and growing[0] is None and not full(2 * len(ids), 2 * characters):
            growing = kept
        elif np.isin(ids, outdated).any():
            yield kept
    old, documents, size = growing
    for batch in batches(changes.missing.tolist()):
        for pk, length in Document.objects.filter(pk__in=batch).order_by("pk").values_list("pk", "length"):
            documents.append(pk)
            size += length
            if full(len(documents), size):
                yield old, documents, size
                old, documents, size = None, [], 0
    if documents:
        yield old, documents, size


def full(documents: int, characters: int) -> bool:
    return documents >= SEGMENT_DOCUMENTS or characters >= SEGMENT_CHARACTERS
