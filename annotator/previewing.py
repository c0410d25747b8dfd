"""How Klauza would read uploaded files, before anything is stored."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from annotator import formats
from annotator.fitting import Labels, spellings
from annotator.formats import delimited
from annotator.formats.source import Reading, Source
from annotator.formats.tables import Table, records_of
from annotator.models import Project
from annotator.problems import shown
from mlcore.problem import Problem

CHECKED_ROWS = 2000  # the import itself checks them all
SHOWN_MEMBERS = 10
SHOWN_NAMES = 40
SHOWN_ROWS = 6
SHOWN_CHARACTERS = 200
OPENING_CHARACTERS = 1000
PACKED = ("docx", "pdf", "xlsx")  # formats that have no encoding to choose


def previews(project: Project, files: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    labels = spellings(project.labels)
    sources = (Source(file["path"], file["name"], Reading(**file["reading"]), labels) for file in files)
    return [{"size": source.path.stat().st_size} | _upload(project, source) for source in sources]


def _upload(project: Project, source: Source) -> dict[str, Any]:
    """An archive shows its first members, and names the files that it passes over."""
    if source.suffix != ".zip":
        return _preview(project, source)
    seen: dict[str, Any] = {"name": source.name, "error": None, "members": []}
    try:
        members = list(formats.sources(source))
    except Problem as problem:
        return seen | {"error": shown(problem)}
    for member in members[:SHOWN_MEMBERS]:
        seen["members"].append(_preview(project, member))
        member.forget()
    seen["error"] = next((member["error"] for member in seen["members"] if member["error"]), None)
    return seen | {"member_count": len(members), "passed_over": source.passed_over[:SHOWN_NAMES]}


def _preview(project: Project, source: Source) -> dict[str, Any]:
    """As much as could be read, and the first problem."""
    seen: dict[str, Any] = {"name": source.name, "error": None}
    try:
        seen["format"] = formats.format_of(source)
        if seen["format"] not in PACKED and not source.zipped:
            seen["encoding"] = source.encoding
        if table := _table(source, seen):
            seen |= _shown_table(table)
        numbered = formats.checked_records(source, records_of(table)) if table else formats.numbered(source)
        labels, texts = Labels(project), seen.setdefault("texts", [])
        for number, (line, record) in enumerate(islice(numbered, CHECKED_ROWS)):
            if number < SHOWN_ROWS // 2:
                texts.append(record["text"][:SHOWN_CHARACTERS])
            seen["opening"] = None if number else record["text"][:OPENING_CHARACTERS]
            labels.fit(record, source.at, line, source.declared)
        labels.declare(source)
        seen["labels"] = sorted(set(labels.codes.values()))[:SHOWN_NAMES]
        seen["passed_over"] = source.passed_over[:SHOWN_NAMES]
    except Problem as problem:
        seen["error"] = shown(problem)
    return seen


def _table(source: Source, seen: dict[str, Any]) -> Table | None:
    if seen["format"] == "xlsx":
        from annotator.formats import sheets, xlsx

        workbook = sheets.of(source, CHECKED_ROWS)
        seen["all_sheets"] = [sheet.title for sheet in workbook]
        return xlsx.table(source, workbook)
    if seen["format"] == "csv":
        seen["header"], seen["delimiter"] = delimited.layout(source)
        return delimited.table(source, seen["header"], seen["delimiter"], CHECKED_ROWS)
    return None


def _shown_table(table: Table) -> dict[str, Any]:
    return {
        "header": table.header_line,
        "sheets": table.sheets,
        "columns": [heading[:SHOWN_CHARACTERS] for heading in table.header],
        "roles": table.roles,
        "rows": [[cell[:SHOWN_CHARACTERS] for cell in cells] for _, cells in table.rows[:SHOWN_ROWS]],
    }
