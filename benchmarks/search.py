"""How soon search pages come at a million clauses, beside a plain scan of the texts.

python -m benchmarks.search DATA_FOLDER [HOME_FOLDER]

A home folder that is given keeps the project, `big`, and a later run uses it again.
"""

import os
import random
import re
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import django
import numpy as np

from benchmarks.data import read_records

CLAUSES = 1_000_000
LABELLED_SHARE = 0.1
SCORED = 70_000  # about as many as the quick model scores after each training
CLAUSE = re.compile(r"\S.{0,25}[^,.;:!?]*.?", re.DOTALL)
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
    """The articles repeat, cut at punctuation. Answers and the model's scores are drawn at random."""
    from django.contrib.auth.models import User
    from django.db import connection, transaction
    from django.utils import timezone

    from annotator.models import Answer, Batch, Document, Member, ModelVersion, Turn, Unit
    from annotator.rows import insert
    from annotator.schemes import create_project
    from annotator.suggestions import PoolScores

    project, draw = create_project("big", preset="actions"), random.Random(0)
    anna, linguist = (User.objects.create_user(name) for name in ("anna", "linguist"))
    Member.objects.create(project=project, user=anna, role="annotator")
    Member.objects.create(project=project, user=linguist, role="manager")
    batch = Batch.objects.create(project=project, name="big", published=True)
    labels = [label.pk for label in project.labels]
    texts = [record["text"] for record in read_records(folder, "articles")]
    fields = "project batch document start end sentence split group retired order wanted free state labels"
    fields += " newest_label model_labelled disputed"
    with transaction.atomic():
        for text, spans in cycle((text, [clause.span() for clause in CLAUSE.finditer(text)]) for text in texts):
            split = "test" if draw.random() < 0.15 else "train"
            about = {"name": f"article-{batch.document_count}", "length": len(text), "fingerprint": batch.unit_count}
            pk = Document.objects.create(project=project, batch=batch, text=text, split=split, **about).pk
            rows = []
            for start, end in spans[: CLAUSES - batch.unit_count]:
                labelled = draw.random() < LABELLED_SHARE
                state = (0, "labelled", f"[{draw.choice(labels)}]") if labelled else (1, "unseen", None)
                unit = (project.pk, batch.pk, pk, start, end, start, split, pk, 0, draw.getrandbits(31), 1)
                rows.append((*unit, *state, labels[-1], 0, int(labelled and draw.random() < 0.05)))
            insert(Unit, fields.split(), rows)
            batch.document_count, batch.unit_count = batch.document_count + 1, batch.unit_count + len(rows)
            if batch.unit_count == CLAUSES:
                break
        batch.save()
        done = list(Unit.objects.filter(state="labelled").values_list("pk", "labels"))
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        fields = (
            "unit key labels project user annotator state source adjudicated newest_label spans note reason created"
        )
        same = (project.pk, anna.pk, "anna", "labelled", "here", 0, labels[-1], "[]", "", "", now)
        insert(Answer, fields.split(), [(pk, str(pk), str(own), *same) for pk, own in done])
        turns = [(pk, project.pk, anna.pk, "answered", "") for pk, _ in done]
        insert(Turn, ["unit", "project", "user", "state", "reason"], turns)
    about = {"settings": {}, "seed": 0, "libraries": {}, "snapshot": {"train": len(done)}, "seconds": 0}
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
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import transaction
    from django.test import Client

    from annotator.jobs.running import perform
    from annotator.models import Document, Job, Project, Unit
    from annotator.tasks import INDEX

    call_command("migrate", verbosity=0)
    if not Project.objects.filter(slug="big").exists():
        build(folder)
        INDEX.enqueue_once(Project.objects.get(slug="big"))
        start = time.perf_counter()
        while job := Job.objects.filter(state=Job.State.QUEUED).first():
            perform(job.pk)
        print(f"indexing: {time.perf_counter() - start:.0f} s")

    def scan(word: str) -> int:
        pattern = re.compile(rf"{word}(?<![\w-]{word})(?![\w-])")
        texts = Document.objects.values_list("text", flat=True).iterator()
        return sum(len(pattern.findall(text.lower().replace("ё", "е"))) for text in texts)

    clients = {name: Client(SERVER_NAME="localhost") for name in ("linguist", "anna")}
    for name, client in clients.items():
        client.force_login(User.objects.get(username=name))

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
        os.environ |= {"KLAUZA_HOME": (sys.argv[2:] or [temporary])[0], "DJANGO_SETTINGS_MODULE": "klauza.settings"}
        django.setup()
        measure(Path(sys.argv[1]))
