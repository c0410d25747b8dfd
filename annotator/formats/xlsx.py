"""Excel workbooks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import Any, cast

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from annotator.formats import flat, sheets
from annotator.formats.columns import is_ours
from annotator.formats.names import Number, meaning, quoted
from annotator.formats.source import Numbered, Source
from annotator.formats.tables import HEADER_WITHIN, Row, Table, header_among, records_of, table_of
from mlcore.problem import Problem
from mlcore.records import Record

SHEET_ROWS = 1_048_576
CELL_UNITS = 32_767  # of UTF-16, and escapes count in full
LONGEST_HEADING = 1000
# What XML forbids or alters, and whatever would be taken for an escape.
UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
WIDTHS = {"text": 80, "id": 18, "annotator": 14, "time": 22, "note": 30}


def read(source: Source) -> Numbered:
    return records_of(table(source, sheets.of(source)))


def table(source: Source, workbook: Sequence[sheets.Sheet]) -> Table:
    """The visible sheets that head a column of texts, which must be headed alike, or else the first that has cells."""
    chosen = [sheet for sheet in workbook if source.reading.sheet in ("", sheet.title)]
    if workbook and not chosen:
        raise Problem(
            "{file} has no sheet “{value}”. Its sheets are: {known}.",
            file=source.name,
            value=source.reading.sheet,
            known=", ".join(sheet.title for sheet in workbook),
        )
    filled = [sheet for sheet in chosen if sheet.rows]
    shown = [sheet for sheet in filled if sheet.visible] or filled
    if not shown:
        raise Problem("{file} has no text in it.", file=source.name)
    parts = [(sheet, line) for sheet in shown if (line := _header_line(sheet))]
    parts = parts or [(shown[0], min(shown[0].rows))]
    if source.reading.header is not None:
        parts = [(sheet, source.reading.header) for sheet, _ in parts[: None if source.reading.header else 1]]
    rows: list[Row] = []
    for sheet, line in parts:
        own = [row for row in sheet.rows.items() if row[0] >= line]
        if rows and own and own[0][1] != rows[0][1]:
            raise Problem(
                "{file}: the sheets “{first}” and “{second}” both hold texts, under different headings. "
                "Choose one on the import page or with --sheet.",
                file=source.name,
                first=parts[0][0].title,
                second=sheet.title,
            )
        if len(parts) > 1:  # a message must then name the sheet as well
            own[1:] = [(cast(int, f"{number} ({sheet.title})"), cells) for number, cells in own[1:]]
        rows += own
    if rows and is_ours(rows[0][1]):
        for _, cells in rows[1:]:
            _join_overflow(rows[0][1], cells)
    found = table_of(source, parts[0][1], rows)
    found.sheets = [sheet.title for sheet, _ in parts]
    found.check = partial(_check, found)
    return found


def _header_line(sheet: sheets.Sheet) -> int | None:
    """Where headings are merged down over two rows, the lower one has the labels."""
    top = islice(sheet.rows.items(), HEADER_WITHIN)
    line = header_among([(line, cells) for line, cells in top if "text" in map(meaning, cells)])
    while line and any(isinstance(c, sheets.Below) and meaning(c) == "text" for c in sheet.rows.get(line + 1, ())):
        line += 1
    return line


def _check(table: Table, cells: list[str]) -> None:
    for heading, role, cell in zip(table.header, table.roles, cells, strict=True):
        if isinstance(cell, sheets.Formula) and role != "skip":
            raise Problem(
                "The formula {value} has never been calculated. Open the file in a spreadsheet and save it.",
                value=quoted(cell),
            )
        if (isinstance(cell, sheets.Below) and role == "text") or (isinstance(cell, sheets.Beside) and role == "flag"):
            raise Problem(
                "The cell under “{key}” is merged with its neighbour. Unmerge them, and give each text one row.",
                key=str(heading),
            )


def write(records: Iterable[Record], layout: flat.Layout) -> Iterator[bytes]:
    """Rows wait on disk, and those that one sheet cannot hold go on in the next."""
    workbook, rows = Workbook(write_only=True), flat.rows(records, layout)
    header = next(rows)
    for heading in header:
        if len(heading) > LONGEST_HEADING:
            raise Problem("“{value}” is too long for a heading in Excel. Export as CSV.", value=quoted(heading))
    sheet = _new_sheet(workbook, header)
    for number, row in enumerate(rows):
        if number and not number % (SHEET_ROWS - 1):
            sheet = _new_sheet(workbook, header)
        sheet.append([_cell(sheet, cell) for cell in _with_overflow(header, row)])
    with TemporaryFile() as file:
        workbook.save(file)
        file.seek(0)
        yield from iter(partial(file.read, 2**18), b"")


def _new_sheet(workbook: Workbook, header: Sequence[str]) -> Any:
    sheet = workbook.create_sheet(f"Klauza {len(workbook.sheetnames) + 1}")
    sheet.freeze_panes = "A2"
    cells = [_text(sheet, _escaped(heading)) for heading in header]
    for number, (heading, cell) in enumerate(zip(header, cells, strict=True), 1):
        sheet.column_dimensions[get_column_letter(number)].width = WIDTHS.get(heading, min(len(heading) + 4, 30))
        cell.font = Font(bold=True)
    sheet.append(cells)
    return sheet


def _cell(sheet: Any, cell: str) -> Any:
    if isinstance(cell, Number):
        return int(cell) if cell.isdigit() else float(cell)
    return _text(sheet, _escaped(cell)) if cell[:1] in tuple("=+-@#0123456789") else _escaped(cell) or None


def _text(sheet: Any, text: str) -> Any:
    """Neither a formula nor a number, even once it has been edited."""
    cell = WriteOnlyCell(sheet, text)
    cell.data_type, cell.number_format = "s", "@"
    return cell


def _escaped(text: str) -> str:
    return UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _with_overflow(header: Sequence[str], row: list[str]) -> Iterable[str]:
    """What a cell cannot hold goes on past the last column, in cells that open with its heading."""
    overflow = []
    for column, cell in enumerate(row):
        if len(cell) > CELL_UNITS // len("_x0000_"):
            row[column] = _fitting(cell[:CELL_UNITS])
            position, mark = len(row[column]), _mark(header[column])
            while position < len(cell):
                overflow.append(_fitting(mark + cell[position : position + CELL_UNITS]))
                position += len(overflow[-1]) - len(mark)
    return chain(row, overflow)


def _fitting(text: str) -> str:
    while (units := len(_escaped(text).encode("utf-16-le")) // 2) > CELL_UNITS:
        text = text[: len(text) * CELL_UNITS // units]
    return text


def _join_overflow(header: Sequence[str], cells: list[str]) -> None:
    parts = cells[len(header) :]
    for column, heading in enumerate(header[: len(cells)] if parts else ()):
        if rest := [part.removeprefix(_mark(heading)) for part in parts if part.startswith(_mark(heading))]:
            cells[column] += "".join(rest)
            cells[len(header) :] = parts = [part for part in parts if not part.startswith(_mark(heading))]


def _mark(heading: str) -> str:
    return f"[{heading}…]"
