import itertools
import json

import pytest

from annotator import formats
from annotator.exporting import export
from annotator.jobs.running import run_here
from annotator.models import Project
from annotator.tasks import IMPORT


@pytest.fixture
def write(tmp_path):
    """Makes a file of bytes, of text, or of records as JSON Lines."""

    def make(content, name="file.jsonl"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return make


@pytest.fixture
def read(write):
    return lambda content, name="file.jsonl", **options: list(formats.read(write(content, name), **options))


@pytest.fixture
def load(db, write):
    """Imports into `project`, or into a new one. Gives the project, with the job's result as its `summary`."""
    numbers = itertools.count()

    def run(content, name="file.jsonl", project=None, preset="", **params):
        new = None if project else {"slug": f"new-{next(numbers)}", "preset": preset}
        summary = run_here(IMPORT, project, files=[{"path": str(write(content, name))}], new=new, **params)
        project = Project.objects.get(slug=summary["project"])
        project.summary = summary
        return project

    return run


@pytest.fixture
def exported():
    return lambda project, format="jsonl": b"".join(export(project, format))
