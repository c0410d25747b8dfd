"""What doccano and Label Studio share: they label flat items, so a clause travels as an item that knows its place.

An item is a record of one unit. Its key `klauza`, a JSON string that both tools keep as metadata, holds what they have
no field for: the document's `number`, `id`, `split` and `meta`, and a clause's `pieces`, each as its start, its length
and the text that lay before it.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import orjson

from annotator.formats import delimited, json_array, json_lines
from annotator.formats.checking import MARKS, SPLITS, checked, wrong
from annotator.formats.names import folded, meaning, refuse_date, respelt
from annotator.formats.source import Numbered, Source
from annotator.formats.tables import Table
from mlcore.corpus import Unit
from mlcore.problem import Problem
from mlcore.records import Record, clause_entries, given_units

PLACE, CONTEXT = "klauza", "context"
OF_ANNOTATIONS = {"annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement", "id"}
KNOWN_HEADINGS = {name: name for name in (*OF_ANNOTATIONS, "text", "label")} | {"comments": "Comments"}
AROUND = 300  # characters of context on either side of a clause
# Metadata of these names would be taken for the tools' own fields, so it travels under PLACE.
RESERVED = {
    *(PLACE, CONTEXT, "id", "text", "data", "meta", "split", "cats", "entities", "relations", "Comments", "filename"),
    *("upload_name", "line_num", "example_uuid", "annotations", "predictions", "completions"),
    *("spans", "answers", "clauses", "scores", *OF_ANNOTATIONS),
}


def objects(source: Source, most: int | None = None) -> Numbered:
    """What JSON, JSON Lines or a table holds, as objects. Of a table, `most` rows are read."""
    if source.zipped:
        from annotator.formats import sheets, xlsx

        return _rows(xlsx.table(source, sheets.of(source, most)))
    opening = source.text[:100].lstrip()[:1]
    if opening in ("[", "{"):
        one_a_line = opening == "{" and source.suffix != ".json"
        return json_lines.read(source) if one_a_line else json_array.read(source)
    return _rows(delimited.table(source, *delimited.layout(source), most))


def _rows(table: Table) -> Numbered:
    """A spreadsheet may have turned a label's code into a number or a date."""
    header = [KNOWN_HEADINGS.get(folded(heading).replace(" ", "_"), heading.strip()) for heading in table.header]
    for line, cells in table.rows:
        row, labels = dict(zip(header, cells, strict=True)), table.source.labels
        try:
            if table.check:
                table.check(cells)
            if (label := row.get("label")) and label not in labels:
                refuse_date(label)
            if label:
                row["label"] = respelt(label, labels)
        except Problem as problem:
            raise table.source.at(line, problem) from None
        yield line, {heading: str(cell) for heading, cell in row.items()}


def of_records(records: Iterable[Record]) -> Iterator[tuple[Record, Record, Record]]:
    """For each unit: the fields that annotators see, its place, and its labels with spans counted in its own text."""
    for number, record in enumerate(records, 1):
        text, meta = record["text"], record.get("meta", {})
        shown = {key: value for key, value in meta.items() if _can_be_shown(key, value)}
        unshown = {key: value for key, value in meta.items() if key not in shown}
        place = {key: record[key] for key in ("id", "split") if key in record}
        once = {"meta": unshown} if unshown else {}
        if "clauses" not in record:
            whole = ((0, len(text)),)
            yield {"text": text, **shown}, place | once, _moved(record, whole, whole)
            continue
        edges = [(0, 0), *((clause["start"], clause["end"]) for clause in record["clauses"])]
        before = {start: text[end:start] for (_, end), (start, _) in pairwise(edges)}
        for pieces, entry in given_units(record):
            own = {"number": number, "pieces": [[start, end - start, before[start]] for start, end in pieces]}
            own |= {"split": entry["split"]} if "split" in entry else {}
            own |= {"after": text[edges[-1][1] :]} if pieces[-1] == edges[-1] else {}
            inside = _side_by_side(pieces)
            fields = {"text": " ".join(text[start:end] for start, end in pieces), CONTEXT: _context(text, pieces)}
            yield fields | shown, place | own | once, _moved(entry, pieces, inside)
            once = {}


def place_of(fields: Record, source: Source, line: int) -> Record:
    written = fields.get(PLACE)
    if not written:
        return {}
    place = json_lines.parsed(written, source, line) if isinstance(written, str) else written
    if not isinstance(place, dict) or not isinstance(place.get("meta", {}), dict):
        raise source.at(line, wrong(PLACE, place, Problem("an object")))
    return place


def item(name: Any, text: Any, fields: Record, place: Record) -> Record:
    """`fields` are those that are neither text nor labels."""
    found: Record = {"id": place.get("id", name if name != "" else None), "text": text, "split": place.get("split")}
    meta: Record = {}
    for key, value in fields.items():
        role = meaning(key)
        if value in (None, "") or key == PLACE or (key == CONTEXT and "pieces" in place):
            continue
        if role == "split" and isinstance(value, str) and folded(value) in SPLITS:
            found["split"] = value
        elif key == "meta" and isinstance(value, dict):
            meta |= value
        else:
            meta[role if role in ("group", "title") else key] = value
    return found | {"meta": meta | place.get("meta", {}), PLACE: place}


def records(source: Source, found: Numbered) -> Numbered:
    """The reverse of `of_records`: clauses go back into their documents, and any other item is a document."""
    documents: dict[str, tuple[int, list[tuple[Record, Record]]]] = {}
    for line, raw in found:
        place = raw.pop(PLACE)
        if "pieces" not in place:
            yield line, raw
            continue
        try:
            clause = checked(raw)
            _check_pieces(place, clause["text"])
        except Problem as problem:
            raise source.at(line, problem) from None
        documents.setdefault(repr((place.get("number"), place.get("id"))), (line, []))[1].append((place, clause))
    for line, clauses in documents.values():
        starts = [start for place, _ in clauses for start, _, _ in place["pieces"]]
        if len(set(starts)) < len(starts):
            raise source.at(line, Problem("A clause of this document comes twice. Remove the repeated items."))
        yield line, _document(clauses)


def packed(value: Record) -> str:
    return orjson.dumps(value, option=json_lines.TIMES_IN_UTC).decode()


def _can_be_shown(key: str, value: Any) -> bool:
    is_free = key not in RESERVED and (key in ("group", "title") or not meaning(key))
    return is_free and isinstance(value, str) and value != ""


def _check_pieces(place: Record, text: str) -> None:
    pieces = place["pieces"]
    if not (
        isinstance(pieces, list)
        and all(isinstance(piece, list) and list(map(type, piece)) == [int, int, str] for piece in pieces)
        and pieces == sorted(pieces)
        and all(length > 0 for _, length, _ in pieces)
        and sum(length + 1 for _, length, _ in pieces) - 1 == len(text)
        and isinstance(place.get("after", ""), str)
    ):
        raise Problem(
            "This clause no longer fits its place in the document. If its text was edited, remove its field “klauza”."
        )


def _document(clauses: list[tuple[Record, Record]]) -> Record:
    """A line break stands for clauses that are missing from the file."""
    insides = [_side_by_side([(0, length) for _, length, _ in place["pieces"]]) for place, _ in clauses]
    pieces = sorted(
        (start, before, n, clause["text"][first:last])
        for n, (place, clause) in enumerate(clauses)
        for (start, _, before), (first, last) in zip(place["pieces"], insides[n], strict=True)
    )
    units: list[list[tuple[int, int]]] = [[] for _ in clauses]
    parts, length, end = [], 0, 0
    for start, before, n, words in pieces:
        gap = before if start - len(before) == end else "\n" if length else ""
        parts += [gap, words]
        length, end = length + len(gap) + len(words), start + len(words)
        units[n].append((length - len(words), length))
    text = "".join(parts) + "".join(place.get("after", "") for place, _ in clauses)
    sides = {clause.get("split") for _, clause in clauses}
    entries = [
        (tuple(unit), ({"split": clause.get("split")} if len(sides) > 1 else {}) | _moved(clause, inside, tuple(unit)))
        for unit, inside, (_, clause) in zip(units, insides, clauses, strict=True)
    ]
    return {
        "id": clauses[0][1].get("id"),
        "text": text,
        "split": sides.pop() if len(sides) == 1 else "train",
        "meta": {key: value for _, clause in clauses for key, value in clause.get("meta", {}).items()},
        "clauses": clause_entries(entries),
    }


def _side_by_side(pieces: Iterable[tuple[int, int]]) -> Unit:
    """Where the pieces lie once they are joined by spaces."""
    starts = [0, *accumulate(end - start + 1 for start, end in pieces)]
    return tuple((start, following - 1) for start, following in pairwise(starts))


def _moved(entry: Record, old: Unit, new: Unit) -> Record:
    """The entry's labels, with each span's edges carried from the old pieces to the new."""
    moved = {key: value for key, value in entry.items() if key in MARKS}
    if "answers" in entry:
        moved["answers"] = [answer | _moved(answer, old, new) for answer in entry["answers"]]
    if "spans" in entry:
        moved["spans"] = [edges | {"label": s["label"]} for s in entry["spans"] if (edges := _edges(s, old, new))]
    return moved


def _edges(span: Record, old: Unit, new: Unit) -> Record:
    covered = [
        (max(span["start"], start) + shifted - start, min(span["end"], end) + shifted - start)
        for (start, end), (shifted, _) in zip(old, new, strict=True)
        if span["start"] < end and start < span["end"]
    ]
    return {"start": covered[0][0], "end": covered[-1][1]} if covered else {}


def _context(text: str, pieces: Unit) -> str:
    first, last = max(0, pieces[0][0] - AROUND), pieces[-1][1] + AROUND
    borders = [first, *(edge for piece in pieces for edge in piece), last]
    parts = [f"⟦{text[start:end]}⟧" if n % 2 else text[start:end] for n, (start, end) in enumerate(pairwise(borders))]
    return "…" * (first > 0) + "".join(parts) + "…" * (last < len(text))


def utf16_offset(text: str, offset: int) -> int:
    return offset + bisect_left(_doubled(text), offset)


def code_point_offset(text: str, offset: int) -> int | None:
    """None if the offset, in UTF-16 units, lies outside the text or inside a character."""
    found = bisect_left(range(len(text)), offset, key=lambda position: utf16_offset(text, position))
    return found if utf16_offset(text, found) == offset else None


@lru_cache(maxsize=1)
def _doubled(text: str) -> list[int]:
    """Where the characters lie that take two UTF-16 units."""
    return [found.start() for found in re.finditer("[\U00010000-\U0010ffff]", text)]
