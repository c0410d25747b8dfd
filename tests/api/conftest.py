import pytest
from jsonschema import Draft202012Validator

from annotator.importing import import_records
from klauza.openapi import generated
from tests.loop.conftest import anna, boris, chief, fill
from tests.workbench.conftest import worker

__all__ = ["anna", "boris", "chief", "fill", "worker"]


@pytest.fixture(scope="session")
def schema():
    return generated()


@pytest.fixture
def study(project, fill, chief, work):
    """A trained model, unlabelled units, and a document on which two people disagree."""
    fill(12, labelled=True)
    fill(4, first=12)
    answers = [{"annotator": "vera", "labels": ["2.1"]}, {"annotator": "gleb", "labels": ["3.2"]}]
    clauses = [{"start": 0, "end": 21, "answers": answers}]
    import_records(project, [{"id": "x", "text": "Слог есть звено речи.", "split": "train", "clauses": clauses}], "x")
    chief.post("train/")
    work()
    project.refresh_from_db()
    return project


def closed(part):
    """The schema, allowing no keys beyond those that it lists."""
    if not isinstance(part, dict):
        return list(map(closed, part)) if isinstance(part, list) else part
    return {key: closed(x) for key, x in part.items()} | ({"additionalProperties": False} if "required" in part else {})


@pytest.fixture
def fits(schema):
    """Asserts that a reply is one that the schema describes, and gives its JSON."""

    def check(response, status=200, exactly=True):
        assert response.status_code == status, response.content
        route = response.resolver_match.route.replace("<int:pk>", "{id}").replace("<str:", "{").replace(">", "}")
        operation = schema["paths"][f"/{route}"][response.request["REQUEST_METHOD"].lower()]
        content = operation["responses"][str(status)].get("content")
        if content is None:
            assert not response.content
            return None
        kind = response["Content-Type"].partition(";")[0]
        shape = content[kind]["schema"] | {"components": schema["components"]}
        if response.streaming or kind != "application/json":
            return None
        Draft202012Validator(closed(shape) if exactly else shape).validate(response.json())
        return response.json()

    return check
