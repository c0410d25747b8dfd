"""A small uploaded file, for as long as one request needs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.uploadedfile import UploadedFile

from annotator.formats.source import Source, too_large
from annotator.formats.zipped import members
from mlcore.problem import Problem

MEGABYTES = 20


@contextmanager
def uploaded(file: UploadedFile) -> Iterator[Source]:
    """The file, or the only one in an archive."""
    if (file.size or 0) > MEGABYTES << 20:
        raise too_large(str(file.name), MEGABYTES)
    with TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        path.write_bytes(file.read())
        source, *more = members(Source(path, file.name))
        if more:
            raise Problem("{file} holds several files. Choose one, or import them into a project.", file=file.name)
        if len(source.data) > MEGABYTES << 20:
            raise too_large(source.name, MEGABYTES)
        yield source
