import os

import pytest

from annotator.importing import import_records
from annotator.models import Job, Project
from annotator.schemes import create_project
from tests.mlcore.bert.conftest import cache, tiny  # noqa: F401
from tests.mlcore.bert.tiny import texts

# Compiling UMAP takes half a minute. For a few dozen texts, plain Python is faster.
os.environ["NUMBA_DISABLE_JIT"] = "1"


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr("mlcore.bert.layers.FIRST_EPOCHS", 15)
    monkeypatch.setattr("mlcore.bert.layers.EPOCHS", 11)


@pytest.fixture
def project(db, tiny):  # noqa: F811
    """80 labelled texts, 6 unlabelled ones and 6 of the test set, and no model yet."""
    project = create_project("inside", preset="reasoning")
    project.model_settings = {"bert": {"encoder": tiny, "epochs": 1}}
    project.save()
    yes, no = project.scheme.labels
    records = []
    for n, example in enumerate(texts(92).examples):
        record = {"id": f"t{n}", "text": f"{example.text} <b>{n}</b>", "split": "test" if n >= 86 else "train"}
        record["meta"] = {"year": 1900 + n, "genre": "=очерк" if n % 3 else "статья"}
        records.append(record | ({} if 80 <= n < 86 else {"labels": [no if n % 2 else yes]}))
    import_records(project, records, "texts")
    Job.objects.all().delete()  # the analyser and the quick model are not needed
    return Project.objects.get(pk=project.pk)


@pytest.fixture
def compute(researcher, work):
    def press(query=""):
        job = researcher.post(f"/api/projects/inside/inside/?{query}").json()
        work()
        job = researcher.get(job["url"]).json()
        assert job["state"] == "done", job["error"]
        return job["result"]["version"]

    return press
