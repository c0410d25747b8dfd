"""The pages of agreement and adjudication on doubly labelled clauses, beside measuring in the request.

python -m benchmarks.agreement [UNITS]

The answers are random: two of four simulated annotators a clause, who differ on about a quarter of the clauses.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import django

from mlcore.records import Record

CLAUSE, CLAUSES = "Это одна клауза. ", 100


def corpus(units: int, codes: Sequence[str]) -> Iterator[Record]:
    lot = random.Random(0)

    def clause(start: int) -> Record:
        truth, answers = lot.choice(codes), []
        for name in lot.sample("abcd", 2):
            labels = sorted(
                {truth if lot.random() < 0.9 else lot.choice(codes), *lot.sample(codes, lot.random() < 0.05)}
            )
            spans = [{"start": start, "end": start + lot.choice([3, 8]), "label": labels[0]}]
            answers.append({"annotator": name, "labels": labels, "spans": spans, "seconds": lot.uniform(2, 20)})
        return {"start": start, "end": start + len(CLAUSE) - 1, "answers": answers}

    for number in range(units // CLAUSES):
        yield {"text": CLAUSE * CLAUSES + str(number), "clauses": [clause(n * len(CLAUSE)) for n in range(CLAUSES)]}


def seconds(action: Callable[[], object], times: int = 5) -> float:
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        action()
        taken.append(time.perf_counter() - began)
    return statistics.median(taken)


def main(units: int) -> None:
    from django.contrib.auth.models import User
    from django.test import Client

    from analysis.agreement.measuring import keep, measured
    from annotator.importing import import_records
    from annotator.management.base import migrate
    from annotator.schemes import create_project

    migrate()
    user, client = User.objects.create_user("manager"), Client(SERVER_NAME="localhost")
    client.force_login(user)
    project = create_project("bench", preset="actions", owner=user)
    import_records(project, corpus(units, project.scheme.labels), "bench")
    project.units.update(wanted=2)
    project.refresh_from_db()
    print(f"{units} units, {project.units.filter(disputed=True).count()} disputed")
    print(f"{'measuring, as a worker does':32}{seconds(lambda: keep(project, measured(project)), 1):8.3f} s")

    def load(page: str) -> None:
        assert client.get(f"/projects/bench/{page}").status_code == 200

    label = project.labels[0].pk
    for page in ("agreement/", f"agreement/texts/?label={label}", "adjudication/", "units/1/history/"):
        print(f"{page:32}{seconds(partial(load, page)):8.3f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"KLAUZA_HOME": home, "DJANGO_SETTINGS_MODULE": "klauza.settings"}
        django.setup()
        main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
