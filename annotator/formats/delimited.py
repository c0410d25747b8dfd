"""CSV and TSV, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from annotator.formats import flat
from annotator.formats.names import HEADINGS, Number
from annotator.formats.source import MAX_FILE_BYTES, Numbered, Source
from annotator.formats.tables import HEADER_WITHIN, Table, header_among, records_of, table_of
from mlcore.problem import Problem
from mlcore.records import Record

DELIMITERS = [",", ";", "\t", "|"]
ONE_COLUMN = "none"
FENCE = "```"
TEXT_HEADING = rf"[^\S\t]{{0,9}}\"?\s{{0,9}}(?:{HEADINGS['text'].replace(', ', '|')})[^\S\t]{{0,9}}\"?[^\S\t]{{0,9}}"
# The heading of the texts' column, with the same delimiter or the line's edge on either side.
HEADER = re.compile(rf"([,;\t|]){TEXT_HEADING}(?:\1|$)|^{TEXT_HEADING}(?:([,;\t|])|$)", re.IGNORECASE)
DECLARED = re.compile(r'"?sep=([,;\t|])', re.IGNORECASE)
# A spreadsheet would run these as formulas. Counting apostrophes in makes the guard reversible.
FORMULA = re.compile(r"'*[=+\-@\t\r]")

csv.field_size_limit(MAX_FILE_BYTES)


def read(source: Source) -> Numbered:
    return records_of(table(source, *layout(source)))


def table(source: Source, header_line: int, delimiter: str, most_rows: int | None = None) -> Table:
    above = max(header_line - 1, 1 if DECLARED.match(source.text) else 0)
    return table_of(source, header_line, islice(_rows(source, above, delimiter), most_rows))


def layout(source: Source) -> tuple[int, str]:
    """The header's line and the delimiter. The first line that heads a column of texts shows both."""
    top, declared, reading = _top(source.text), DECLARED.match(source.text), source.reading
    headers = {number: found[1] or found[2] or ONE_COLUMN for number, found in _headers(top)}
    found = header_among([(number, top[number - 1].split(delimiter)) for number, delimiter in headers.items()])
    line = found or (2 if declared else 1) if reading.header is None else reading.header
    delimiter = reading.delimiter or (declared[1] if declared else headers.get(line))
    return line, delimiter or _delimiter("\n".join(top[max(line - 1, 0) :]))


def has_tabbed_header(text: str) -> bool:
    top = _top(text)
    return any("\t" in found[0] and "\t" in top[number - 1].strip() for number, found in _headers(top))


def _headers(top: list[str]) -> Iterator[tuple[int, re.Match[str]]]:
    return ((number, found) for number, line in enumerate(top, 1) if (found := HEADER.search(line)))


def _top(text: str) -> list[str]:
    return [line.rstrip("\r\n") for line in islice(io.StringIO(text[:200_000], newline=""), HEADER_WITHIN)]


def _delimiter(sample: str) -> str:
    import duckdb

    with TemporaryDirectory() as folder, duckdb.connect() as database:
        path = Path(folder, "sample.csv")
        path.write_text(sample.strip("\r\n") + "\n", encoding="utf-8")
        query = "SELECT Delimiter, len(Columns) FROM sniff_csv(?, ignore_errors = true, all_varchar = true)"
        try:
            [(delimiter, columns)] = database.execute(query, [str(path)]).fetchall()
        except duckdb.Error:
            return ONE_COLUMN
    return delimiter if columns > 1 and delimiter in DELIMITERS else ONE_COLUMN


def _rows(source: Source, above: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    text = source.text
    if any(line.startswith(FENCE) for line in _top(text)[:above]):  # copied from a chat or a Markdown page
        text = text.rstrip().removesuffix(f"\n{FENCE}")
    lines = islice(io.StringIO(text, newline=""), above, None)
    delimiter = "\0" if delimiter == ONE_COLUMN else delimiter  # no text has a NUL
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    line = above + 1
    try:
        for cells in reader:
            yield line, [cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell for cell in cells]
            line = above + reader.line_num + 1
    except csv.Error:
        problem = Problem(
            "A cell opens with a double quote but does not end with one. "
            "Put the whole cell in double quotes, and double those inside it."
        )
        raise source.at(line, problem) from None


def guarded(cell: str) -> str:
    """So that a spreadsheet takes it for text."""
    return "'" + cell if FORMULA.match(cell) else cell


def write(records: Iterable[Record], layout: flat.Layout, delimiter: str = ",") -> Iterator[bytes]:
    yield "\ufeff".encode()  # without it Excel garbles Cyrillic
    # The csv module would leave leading spaces and the other delimiter bare, which readers then trim or split at.
    needs_quotes = re.compile(r'[",;\t\r\n]').search

    russian = delimiter == ";"

    def written(cell: str) -> str:
        if russian and isinstance(cell, Number) and cell is not flat.TIE:
            return cell.replace(".", ",")  # or 2.5 seconds would become the second of May
        cell = guarded(cell)
        return '"' + cell.replace('"', '""') + '"' if cell[:1] == " " or needs_quotes(cell) else cell

    for row in flat.rows(records, layout, bare_numerals=not russian):
        yield (delimiter.join([cell if cell.isalnum() else written(cell) for cell in row]) + "\r\n").encode()


def write_with_semicolons(records: Iterable[Record], layout: flat.Layout) -> Iterator[bytes]:
    """What Excel expects where the comma is the decimal sign, as in Russian."""
    return write(records, layout, ";")
