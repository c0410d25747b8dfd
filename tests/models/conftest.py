import pytest

from annotator.importing import import_records
from annotator.jobs.running import run_here
from annotator.models import ModelVersion, Project
from annotator.schemes import create_project
from annotator.tasks import TRAIN
from tests.mlcore.bert.conftest import cache, tiny  # noqa: F401
from tests.mlcore.bert.tiny import texts


@pytest.fixture
def project(db):
    return create_project("why", preset="reasoning")


@pytest.fixture
def add(project):
    """Imports texts, all different, of which every other one reasons."""
    made = [0]

    def add_texts(count, split="train", labelled=True):
        yes, no = project.scheme.labels
        records = []
        for number, example in enumerate(texts(count, seed=made[0]).examples, made[0]):
            record = {"id": f"t{number}", "text": f"{example.text} {number}", "split": split}
            records.append(record | ({"labels": [yes if "значит" in example.text else no]} if labelled else {}))
        made[0] += count
        import_records(Project.objects.get(pk=project.pk), records, "texts")

    return add_texts


@pytest.fixture
def train(project):
    def train_kind(kind, **settings):
        result = run_here(TRAIN, Project.objects.get(pk=project.pk), kind=kind, settings=settings)
        return ModelVersion.objects.get(pk=result["version"])

    return train_kind


@pytest.fixture
def post():
    return lambda client, route, **body: client.post(f"/api/projects/why/{route}", body, "application/json")
