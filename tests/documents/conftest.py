import pytest

from tests.files.conftest import exported, load, read, write  # noqa: F401
from tests.workbench.conftest import worker  # noqa: F401


@pytest.fixture
def paragraphs(read):  # noqa: F811
    def of(content, name):
        [record] = read(content, name)
        return record["text"].split("\n\n")

    return of
