"""Writing a project to an archive, while people go on labelling."""

from collections.abc import Iterable
from importlib.metadata import version as installed
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import orjson
from django.db.models import QuerySet
from django.utils import timezone

from annotator.archive import layout, parses
from annotator.batches import batches
from annotator.models import Answer, Assignment, Batch, Document, Label, ModelVersion, Project, StoredParse, Turn, Unit
from annotator.replacing import replacing
from annotator.trash.documents import deletions
from mlcore.model import Progress, silent
from mlcore.problem import Problem


def write(project: Project, path: Path, progress: Progress = silent) -> dict[str, int]:
    """The file appears whole or not at all. Gives the number of rows in each table."""
    try:
        with replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
            counts = _fill(archive, project, progress)
    except OSError as error:
        raise Problem("{file} cannot be written: {reason}.", file=path.name, reason=error.strerror) from None
    return counts


def _fill(archive: ZipFile, project: Project, progress: Progress) -> dict[str, int]:
    """One statement reads each table. A row is read before the rows that it refers to, which only ever grow."""
    before = _membership(project)
    published = {"project": project, "unit__batch__published": True}
    of_documents = {"document__project": project, "document__batch__published": True}
    tables: list[tuple[layout.Table, QuerySet[Any], int]] = [
        (layout.TURNS, Turn.objects.filter(**published).exclude(state=Turn.State.HELD), 2000),
        (layout.ANSWERS, Answer.objects.filter(**published), 2000),
        (layout.ASSIGNMENTS, Assignment.objects.filter(**of_documents), 2000),
        (layout.PARSES, StoredParse.objects.filter(**of_documents, analyser=StoredParse.GIVEN), 20),
        (layout.UNITS, Unit.objects.of(project), 2000),
        (layout.DOCUMENTS, Document.objects.of(project), 20),
        (layout.BATCHES, Batch.objects.filter(project=project, published=True), 2000),
    ]
    counts = {}
    for done, (table, query, at_once) in enumerate(tables):
        progress(done / (len(tables) + 1))
        counts[table.file] = _write_rows(archive, table, _rows(table, query, at_once), at_once)
    progress(len(tables) / (len(tables) + 1))
    versions = ModelVersion.objects.filter(project=project)
    whole = {version.pk for version in versions.filter(pruned=False).only("token") if _copy_model(archive, version)}
    rows = (row | {"pruned": row["id"] not in whole} for row in _rows(layout.VERSIONS, versions, 20))
    counts[layout.VERSIONS.file] = _write_rows(archive, layout.VERSIONS, rows, 20)
    [about] = _rows(layout.PROJECT, Project.objects.filter(pk=project.pk), 1)
    labels = _rows(layout.LABELS, Label.objects.filter(project=project), 2000)
    counts[layout.LABELS.file] = _write_rows(archive, layout.LABELS, labels, 2000)
    if _membership(project) != before:
        raise Problem("A document was deleted or brought back during the archiving. Archive the project again.")
    manifest = {"format": layout.FORMAT, "klauza": installed("klauza"), "archived": timezone.now()}
    archive.writestr(layout.MANIFEST, orjson.dumps(manifest | {"project": about, "rows": counts}))
    return {file.removesuffix(".jsonl"): count for file, count in counts.items()}


def _membership(project: Project) -> list[int]:
    return list(deletions(project).order_by("pk").values_list("pk", flat=True))


def _rows(table: layout.Table, query: QuerySet[Any], at_once: int) -> Iterable[dict[str, Any]]:
    rows = query.order_by("pk").values(*table.linked, *table.plain).iterator(at_once)
    return parses.sentence_rows(rows) if table is layout.PARSES else rows


def _write_rows(archive: ZipFile, table: layout.Table, rows: Iterable[dict[str, Any]], at_once: int) -> int:
    count = 0
    with archive.open(table.file, "w", force_zip64=True) as file:
        for batch in batches(rows, at_once):
            file.write(b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in batch))
            count += len(batch)
    return count


def _copy_model(archive: ZipFile, version: ModelVersion) -> bool:
    """False if the loop has pruned the version meanwhile."""
    try:
        for file in sorted(version.folder.iterdir()):
            if not layout.RECOMPUTED.fullmatch(file.name):
                archive.write(file, f"models/{version.pk}/{file.name}")
    except FileNotFoundError:
        return False
    return ModelVersion.objects.filter(pk=version.pk, pruned=False).exists()
