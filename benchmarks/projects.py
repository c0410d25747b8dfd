"""Large projects for the benchmarks of speed. Rows are written directly: the import has its own benchmark."""

import os
import random
import re
import time
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import django

CLAUSE = re.compile(r"\S.{0,25}[^,.;:!?]*.?", re.DOTALL)
PEOPLE = {"anna": "annotator", "boris": "annotator", "linguist": "manager"}
TEST_SHARE = 0.15
NOISE = 0.2  # the share of answers that are drawn at random
DOCUMENTS_AT_ONCE = 2000
UNIT = "project batch document start end sentence split group retired order wanted"
ANSWER = "unit key labels user annotator project state source adjudicated newest_label spans note reason created"


class Text(NamedTuple):
    text: str
    spans: list[tuple[int, int]]
    parse: bytes | None = None


def open_home(home: Path | str) -> None:
    os.environ |= {"KLAUZA_HOME": str(home), "DJANGO_SETTINGS_MODULE": "klauza.settings"}
    django.setup()
    from annotator.management.base import migrate

    migrate()


def articles(folder: Path) -> list[str]:
    from benchmarks.data import read_records

    return [record["text"] for record in read_records(folder, "articles")]


def cut(text: str) -> Text:
    """At punctuation."""
    return Text(text, [clause.span() for clause in CLAUSE.finditer(text)])


def analysed(texts: Sequence[Text]) -> list[Text]:
    from mlcore.language.analysers import analyse
    from mlcore.language.parse import dump

    parses = analyse([text.text for text in texts])
    return [text._replace(parse=dump(parse)) for text, parse in zip(texts, parses, strict=True)]


def repeated(texts: Sequence[Text], units: int) -> Iterator[Text]:
    for text in cycle(texts):
        yield text._replace(spans=text.spans[:units])
        if (units := units - len(text.spans)) <= 0:
            return


def filled(
    slug: str, texts: Sequence[Text], units: int, labelled: float = 0.1, twice: float = 0.1, preset: str = "actions"
) -> Any:
    """The texts repeat. Anna has answered a random share of the units, and Boris a share of hers.

    An answer follows from the unit's first letters, with noise, so that a model has something to learn.
    """
    from django.contrib.auth.models import User
    from django.db import connection, transaction
    from django.db.models import Max
    from django.utils import timezone

    from annotator import consensus
    from annotator.batches import batches
    from annotator.models import Answer, Batch, Document, Member, StoredParse, Turn, Unit
    from annotator.rows import insert, json_text, plain_value
    from annotator.schemes import create_project
    from annotator.storing import DOCUMENT, TURN
    from mlcore.language.analysers import analyser_name

    project, draw = create_project(slug, preset=preset), random.Random(0)
    users = [User.objects.get_or_create(username=name)[0] for name in PEOPLE]
    Member.objects.bulk_create(Member(project=project, user=user, role=PEOPLE[user.username]) for user in users)
    batch = Batch.objects.create(project=project, name=slug, published=True)
    labels, owners = [label.pk for label in project.labels], (project.pk, batch.pk)
    now, analyser = connection.ops.adapt_datetimefield_value(timezone.now()), analyser_name()
    shown = json_text({"labels": labels[:1], "model": None})
    same = (project.pk, "labelled", "here", 0, labels[-1], "[]", "", "random", now, shown)

    @cache
    def settled(*given: int) -> tuple[Any, ...]:
        unit = Unit(wanted=len(given) or 1)
        answers = [Answer(annotator=str(n), labels=[pk], newest_label=labels[-1]) for n, pk in enumerate(given)]
        consensus.settle(unit, answers)
        return (unit.wanted, *(plain_value(getattr(unit, name)) for name in consensus.FIELDS))

    def answers_to(words: str) -> list[int]:
        usual = labels[zlib.crc32(words[:2].lower().encode()) % len(labels)]
        return [draw.choice(labels) if draw.random() < NOISE else usual for _ in range(1 + (draw.random() < twice))]

    def stored(model: Any, fields: Sequence[str], rows: list[tuple[Any, ...]]) -> list[int]:
        last = model.objects.aggregate(last=Max("pk"))["last"] or 0
        insert(model, fields, rows)
        return list(model.objects.filter(pk__gt=last).order_by("pk").values_list("pk", flat=True))

    with transaction.atomic():
        for part in batches(repeated(texts, units), DOCUMENTS_AT_ONCE):
            splits = ["test" if draw.random() < TEST_SHARE else "train" for _ in part]
            documents = [
                (*owners, f"d{n}", text, len(text), "{}", split, draw.getrandbits(63), 0)
                for n, ((text, _, _), split) in enumerate(zip(part, splits, strict=True), batch.document_count)
            ]
            rows, votes, parses = [], [], []
            for pk, (text, spans, parse), split in zip(
                stored(Document, DOCUMENT, documents), part, splits, strict=True
            ):
                parses += [(pk, analyser, parse)] if parse else []
                for start, end in spans:
                    votes.append(answers_to(text[start:end]) if draw.random() < labelled else [])
                    rows.append(
                        (*owners, pk, start, end, start, split, pk, 0, draw.getrandbits(31), *settled(*votes[-1]))
                    )
            ids = stored(Unit, [*UNIT.split(), *consensus.FIELDS], rows)
            given = [(pk, *vote) for pk, own in zip(ids, votes, strict=True) for vote in zip(users, own, strict=False)]
            answers = [(pk, str(pk), f"[{label}]", user.pk, user.username, *same) for pk, user, label in given]
            insert(Answer, [*ANSWER.split(), "suggestion"], answers)
            insert(Turn, TURN, [(pk, project.pk, user.pk, "answered", "") for pk, user, _ in given])
            insert(StoredParse, ["document", "analyser", "data"], parses)
            batch.document_count, batch.unit_count = batch.document_count + len(part), batch.unit_count + len(rows)
        batch.save()
    return project


def work() -> dict[str, float]:
    """Perform the jobs that wait, and those that they ask for. Gives each task's seconds of CPU time."""
    from annotator.jobs.running import perform
    from annotator.models import Job

    seconds: dict[str, float] = {}
    while job := Job.objects.filter(state=Job.State.QUEUED).order_by("pk").first():
        began = time.process_time()
        perform(job.pk)
        seconds[job.task] = seconds.get(job.task, 0) + time.process_time() - began
    return seconds


def client_of(name: str) -> Any:
    from django.contrib.auth.models import User
    from django.test import Client

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get(username=name))
    return client
