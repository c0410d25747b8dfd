import uuid

import pytest

from annotator.importing import import_records

DEFINITIONS = ["Морфема", "Корень", "Падеж", "Слог", "Термин", "Синоним", "Диалект", "Суффикс"]


@pytest.fixture
def fill(project):
    """Imports documents of two given clauses each: a definition, then a sentence on method."""

    def add(count=8, split="train", labelled=False, to=project, first=0):
        records = []
        for n in range(first, first + count):
            parts = [f"{DEFINITIONS[n % 8]} — это единица номер {n}.", f"В опыте участвовали {n + 20} студентов."]
            clauses = [{"start": 0, "end": len(parts[0])}, {"start": len(parts[0]) + 1, "end": len(" ".join(parts))}]
            for clause, code in zip(clauses, ("2.1", "3.2"), strict=True):
                clause.update({"labels": [code]} if labelled else {})
            records.append({"id": f"d{n}", "text": " ".join(parts), "split": split, "clauses": clauses})
        import_records(to, records, "test")

    return add


class Labeller:
    def __init__(self, client, slug="actions"):
        self.client, self.api = client, f"/api/projects/{slug}/"

    def post(self, route, **body):
        return self.client.post(self.api + route, body, content_type="application/json")

    def next(self, count=1, **body):
        return self.post("queue/", count=count, **body).json()["items"]

    def item(self, unit):
        return self.post("leases/", units=[unit]).json()["items"][0]

    def answer(self, unit, *labels, **body):
        return self.post("answers/", **{"unit": unit, "labels": labels, "key": str(uuid.uuid4())} | body)


@pytest.fixture
def labeller():
    return Labeller


@pytest.fixture
def anna(annotator):
    return Labeller(annotator)


@pytest.fixture
def boris(researcher):
    return Labeller(researcher)


@pytest.fixture
def chief(manager):
    return Labeller(manager)
