"""Files that wait to be imported."""

import shutil
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
from django.conf import settings
from django.core.files import File

from annotator.formats.source import MAX_FILE_BYTES, too_large
from annotator.models import Project
from mlcore.problem import Problem

KEPT_SECONDS = 24 * 3600


def receive(project: Project, files: Sequence[File]) -> str:
    """Keep the files for a day, or until they are imported. Gives the upload's name."""
    for file in files:
        if file.size > MAX_FILE_BYTES:
            raise too_large(str(file.name))
    return keep(str(project.pk), files)


def keep(prefix: str, files: Sequence[File]) -> str:
    """As "0", "1" and so on, in a folder whose name is given back. Uploads whose day is over are removed."""
    for old in settings.UPLOADS_FOLDER.glob("*/names.json"):
        with suppress(FileNotFoundError):
            if old.stat().st_mtime < time.time() - KEPT_SECONDS:
                shutil.rmtree(old.parent)
    upload = f"{prefix}-{uuid.uuid4().hex}"
    folder = settings.UPLOADS_FOLDER / upload
    folder.mkdir(parents=True)
    try:
        (folder / "names.json").write_bytes(orjson.dumps([file.name for file in files]))
        for number, file in enumerate(files):
            with (folder / str(number)).open("wb") as copy:
                copy.writelines(file.chunks())
    except OSError:  # half an upload would keep the disk full
        discard(upload)
        raise
    return upload


def discard(upload: str) -> None:
    """A command's files have no upload, and stay."""
    if upload:
        shutil.rmtree(settings.UPLOADS_FOLDER / upload, ignore_errors=True)


def files_of(project: Project, upload: str, readings: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """As `importing.import_files` takes them. A single reading serves every file."""
    folder: Path = settings.UPLOADS_FOLDER / upload
    if not upload.startswith(f"{project.pk}-") or not (folder / "names.json").exists():
        raise Problem("These files are no longer on the server. Upload them again.")
    names = orjson.loads((folder / "names.json").read_bytes())
    if len(readings) <= 1:
        readings = list(readings or [{}]) * len(names)
    if len(readings) != len(names):
        raise Problem("Give one reading for each of the {count} files.", count=len(names))
    return [
        {"path": str(folder / str(number)), "name": name, "reading": reading}
        for number, (name, reading) in enumerate(zip(names, readings, strict=True))
    ]
