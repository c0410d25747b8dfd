import uuid

import pytest

from annotator.importing import import_records
from annotator.jobs.running import perform
from annotator.models import Job
from annotator.tasks import INDEX

API = "/api/projects/actions/"
PAGE = "/projects/actions/search/"


def index():
    while job := Job.objects.filter(state="queued", task="index").first():
        perform(job.pk)
    assert not Job.objects.filter(state="failed").exists()


def found(client, q=None, **filters):
    reply = client.get(API + "search/", filters | ({"q": q} if q else {}))
    assert reply.status_code == 200, reply.text
    return reply.json()


def hits(client, q=None, **filters):
    return [line["hit"] for line in found(client, q, **filters)["results"]]


def answer(client, unit, *labels, **body):
    body = {"unit": unit, "labels": labels, "key": str(uuid.uuid4())} | body
    assert client.post(API + "answers/", body, content_type="application/json").status_code == 201


@pytest.fixture
def add(project):
    """Imports and indexes texts in which a bar stands for the space between two clauses."""

    def add(*texts, split="train", to=project, indexed=True, **clause):
        records = []
        for text in texts:
            clauses, start = [], 0
            for part in text.split("|"):
                clauses.append({"start": start, "end": start + len(part), **clause})
                start += len(part) + 1
            records.append({"id": text[:12], "text": text.replace("|", " "), "split": split, "clauses": clauses})
        batch = import_records(to, records, "test")
        if indexed:
            INDEX.enqueue_once(to)
            index()
        return list(batch.unit_set.order_by("pk").values_list("pk", flat=True))

    return add
