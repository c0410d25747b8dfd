import random

import pytest

from annotator.importing import import_records
from annotator.models import Project, Unit
from annotator.schemes import create_project

FILLERS = "дом река поле город книга окно утро ветер дорога письмо сад гора мост лодка свет чай стол зима".split()  # noqa: SIM905
MARKERS = {"reasoning": "поэтому следовательно", "no-reasoning": "вчера потом"}
API = "/api/projects/actions/"


@pytest.fixture
def project(db):
    """Whole texts with one of two labels."""
    return create_project("actions", preset="reasoning")


def truth(number):
    return "no-reasoning" if number % 4 else "reasoning"


def text(number):
    return " ".join([*random.Random(number).sample(FILLERS, 5), MARKERS[truth(number)]])


@pytest.fixture
def add(project):
    """Imports numbered texts, a quarter of them with reasoning, and gives their units."""

    def add_texts(numbers, labelled=True, **fields):
        records = [
            {"id": str(n), "text": text(n), "split": "train"} | ({"labels": [truth(n)]} if labelled else {}) | fields
            for n in numbers
        ]
        import_records(Project.objects.get(pk=project.pk), records, "texts")
        return [Unit.objects.get(document__name=str(n)).pk for n in numbers]

    return add_texts


def post(client, route, **body):
    return client.post(API + route, body, content_type="application/json")


def get(client, route):
    return client.get(API + route).json()
