"""Files that wait to be imported, and how Klauza would read them."""

import shutil
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
from django.conf import settings
from django.core.files import File

from annotator import formats
from annotator.fitting import Labels, spellings
from annotator.formats import delimited
from annotator.formats.source import MAX_FILE_BYTES, Reading, Source, too_large
from annotator.formats.tables import Table, records_of
from annotator.models import Project
from annotator.problems import shown
from mlcore.problem import Problem

KEPT_SECONDS = 24 * 3600
CHECKED_ROWS = 2000  # the import itself checks them all
SHOWN_ROWS = 6
SHOWN_CHARACTERS = 200


def receive(project: Project, files: Sequence[File]) -> str:
    """Keep the files for a day, or until they are imported. Gives the upload's name."""
    for file in files:
        if file.size > MAX_FILE_BYTES:
            raise too_large(str(file.name))
    for old in settings.UPLOADS_FOLDER.glob("*/names.json"):
        with suppress(FileNotFoundError):
            if old.stat().st_mtime < time.time() - KEPT_SECONDS:
                shutil.rmtree(old.parent)
    upload = f"{project.pk}-{uuid.uuid4().hex}"
    folder = settings.UPLOADS_FOLDER / upload
    folder.mkdir(parents=True)
    (folder / "names.json").write_bytes(orjson.dumps([file.name for file in files]))
    for number, file in enumerate(files):
        with (folder / str(number)).open("wb") as copy:
            copy.writelines(file.chunks())
    return upload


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


def previews(project: Project, files: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    labels = spellings(project.labels)
    return [_preview(project, Source(f["path"], f["name"], Reading(**f["reading"]), labels)) for f in files]


def _preview(project: Project, source: Source) -> dict[str, Any]:
    """As much as could be read, and the first problem."""
    seen: dict[str, Any] = {"name": source.name, "size": source.path.stat().st_size, "error": None}
    try:
        seen["format"] = formats.format_of(source)
        seen["encoding"] = source.encoding
        if seen["format"] == "csv":
            seen["header"], seen["delimiter"] = delimited.layout(source)
            table = delimited.table(source, seen["header"], seen["delimiter"], CHECKED_ROWS)
            seen |= _shown_table(table)
            numbered = formats.checked_records(source, records_of(table))
        else:
            numbered = formats.numbered(source)
        labels, texts = Labels(project), seen.setdefault("texts", [])
        for line, record in islice(numbered, CHECKED_ROWS):
            if len(texts) < SHOWN_ROWS // 2:
                texts.append(record["text"][:SHOWN_CHARACTERS])
            labels.fit(record, source.at, line, source.declared)
        labels.declare(source)
        seen["labels"] = sorted(set(labels.codes.values()))[:40]
    except Problem as problem:
        seen["error"] = shown(problem)
    return seen


def _shown_table(table: Table) -> dict[str, Any]:
    return {
        "header": table.header_line,
        "columns": [heading[:SHOWN_CHARACTERS] for heading in table.header],
        "roles": table.roles,
        "rows": [[cell[:SHOWN_CHARACTERS] for cell in cells] for _, cells in table.rows[:SHOWN_ROWS]],
    }
