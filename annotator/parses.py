"""Each document is analysed once, and its parse is kept."""

import time
from collections.abc import Container

from annotator.jobs.running import Run
from annotator.models import Document, StoredParse
from annotator.tasks import ANALYSE, INDEX, RETRAIN
from mlcore.language import parse
from mlcore.language.analysers import analyse, analyser_name

SLICE_SECONDS = 10  # then the lane is free for an import
CHARACTERS_AT_ONCE = 200_000


def store_dumps(dumps: dict[int, bytes], given: Container[int] = ()) -> None:
    """By document. The parses of those that are `given` came with their texts."""
    rows = [
        StoredParse(document_id=pk, analyser=StoredParse.GIVEN if pk in given else analyser_name(), data=data)
        for pk, data in dumps.items()
    ]
    StoredParse.objects.bulk_create(rows, batch_size=2000, ignore_conflicts=True)


def analyse_some(run: Run) -> None:
    """Analyse for a while the texts that came with their units, and ask for another turn if any are left."""
    INDEX.enqueue_once(run.project)
    documents = Document.objects.of(run.project)
    waiting = documents.filter(storedparse=None)
    total, left = documents.count(), waiting.count()
    deadline, done = time.monotonic() + SLICE_SECONDS, 0
    for lengths in waiting.portions(CHARACTERS_AT_ONCE):
        texts = dict(Document.objects.filter(pk__in=lengths).values_list("pk", "text"))
        store_dumps(dict(zip(texts, map(parse.dump, analyse(list(texts.values()))), strict=True)))
        done += len(lengths)
        run.progress(min(1, 1 - (left - done) / total))
        if time.monotonic() >= deadline:
            ANALYSE.enqueue_once(run.project)
            break
    if done:
        run.project.mark_changed()
        RETRAIN.enqueue_once(run.project)
