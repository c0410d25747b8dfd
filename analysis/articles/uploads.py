"""A small uploaded file, for as long as one request needs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.uploadedfile import UploadedFile

from annotator.formats.source import Source
from mlcore.problem import Problem

MEGABYTES = 20


@contextmanager
def uploaded(file: UploadedFile) -> Iterator[Source]:
    if (file.size or 0) > MEGABYTES << 20:
        raise Problem("{file} is larger than {limit} MB. Divide it.", file=file.name, limit=MEGABYTES)
    with TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        path.write_bytes(file.read())
        yield Source(path, file.name)
