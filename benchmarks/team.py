"""The queue and the Assignment page in a project of a million units, before and after documents are assigned.

python -m benchmarks.team
"""

import os
import random
import statistics
import tempfile
import time
import uuid
from collections.abc import Callable
from typing import Any

DOCUMENTS, CLAUSES, LABELLED_DOCUMENTS = 10_000, 100, 200
CLAUSE = "Морфема — это часть слова. "
ROUNDS = 20
API = "/api/projects/bench/"


def filled_project() -> Any:
    """Rows are written directly: the import has its own benchmark."""
    from django.db import transaction

    from annotator.models import Batch, Document, Unit
    from annotator.rows import insert
    from annotator.schemes import create_project

    project, draw, size = create_project("bench", preset="actions"), random.Random(0), len(CLAUSE)
    batch = Batch.objects.create(project=project, published=True, unit_count=DOCUMENTS * CLAUSES)
    text = {"text": CLAUSE * CLAUSES, "length": size * CLAUSES, "split": "train", "fingerprint": 0}
    same = {"project": project.pk, "batch": batch.pk, "split": "train", "group": 0, "retired": 0, "wanted": 1}
    same |= {"newest_label": 0, "model_labelled": 0, "disputed": 0}
    fields = [*same, "document", "start", "end", "sentence", "order", "state", "free"]
    with transaction.atomic():
        made = (Document(project=project, batch=batch, name=f"d{n}", **text) for n in range(DOCUMENTS))
        for n, document in enumerate(Document.objects.bulk_create(made)):
            state = ("labelled", 0) if n < LABELLED_DOCUMENTS else ("unseen", 1)
            places = [(at, at + size - 1, at, draw.getrandbits(31)) for at in range(0, size * CLAUSES, size)]
            insert(Unit, fields, [(*same.values(), document.pk, *place, *state) for place in places])
    return project


def timed(name: str, action: Callable[[], Any], rounds: int = 1) -> None:
    seconds = []
    for _ in range(rounds):
        began = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - began)
    print(f"{name}: median {statistics.median(seconds) * 1000:.0f} ms, worst {max(seconds) * 1000:.0f} ms", flush=True)


def main() -> None:
    from django.contrib.auth.models import User
    from django.test import Client

    from annotator.models import Member

    project, clients = filled_project(), {}
    for name in ("anna", "boris"):
        user = Member.objects.create(project=project, user=User.objects.create_user(name), role="manager").user
        clients[name] = Client(SERVER_NAME="localhost")
        clients[name].force_login(user)

    def post(name: str, route: str, **body: Any) -> Any:
        reply = clients[name].post(API + route, body, content_type="application/json")
        assert reply.status_code < 300, reply.content
        return reply.json()

    def label(name: str, expected: int = 1) -> None:
        items = post(name, "queue/")["items"]
        assert len(items) == expected
        for item in items:
            post(name, "answers/", unit=item["unit"], labels=["2.1"], key=str(uuid.uuid4()))

    timed("next and save, nothing assigned", lambda: label("anna"), ROUNDS)
    timed("assign every document", lambda: post("anna", "assignment/documents/", matching={}, people=["anna"]))
    timed("next and save, the assignee", lambda: label("anna"), ROUNDS)
    timed("next, when all is kept for another", lambda: label("boris", 0), ROUNDS)
    post("anna", "assignment/documents/", matching={"search": f"d{DOCUMENTS - 1}"}, people=[])
    timed("next and save, one common document left", lambda: label("boris"), ROUNDS)
    timed("the Assignment page", lambda: clients["anna"].get("/projects/bench/assignment/"), 5)
    timed("apply a 10% overlap", lambda: post("anna", "assignment/", overlap=0.1))
    timed("next and save, overlap places only", lambda: label("boris"), ROUNDS)


if __name__ == "__main__":
    import django
    from django.core.management import call_command

    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"KLAUZA_HOME": home, "DJANGO_SETTINGS_MODULE": "klauza.settings"}
        django.setup()
        call_command("migrate", verbosity=0)
        main()
