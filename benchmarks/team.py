"""The queue and the Assignment page in a project of a million units, before and after documents are assigned.

python -m benchmarks.team
"""

import statistics
import tempfile
import time
import uuid
from collections.abc import Callable
from typing import Any

from benchmarks import projects

DOCUMENTS, CLAUSES = 10_000, 100
CLAUSE = "Морфема — это часть слова. "
ROUNDS = 20
API = "/api/projects/bench/"


def timed(name: str, action: Callable[[], Any], rounds: int = 1) -> None:
    seconds = []
    for _ in range(rounds):
        began = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - began)
    print(f"{name}: median {statistics.median(seconds) * 1000:.0f} ms, worst {max(seconds) * 1000:.0f} ms", flush=True)


def main() -> None:
    from annotator.models import Project
    from annotator.overlap import apply

    text = projects.Text(CLAUSE * CLAUSES, [(n * len(CLAUSE), (n + 1) * len(CLAUSE) - 1) for n in range(CLAUSES)])
    projects.filled("bench", [text], DOCUMENTS * CLAUSES, labelled=0.02, twice=0)
    clients = {name: projects.client_of(name) for name in projects.PEOPLE}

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
    timed("assign every document", lambda: post("linguist", "assignment/documents/", matching={}, people=["anna"]))
    timed("next and save, the assignee", lambda: label("anna"), ROUNDS)
    timed("next, when all is kept for another", lambda: label("boris", 0), ROUNDS)
    post("linguist", "assignment/documents/", matching={"search": f"d{DOCUMENTS - 1}"}, people=[])
    timed("next and save, one common document left", lambda: label("boris"), ROUNDS)
    timed("the Assignment page", lambda: clients["linguist"].get("/projects/bench/assignment/"), 5)
    timed("save a 10% overlap", lambda: post("linguist", "assignment/", overlap=0.1))
    timed("apply it, as a worker does", lambda: apply(Project.objects.get(slug="bench")))
    timed("next and save, overlap places only", lambda: label("boris"), ROUNDS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        projects.open_home(home)
        main()
