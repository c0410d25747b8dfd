"""How soon search pages come at a million clauses, beside a plain scan of the texts.

python -m benchmarks.search DATA_FOLDER [HOME_FOLDER]

A home folder that is given keeps the project, `big`, and a later run uses it again.
"""

import re
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks import projects

CLAUSES = 1_000_000
SCORED = 70_000  # about as many as the quick model scores after each training
SEARCHES = [
    "q=гипотеза",
    "q=и",
    "q=и&page=4000",
    "q=и&order=right",
    "q=являться&by=lemma",
    "q=пр*",
    "q=*ость",
    "q=в ..3 и",
    "q=*о*",
    "",
    "split=test&order=random",
    "label=2.1",
    "state=unlabelled",
    "annotator=anna&label=2.1",
    "disputed=1",
    "predicted=2.1&order=unsure",
    "q=и&label=2.1",
    "q=и&state=unseen&least=50",
]


def build(folder: Path) -> None:
    """The model's scores are drawn at random."""
    from annotator.models import ModelVersion, Unit
    from annotator.suggestions import PoolScores

    project = projects.filled("big", list(map(projects.cut, projects.articles(folder))), CLAUSES)
    labels, answers = [label.pk for label in project.labels], Unit.objects.filter(state="labelled").count()
    about = {"settings": {}, "seed": 0, "libraries": {}, "snapshot": {"train": answers}, "seconds": 0}
    project.version = ModelVersion.objects.create(project=project, kind="quick", label_ids=labels, **about)
    project.save()
    project.version.folder.mkdir(parents=True)
    pool = np.array(Unit.objects.filter(split="train").order_by("pk").values_list("pk", flat=True)[:SCORED])
    scores = np.random.default_rng(0).random((len(pool), len(labels)))
    PoolScores(pool, scores, scores > 0.9, {}).save(project.version)


def timed(call: Callable[[], Any]) -> tuple[Any, int]:
    start = time.perf_counter()
    return call(), round(1000 * (time.perf_counter() - start))


def measure(folder: Path) -> None:
    from django.db import transaction

    from annotator.models import Document, Project, Unit
    from annotator.tasks import INDEX

    if not Project.objects.filter(slug="big").exists():
        build(folder)
        INDEX.enqueue_once(Project.objects.get(slug="big"))
        print(f"indexing: {projects.work()[INDEX.name]:.0f} s")

    def scan(word: str) -> int:
        pattern = re.compile(rf"{word}(?<![\w-]{word})(?![\w-])")
        texts = Document.objects.values_list("text", flat=True).iterator()
        return sum(len(pattern.findall(text.lower().replace("ё", "е"))) for text in texts)

    clients = {name: projects.client_of(name) for name in ("linguist", "anna")}

    def report(name: str, query: str, runs: int = 3) -> None:
        page = partial(clients[name].get, f"/projects/big/search/?{query}")
        replies, times = zip(*(timed(page) for _ in range(runs)), strict=True)
        assert all(reply.status_code == 200 for reply in replies)
        count = clients[name].get(f"/api/projects/big/search/?{query}").json()["count"]
        print(name, query, count, statistics.median(times), max(times), sep=" | ")

    clients["linguist"].get("/account/")  # loads the code, but not the index
    print("who | search | results | page, ms: median of 3 | slowest\nthe first search of a process:")
    report("linguist", "q=и", runs=1)
    print(clients["linguist"].get("/api/projects/big/search/").json()["corpus"])
    for query in SEARCHES:
        report("linguist", query)
    report("anna", "q=и&state=unlabelled")
    print("the first search after the corpus has changed:")
    Project.objects.get(slug="big").mark_changed()
    report("linguist", "q=и", runs=1)
    print("with every clause labelled, nine in ten of them 1.2:")
    with transaction.atomic():
        label = Project.objects.get(slug="big").label_set.get(code="1.2")
        Unit.objects.filter(state="unseen").update(state="labelled", labels=[label.pk], free=0)
        for query in ("label=2.1", "label=1.2"):
            report("linguist", query)
        transaction.set_rollback(True)
    for word in ("гипотеза", "и"):
        print("plain scan", word, *timed(partial(scan, word)), sep=" | ")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        projects.open_home((sys.argv[2:] or [temporary])[0])
        measure(Path(sys.argv[1]))
