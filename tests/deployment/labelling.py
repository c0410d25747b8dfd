"""People at work on a running server, for the tests that look on."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from uuid import uuid4

from tests.server import eventually

PAIRS = [(f"Идёт дождь {n} дней, значит, земля мокрая.", f"Поезд номер {n} прибыл утром.") for n in range(1000)]
TEXTS = "".join(json.dumps({"id": text, "text": text, "split": "train"}) + "\n" for pair in PAIRS for text in pair)

# What a restored Klauza holds, with every model that it claims to have loaded from its files.
INVENTORY = """
import json
from annotator.models import Answer, ModelVersion, Unit
from annotator.versions import loaded
versions = ModelVersion.objects.filter(pruned=False)
print(json.dumps({
    "models": len([loaded(version.folder) for version in versions]),
    "answered": list(Answer.objects.filter(user__username="vera").values_list("unit", flat=True)),
    "labelled": list(Unit.objects.filter(project__slug="rain").exclude(labels=None).values_list("pk", flat=True)),
}))
"""


def truth(text):
    return ["reasoning" if "значит" in text else "no-reasoning"]


def offered(server, token, count=1):
    return server.call("/api/projects/rain/queue/", {"count": count}, token)["items"]


@contextmanager
def labelling(server, token):
    """Gives the growing list of units whose answers the server has acknowledged."""
    saved, over = [], threading.Event()

    def label():
        while not over.wait(0.05):
            (item,) = offered(server, token)
            answer = {"unit": item["unit"], "labels": truth(item["text"]), "key": uuid4().hex}
            server.call("/api/projects/rain/answers/", answer, token)
            saved.append(item["unit"])

    with ThreadPoolExecutor(1) as pool:
        person = pool.submit(label)
        try:
            yield saved
        finally:
            over.set()
            person.result()


def back_up_during_saves(server, token, file):
    """Once models are being replaced. Gives the units saved before the backup began, and all that were saved."""
    with labelling(server, token) as saved:
        eventually(lambda: len(server.call("/api/projects/rain/jobs/", token=token)["jobs"]) > 6 and len(saved) > 20)
        eventually(lambda: offered(server, token)[0]["suggestion"])
        before = list(saved)
        server.klauza("backup", file)
        assert len(saved) > len(before)
    return before, saved


def check_restored(server, before, saved):
    """It holds the answers up to one moment, each with its effect on its unit."""
    found = json.loads(server.klauza("shell", "--no-imports", "-c", INVENTORY))
    assert len(found["answered"]) >= len(before)
    assert sorted(found["answered"]) == sorted(saved[: len(found["answered"])]) == sorted(found["labelled"])
    assert found["models"]
