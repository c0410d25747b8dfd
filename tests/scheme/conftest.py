import pytest

from annotator.exporting import export
from annotator.models import Project
from tests.loop.conftest import anna, boris, chief, fill, labeller  # noqa: F401


@pytest.fixture(autouse=True)
def own_folders(settings, tmp_path):
    settings.MODELS_FOLDER, settings.UPLOADS_FOLDER = tmp_path / "models", tmp_path / "uploads"


@pytest.fixture
def ids(project):
    return {label.code: label.pk for label in project.labels}


@pytest.fixture
def exported():
    return lambda slug="actions", format="jsonl": b"".join(export(Project.objects.get(slug=slug), format))
