"""A table's rows into records, whichever kind of file they came from."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from annotator.formats import flat
from annotator.formats.cells import RowReader
from annotator.formats.columns import PLACE, check_roles, guessed_roles
from annotator.formats.names import folded, meaning, quoted
from annotator.formats.source import MAX_TEXT_LENGTH, Numbered, Source, too_long
from mlcore.corpus import Unit
from mlcore.problem import Problem
from mlcore.records import Record, clause_entries

HEADER_WITHIN = 30  # lines
TOTALS = {"total", "итого", "всего", "сумма"}
PIECES = re.compile(r"(\d{1,9})\.\.(\d{1,9})")

Row = tuple[int, list[str]]  # by line


@dataclass
class Table:
    source: Source
    header_line: int  # 0 if there is no header
    header: list[str]
    rows: list[Row]  # none is empty, and each is as wide as the header
    sheets: Sequence[str] = ()  # of a workbook, those that the rows came from
    check: Callable[[list[str]], None] | None = None  # refuses a row for what only its kind of file can hold

    @cached_property
    def roles(self) -> list[str]:
        guessed = guessed_roles(self.header, [cells for _, cells in self.rows], self.source.labels)
        return [chosen or guess for chosen, guess in zip_longest(self.source.reading.roles, guessed)]


def header_among(candidates: Sequence[Row]) -> int | None:
    """Of the lines that head a column of texts the first, unless it is a title such as «Тексты» above a full header."""
    if not candidates:
        return None
    line, cells = candidates[0]
    fuller = (number for number, cells in candidates if sum(bool(meaning(cell.strip('" '))) for cell in cells) > 1)
    return next(fuller, line) if sum(bool(cell.strip()) for cell in cells) == 1 else line


def table_of(source: Source, header_line: int, rows: Iterable[Row]) -> Table:
    """`rows` begin with the header, if there is one."""
    filled = [(line, cells) for line, cells in rows if any(map(str.strip, cells))]
    if not filled:
        raise Problem("{file} has no text in it.", file=source.name)
    if header_line:
        header_line, header = filled.pop(0)
    else:
        header = [str(number + 1) for number in range(max(len(cells) for _, cells in filled))]
    width = len(header)
    for line, cells in filled:
        if len(cells) != width:
            if extra := next(filter(str.strip, cells[width:]), None):
                problem = Problem(
                    "“{value}” lies beyond the last heading. Put a text that contains the delimiter in double quotes, "
                    "or add a heading.",
                    value=quoted(extra),
                )
                raise source.at(line, problem)
            cells[:] = cells[:width] + [""] * (width - len(cells))
    return Table(source, header_line, header, [row for row in filled if row[1] != header])


def records_of(table: Table) -> Numbered:
    source, line, roles = table.source, table.header_line or 1, table.roles
    documents: dict[str, tuple[int, Record, list[tuple[Unit, list[str], Record]]]] = {}
    try:
        check_roles(table.header, roles)
        reader = RowReader(table.header, roles, source.labels)
        source.declared, source.header_line = [code for _, code in reader.flags], line
        source.meta_columns = [
            name for name, role in zip(table.header, roles, strict=True) if role == "meta" and flat.META not in name
        ]
        answered: list[tuple[int, Record, Record]] = []
        units: dict[tuple[str | int, ...], tuple[Record, Record]] = {}
        for line, cells in table.rows:
            if table.check:
                table.check(cells)
            if line == table.rows[-1][0] and not reader.exact:
                name = cells[reader.column["text"]].strip() or next(filter(str.strip, cells))
                if folded(name).strip(":") in TOTALS:
                    raise Problem("“{value}” looks like a row of totals. Remove it.", value=name)
            record, marks = reader.read(cells)
            if "annotator" in reader.column:
                if (unit := reader.unit(cells)) in units:
                    _add_answers(*units[unit], record, marks)
                    continue
                units[unit] = record, marks
            if "document" in reader.column:
                name, start, end, parts = (cells[reader.column[role]].strip() for role in PLACE)
                pieces, words = _placed(record.pop("text"), parts or f"{start}..{end}")
                if "split" in record:
                    marks["split"] = record.pop("split")
                documents.setdefault(name, (line, record, []))[2].append((pieces, words, marks))
            elif "annotator" in reader.column:
                answered.append((line, record, marks))
            else:
                yield line, record | marks
    except Problem as problem:
        raise source.at(line, problem) from None
    for line, record, marks in answered:
        yield line, record | marks
    for line, record, clauses in documents.values():
        yield line, record | _document(clauses)


def _add_answers(first: Record, unit: Record, record: Record, marks: Record) -> None:
    unit["answers"] = unit.get("answers", []) + marks.get("answers", [])
    first["meta"] = record.get("meta", {}) | first.get("meta", {})


def _placed(text: str, offsets: str) -> tuple[Unit, list[str]]:
    """A clause's pieces, and the words of each."""
    found = [PIECES.fullmatch(part) for part in offsets.split()]
    pieces = tuple((int(piece[1]), int(piece[2])) for piece in found if piece)
    if len(pieces) < len(found) or sum(end - start + 1 for start, end in pieces) - 1 != len(text):
        raise Problem(
            "The offsets {offsets} do not fit a text of {length} characters. "
            "If the texts were edited, remove the columns document, start, end and pieces.",
            offsets=quoted(offsets),
            length=len(text),
        )
    if max(end for _, end in pieces) > MAX_TEXT_LENGTH:
        raise too_long()
    words, position = [], 0
    for start, end in pieces:
        words.append(text[position : position + end - start])
        position += end - start + 1
    return pieces, words


def _document(units: list[tuple[Unit, list[str], Record]]) -> Record:
    """A table lacks what lay between the clauses, so spaces take its place."""
    parts, length = [], 0
    for (start, end), part in sorted(pair for pieces, words, _ in units for pair in zip(pieces, words, strict=True)):
        parts += [" " * (start - length), part]
        length = end
    return {"text": "".join(parts), "clauses": clause_entries((pieces, entry) for pieces, _, entry in units)}
