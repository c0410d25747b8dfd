"""A project with imported answers, and calls to its API."""

from uuid import uuid4

from annotator.importing import import_records
from annotator.models import Project, Unit

API, PAGES = "/api/projects/actions/", "/projects/actions/"
TEXT = "🙂 Ритмом называют чередование ударений."


def said(name, *labels, **more):
    return {"annotator": name, "labels": list(labels), **more}


def record(answers, split="train"):
    name = uuid4().hex
    clause = {"start": 2, "end": len(TEXT)} | ({"answers": answers} if answers else {})
    return {"id": name, "text": f"{TEXT} {name}", "split": split, "clauses": [clause]}


def add(*units, split="train", wanted=None):
    """A document for each list of answers. Gives their units."""
    batch = import_records(Project.objects.get(slug="actions"), [record(answers, split) for answers in units], "team")
    made = Unit.objects.filter(batch=batch).order_by("pk")
    if wanted:
        for unit in made:
            unit.wanted, unit.free = wanted, wanted - unit.answer_set.count()
            unit.save()
    return [unit.pk for unit in made]


def post(client, route, **body):
    return client.post(API + route, body, content_type="application/json")


def answer(client, unit, *labels, **more):
    reply = post(client, "answers/", unit=unit, labels=labels, **more)
    assert reply.status_code == 201, reply.content


def get(client, route, **query):
    reply = client.get(API + route, query)
    assert reply.status_code == 200, reply.content
    return reply.json()
