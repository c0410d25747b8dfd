"""A table's rows into records, whichever kind of file they came from."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest

from annotator.formats import flat
from annotator.formats.columns import FLAGS, PLACE, SINGLE, check_roles, flag_code, guessed_roles, is_ours
from annotator.formats.names import DECIMAL_COMMA, code_of, folded, quoted, refuse_date
from annotator.formats.source import MAX_TEXT_LENGTH, Numbered, Source, too_long
from mlcore.corpus import Unit
from mlcore.problem import Problem
from mlcore.records import Record, clause_entries

NONE_APPLIES = {"[]", "-", "–", "—"}
TOTALS = {"total", "итого", "всего", "сумма"}
BETWEEN_LABELS = re.compile(r"[;|\n]")
BETWEEN_CODES = re.compile(r"(?<=\d)\s+(?=\d+[.,]\d)|,")
PIECES = re.compile(r"(\d{1,9})\.\.(\d{1,9})")


@dataclass
class Table:
    source: Source
    header_line: int  # 0 if there is no header
    header: list[str]
    rows: list[tuple[int, list[str]]]  # by line; none is empty, and each is as wide as the header

    @property
    def roles(self) -> list[str]:
        guessed = guessed_roles(self.header, [cells for _, cells in self.rows], self.source.labels)
        return [chosen or guess for chosen, guess in zip_longest(self.source.reading.roles, guessed)]


def table_of(source: Source, header_line: int, rows: Iterable[tuple[int, list[str]]]) -> Table:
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
        for line, cells in table.rows:
            record, marks = reader.read(cells)
            if line == table.rows[-1][0] and not reader.exact and folded(record["text"]).strip(":") in TOTALS:
                raise Problem("“{value}” looks like a row of totals. Remove it.", value=record["text"])
            if "document" not in reader.column:
                yield line, record | marks
                continue
            name, start, end, parts = (cells[reader.column[role]].strip() for role in PLACE)
            pieces, words = _placed(record.pop("text"), parts or f"{start}..{end}")
            split = {"split": record.pop("split")} if "split" in record else {}
            documents.setdefault(name, (line, record, []))[2].append((pieces, words, split | marks))
    except Problem as problem:
        raise source.at(line, problem) from None
    for line, record, units in documents.values():
        yield line, record | _document(units)


class RowReader:
    def __init__(self, header: Sequence[str], roles: Sequence[str], labels: Mapping[str, str]) -> None:
        self.exact = is_ours(header)
        self.labels = labels
        self.spelt: dict[str, str] = {}  # new labels as first written, so that «Да» and «да» are one
        self.column = {role: n for n, role in enumerate(roles) if role in SINGLE}
        self.fields = [(n, role) for role, n in self.column.items() if role in ("id", "text", "split")]
        self.lists = [n for n, role in enumerate(roles) if role == "labels"]
        self.flags = [(n, flag_code(header[n], labels)) for n, role in enumerate(roles) if role == "flag"]
        self.meta: list[tuple[int, str]] = []
        for n, role in enumerate(roles):
            if role in ("meta", "group", "title"):
                heading = header[n] if self.exact else header[n].strip() or str(n + 1)
                key = heading.removeprefix(flat.META) if role == "meta" else role
                self.meta.append((n, f"{key} {n + 1}" if any(key == other for _, other in self.meta) else key))
        self.marking = [*self.lists, *(n for n, _ in self.flags)]
        self.marks = cache(self._marks)

    def read(self, cells: list[str]) -> tuple[Record, Record]:
        """The row's document, and what it says about labels."""
        if not self.exact:
            cells = [cell.strip().replace("\r\n", "\n") for cell in cells]
        record: Record = {role: cells[n] for n, role in self.fields if cells[n] or role == "text"}
        if meta := {key: cells[n] for n, key in self.meta if cells[n]}:
            record["meta"] = meta
        by_model = cells[self.column[flat.MODEL_LABELLED]] if flat.MODEL_LABELLED in self.column else ""
        return record, self.marks(by_model, *[cells[n] for n in self.marking])

    def _marks(self, by_model: str, *cells: str) -> Record:
        named = [cell for cell in cells[: len(self.lists)] if cell.strip()]
        flags = [
            (code, _flag(cell, code)) for (_, code), cell in zip(self.flags, cells[len(self.lists) :], strict=True)
        ]
        if not named and all(flag in ("", flat.UNKNOWN) for _, flag in flags):
            return {}
        ayes, ties, unknown = ([code for code, flag in flags if flag == kind] for kind in ("1", flat.TIE, flat.UNKNOWN))
        labels = [code for cell in named for code in self._named(cell.strip())] + ayes
        answer = {"labels": labels, "unknown": unknown, "model_labelled": _flag(by_model, flat.MODEL_LABELLED) == "1"}
        # A tie is two answers that differ. Dealing the tied labels out keeps each fit for a one-label project.
        return {"answers": [answer | {"labels": labels + ties[n::2]} for n in (0, 1)]} if ties else answer

    def _named(self, cell: str) -> list[str]:
        if code := code_of(cell, self.labels):
            return [code]
        if cell in NONE_APPLIES:
            return []
        codes = []
        for part in BETWEEN_LABELS.split(cell[1:-1] if cell[0] + cell[-1] == "[]" else cell):
            part = part.strip()
            if DECIMAL_COMMA.fullmatch(part) and not self.labels:
                raise Problem(
                    "“{value}” may be one label or two. Write a code with a full stop, or put “; ” between labels.",
                    value=part,
                )
            for name in [part] if code_of(part, self.labels) else BETWEEN_CODES.split(part):
                if name := name.strip().strip("'\""):
                    codes.append(code_of(name, self.labels) or self._new(name))
        return codes

    def _new(self, name: str) -> str:
        refuse_date(name)
        return self.spelt.setdefault(folded(name), name)


def _flag(cell: str, heading: str) -> str:
    if folded(cell) not in FLAGS:
        raise Problem("The column “{key}” holds “{value}”. Write 1 or 0 there.", key=heading, value=quoted(cell))
    return FLAGS[folded(cell)]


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
