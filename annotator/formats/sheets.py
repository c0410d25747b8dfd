"""The cells of a workbook's sheets, as text."""

import re
import warnings
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, time
from io import BytesIO
from itertools import islice
from typing import Any
from zipfile import BadZipFile

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from annotator.formats import zipped
from annotator.formats.names import Number
from annotator.formats.source import Source, has_nul
from mlcore.problem import Problem

MAX_CELLS = 100_000_000  # empty ones between the others count
MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})["']\s*/?>""")
PADDED = re.compile(r"0{2,}")  # the number format that shows 7 as 007
# All that openpyxl and its XML parsers let through from a broken file.
BROKEN = (BadZipFile, zlib.error, EOFError, OSError, LookupError, ValueError, TypeError, AttributeError, SyntaxError)


class Formula(str):
    """One whose result the file lacks."""


class Below(str):
    """A copy of the cell above, with which it is merged."""


class Beside(str):
    """An empty cell that is merged with a filled one on its left."""


@dataclass
class Sheet:
    title: str
    visible: bool
    rows: dict[int, list[str]] = field(default_factory=dict)  # by number; none is empty


class Reader(ExcelReader):
    def read_strings(self) -> None:
        """openpyxl drops the guard from `_x005F_x000D_`, after which those seven letters look like an escape."""
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName[1:]) as xml:
                for _, node in iterparse(xml):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append(Text.from_tree(node).content)
                        node.clear()


class Parser(WorkSheetParser):
    """openpyxl's streaming interface trusts the stored size, and gives either formulas or their values."""

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        if cell["value"] is None and element.get("t") != "str" and (formula := element.find(FORMULA_TAG)) is not None:
            cell["value"] = Formula(f"={formula.text or '…'}")
        return cell


def of(source: Source, most_rows: int | None = None) -> list[Sheet]:
    if source.data.startswith(zipped.COMPOUND_FILE):
        raise Problem(
            "{file} has a password, or is an old Excel file. Save it as .xlsx with no password.", file=source.name
        )
    zipped.opened(source)
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which we do not read
            reader = Reader(BytesIO(source.data), read_only=True, keep_links=False)
            reader.read()
            return list(_sheets(source, reader.wb, most_rows))
    except Problem:
        raise
    except (*BROKEN, RuntimeError, OverflowError):
        raise zipped.damaged(source.name) from None


def _sheets(source: Source, workbook: Any, most_rows: int | None) -> Iterator[Sheet]:
    room = MAX_CELLS
    for stored in workbook.worksheets:
        sheet, width = Sheet(stored.title, stored.sheet_state == "visible"), 0
        dates = (workbook.epoch, workbook._date_formats, workbook._timedelta_formats)
        with stored._get_source() as xml:
            parser = Parser(xml, stored._shared_strings, True, *dates)
            filled = ((line, own) for line, cells in parser.parse() if (own := _filled(source, stored, cells)))
            for line, texts in islice(filled, most_rows):
                width = max(width, *texts)
                if width * (len(sheet.rows) + 1) > room:
                    raise Problem("{file} has more than {limit} cells. Divide it.", file=source.name, limit=MAX_CELLS)
                sheet.rows[line] = [texts.get(column, "") for column in range(1, max(texts) + 1)]
        room -= width * len(sheet.rows)
        lines = sorted(sheet.rows)
        for bounds in _merges(stored):
            _spread(sheet, lines, width, *bounds)
        yield sheet


def _merges(stored: Any) -> list[tuple[int, ...]]:
    """They are listed after the last row, which a preview does not parse."""
    found, tail = set(), b""
    with stored._get_source() as xml:
        while block := xml.read(2**20):
            found.update(MERGE.findall(tail + block))
            tail = block[-100:]
    return sorted(range_boundaries(cells.decode()) for cells in found)


def _filled(source: Source, stored: Any, cells: list[dict[str, Any]]) -> dict[int, str]:
    texts = {}
    for cell in cells:
        if cell["value"] not in (None, ""):
            try:
                texts[cell["column"]] = _text(cell["value"], stored, cell)
            except Problem as problem:
                raise source.at(cell["row"], problem) from None
    return texts if any(map(str.strip, texts.values())) else {}


def _text(value: Any, stored: Any, cell: dict[str, Any]) -> str:
    if isinstance(value, str):
        return _unescaped(value) if "_x" in value and not isinstance(value, Formula) else value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        text = f"{value:.15g}" if isinstance(value, float) else str(value)  # Excel keeps 15 digits
        shown = ReadOnlyCell(stored, **cell).number_format if cell["style_id"] else ""
        return text.zfill(len(shown)) if PADDED.fullmatch(shown) else Number(text)
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)


def _unescaped(text: str) -> str:
    """Each half of an emoji may have an escape of its own."""
    try:
        text = unescape(text).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise Problem("There is half of a character (a lone surrogate) here. Remove it.") from None
    if "\0" in text:
        raise has_nul()
    return text


def _spread(sheet: Sheet, lines: list[int], width: int, left: int, top: int, right: int, bottom: int) -> None:
    """A merged cell speaks for the rows beside it that have cells of their own."""
    first = sheet.rows.get(top, [])
    if left > len(first) or not (value := first[left - 1]):
        return
    for line in lines[bisect_left(lines, top) : bisect_right(lines, bottom)]:
        cells = sheet.rows[line]
        cells += [""] * (min(right, width) - len(cells))
        for column in range(left, min(right, width)):
            cells[column] = Beside()
        if line > top:
            cells[left - 1] = value if isinstance(value, Number | Formula) else Below(value)
