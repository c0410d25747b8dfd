"""Each document is analysed once, and its parse is kept."""

import time
from collections.abc import Iterable, Sequence

from annotator.jobs.running import Run
from annotator.models import Document, StoredParse
from annotator.tasks import ANALYSE, INDEX, RETRAIN
from mlcore.language import parse
from mlcore.language.analysers import analyse, analyser_name

SLICE_SECONDS = 10  # then the lane is free for an import
CHARACTERS_AT_ONCE = 200_000


def store_parses(documents: Sequence[Document], parses: Iterable[parse.Parse]) -> None:
    store_dumps(dict(zip((document.pk for document in documents), map(parse.dump, parses), strict=True)))


def store_dumps(dumps: dict[int, bytes]) -> None:
    rows = [StoredParse(document_id=pk, analyser=analyser_name(), data=data) for pk, data in dumps.items()]
    StoredParse.objects.bulk_create(rows, batch_size=2000, ignore_conflicts=True)


def analyse_some(run: Run) -> None:
    """Analyse for a while the texts that came with their units, and ask for another turn if any are left."""
    INDEX.enqueue_once(run.project)
    documents = Document.objects.of(run.project)
    waiting = documents.filter(storedparse=None).order_by("pk")
    total, left = documents.count(), waiting.count()
    deadline, last = time.monotonic() + SLICE_SECONDS, 0
    while time.monotonic() < deadline:
        ids, size = [], 0
        for pk, length in waiting.filter(pk__gt=last).values_list("pk", "length")[:2000]:
            if size < CHARACTERS_AT_ONCE:
                ids.append(pk)
                size += length
        if not ids:
            break
        batch = list(Document.objects.filter(pk__in=ids).only("text"))
        store_parses(batch, analyse([document.text for document in batch]))
        last, left = ids[-1], left - len(ids)
        run.progress(1 - left / total)
    else:
        ANALYSE.enqueue_once(run.project)
    if last:
        run.project.mark_changed()
        RETRAIN.enqueue_once(run.project)
