"""Keeping the units of reference lists out of the queue, and putting them back.

Such a unit is wanted from nobody. The document's `meta` says where its lists are and what was chosen, so both
travel in every export.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from operator import itemgetter

from django.db import transaction
from django.db.models import F, Q, QuerySet

from annotator.batches import batches
from annotator.models import Document, Project, Unit
from annotator.overlap import bring_to_plan
from annotator.tasks import RETRAIN
from mlcore.language.parse import Piece
from mlcore.language.references import reference_lists
from mlcore.records import Record

KEPT_OUT, IN_QUEUE = "references_kept_out", "references_in_queue"  # keys of `meta`, with offsets: "9120..11480 …"
RANGE = re.compile(r"(\d{1,9})\.\.(\d{1,9})")


def noted(record: Record) -> Record:
    """The `meta` that names the record's reference lists, unless it gives its clauses or a choice."""
    meta = record.get("meta", {})
    if "clauses" in record or KEPT_OUT in meta or IN_QUEUE in meta:
        return {}
    found = " ".join(f"{start}..{end}" for start, end in reference_lists(record["text"]))
    return {"meta": meta | {KEPT_OUT: found}} if found else {}


def ranges(meta: Record, key: str = KEPT_OUT) -> list[Piece]:
    return sorted((int(start), int(end)) for start, end in RANGE.findall(str(meta.get(key, ""))))


def holds(lists: Sequence[Piece], offset: int) -> bool:
    after = bisect_right(lists, offset, key=itemgetter(0))
    return after > 0 and offset < lists[after - 1][1]


def kept_out(project: Project) -> QuerySet[Unit]:
    return Unit.objects.live(project).filter(wanted=0)


def choose(project: Project, in_queue: bool, document_ids: Sequence[int] | None = None) -> int:
    """For these documents or for all. Gives the number of units that came or went. Doing it twice is harmless."""
    old, new = (KEPT_OUT, IN_QUEUE) if in_queue else (IN_QUEUE, KEPT_OUT)
    documents = Document.objects.of(project).filter(meta__has_key=old).only("meta").order_by("pk")
    chosen = documents if document_ids is None else documents.filter(pk__in=document_ids)
    moved = 0
    for ids in batches(list(chosen.values_list("pk", flat=True)), 20):
        with transaction.atomic():
            for document in documents.filter(pk__in=ids).select_for_update(of=["self"]):
                units = document.unit_set.filter(retired=False)
                if in_queue:
                    moved += bring_to_plan(project, units.filter(wanted=0))
                else:
                    moved += _take_out(units, ranges(document.meta, old))
                document.meta[new] = document.meta.pop(old)
                document.save(update_fields=["meta"])
    project.mark_changed()
    RETRAIN.enqueue_once(project)
    return moved


def _take_out(units: QuerySet[Unit], lists: Iterable[Piece]) -> int:
    """Units that someone holds or has labelled stay."""
    idle = units.filter(~Q(state=Unit.State.LABELLED), free=F("wanted"), wanted__gt=0)
    return sum(idle.filter(start__gte=start, start__lt=end).update(wanted=0, free=0) for start, end in lists)
