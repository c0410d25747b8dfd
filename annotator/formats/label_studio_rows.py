"""Which of a Label Studio project's fields hold the text and the labels: the config that says so is not exported."""

import re
from typing import Any

from annotator.formats.items import OF_ANNOTATIONS, PLACE
from annotator.formats.json_lines import parsed
from annotator.formats.names import code_of, meaning, quoted
from annotator.formats.source import Source
from mlcore.problem import Problem
from mlcore.records import Record

USUAL_TAGS = {"label", "labels", "sentiment", "choice", "choices", "topic", "intent"}  # as in Label Studio's templates
NOTES = {"note", "notes", "comment", "comments", "комментарий", "примечание"}
RESULT_IN_CELL = re.compile(r'\s*(?:\[\s*)?\{\s*"(?:choices|taxonomy|start|end|labels|text|rating|number)"\s*:')
SECONDS = re.compile(r"\d{1,9}(?:[.,]\d+)?")


def is_row(raw: Record) -> bool:
    return {"annotation_id", "annotator", "lead_time"} <= raw.keys()


def text_key(source: Source, fields: list[Record]) -> str:
    """The field that is named as a text, or else the only one with several words."""
    keys = list(dict.fromkeys(key for data in fields[:1000] for key, value in data.items() if isinstance(value, str)))
    named = [key for key in keys if meaning(key) == "text" or key == "$undefined$"]
    wordy = [key for key in keys if any(" " in str(data.get(key, "")).strip() for data in fields[:1000])]
    for found in ({"text"} & set(keys), named, wordy, keys):
        if len(found) == 1:
            return next(iter(found))
    raise Problem(
        "{file}: it is not clear which field holds the texts: {found}. Rename that one to “text”.",
        file=source.name,
        found=", ".join(map(quoted, keys[:8])) or "—",
    )


def tasks_of(source: Source, rows: list[tuple[int, Record]]) -> list[tuple[int, Record]]:
    """Rows, one an annotation, as the tasks of a full export."""
    grouped: dict[str, list[tuple[int, Record]]] = {}
    for line, row in rows:
        for key, value in row.items():
            if isinstance(value, str) and meaning(key) != "text" and RESULT_IN_CELL.match(value):
                row[key] = parsed(value, source, line)
        grouped.setdefault(repr(row["id"]) if row.get("id") not in (None, "") else f"line {line}", []).append(
            (line, row)
        )
    tags = _tags(source, [[row for _, row in own] for own in grouped.values()])
    tasks = []
    for (line, first), *others in grouped.values():
        data = {key: value for key, value in first.items() if key not in OF_ANNOTATIONS and key not in tags}
        annotations = [_annotation(row, tags) for _, row in [(line, first), *others] if _is_annotated(row)]
        tasks.append((line, {"id": first.get("id"), "data": data, "annotations": annotations}))
    return tasks


def _tags(source: Source, tasks: list[list[Record]]) -> list[str]:
    """The columns of results. A single choice is a bare string, which looks like any of the task's own fields."""
    rows = [row for own in tasks for row in own if _is_annotated(row)]
    keys = list(dict.fromkeys(key for row in rows for key in row if key not in OF_ANNOTATIONS))
    tags = [
        key
        for key in keys
        if key in USUAL_TAGS
        or any(_is_result(row.get(key)) for row in rows)
        or any(row.get(key) != own[0].get(key) for own in tasks for row in own)
    ]
    if not rows or set(tags) - NOTES:
        return tags
    text = text_key(source, [{key: row.get(key) for key in keys if key not in tags} for row in rows])
    others = [key for key in keys if key not in (text, PLACE, *tags)]
    order = list(rows[0])
    last = order[max(order.index("annotator") - 1, 0)] if "annotator" in order else ""  # JSON-MIN puts results there
    known = [key for key in others if all(code_of(str(row[key]), source.labels) for row in rows if row.get(key))]
    named = [key for key in others if meaning(key) == "labels"]
    for found in ([last] if last in others and order != sorted(order) else [], known, named, others):
        if len(found) == 1:
            return tags + found
    raise Problem(
        "{file}: it is not clear which column holds the labels: {found}. "
        "Rename that one to “label”, or export from Label Studio as JSON.",
        file=source.name,
        found=", ".join(map(quoted, others[:8])) or "—",
    )


def _is_annotated(row: Record) -> bool:
    return row.get("annotation_id") not in (None, "")


def _is_result(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and any(
        str(key).endswith(("choices", "taxonomy", "labels", "rating")) for key in first
    )


def _annotation(row: Record, tags: list[str]) -> Record:
    results = [
        _result(key, value)
        for key in tags
        for value in (row[key] if isinstance(row.get(key), list) else [row.get(key)])
        if value not in (None, "")
    ]
    seconds = str(row.get("lead_time"))
    return {
        "completed_by": row.get("annotator"),
        "created_at": row.get("created_at"),
        "lead_time": float(seconds.replace(",", ".")) if SECONDS.fullmatch(seconds) else None,
        "result": results,
    }


def _result(key: str, value: Any) -> Record:
    if not isinstance(value, dict):
        value = {"text" if key in NOTES else "choices": [value]}
    kinds = [name for name in value if name not in ("start", "end", "text") and "ffset" not in name]
    return {"type": kinds[0] if kinds else "textarea", "value": value}
