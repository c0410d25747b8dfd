"""Files in and out. Plain Python: a format is one module that turns a file into records, or records into bytes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath
from pkgutil import resolve_name
from typing import NamedTuple

from annotator.formats import delimited, doccano, items, label_studio, zipped
from annotator.formats.checking import checked
from annotator.formats.flat import Layout
from annotator.formats.source import MAX_RECORDS, SUFFIXES, Numbered, Reading, Source
from mlcore.problem import Problem
from mlcore.records import Record


class Writer(NamedTuple):
    function: str
    suffix: str
    media_type: str
    flat: bool = False  # a row a unit, rather than a record a document

    def write(self, records: Iterable[Record], layout: Layout) -> Iterator[bytes]:
        return resolve_name(f"{__name__}.{self.function}")(records, layout)


# Functions are named, not imported, so that a format's library is loaded only when the format is used.
READERS = {
    "text": "plain:read",
    "lines": "plain:read_lines",
    "markdown": "markdown:read",
    "docx": "docx:read",
    "pdf": "pdf:read",
    "csv": "delimited:read",
    "xlsx": "xlsx:read",
    "jsonl": "json_lines:read",
    "json": "json_array:read",
    "doccano": "doccano:read",
    "label-studio": "label_studio:read",
    "conllu": "conllu:read",
}
WRITERS = {
    "jsonl": Writer("json_lines:write", "jsonl", "application/jsonl"),
    "json": Writer("json_array:write", "json", "application/json"),
    "csv": Writer("delimited:write", "csv", "text/csv", flat=True),
    "csv-semicolon": Writer("delimited:write_with_semicolons", "csv", "text/csv", flat=True),
    "xlsx": Writer(
        "xlsx:write", "xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", flat=True
    ),
    "doccano": Writer("doccano:write", "doccano.jsonl", "application/jsonl"),
    "label-studio": Writer("label_studio:write", "label-studio.json", "application/json"),
    "label-studio-config": Writer("label_studio:write_config", "label-studio.xml", "application/xml", flat=True),
    "conllu": Writer("conllu_writing:write", "conllu", "text/plain"),
}
ACCEPTED = [*filter(None, SUFFIXES), ".zip"]  # by an upload field
TABLES = ("csv", "xlsx")
DATA = (*TABLES, "json", "jsonl")  # what other tools export, or their tables once saved again
TELLING = 200  # records
TOOLS_HEADING = re.compile("annotation.id|comments", re.IGNORECASE)
HEADINGS_WITHIN = 20_000  # characters
CONLLU_OPENING = re.compile(r"\s*(?:#.*\n)*1(?:-\d+)?(?:\t[^\t\n]+){5}\t(?:\d+|_)(?:\t[^\t\n]+){3}\n")
RECORD_OPENING = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]+"\s*:')


def read(
    path: str | Path, name: str | None = None, reading: Reading | None = None, labels: Mapping[str, str] | None = None
) -> Iterator[Record]:
    """The file's records, checked, each with an `id`. `name` stands for the path in messages and gives the format."""
    return (record for source in sources(Source(path, name, reading, labels)) for _, record in numbered(source))


def sources(*files: Source) -> Iterator[Source]:
    """What to read: a ZIP gives its members, and doccano's files, one for each annotator, become one source.

    Give all the files of an import at once.
    """
    exports: dict[PurePosixPath, list[Source]] = {}
    for source in (member for file in files for member in zipped.members(file)):
        if _is_doccano(source):
            exports.setdefault(PurePosixPath(source.name).parent, []).append(source)
        else:
            yield source
    for own in exports.values():
        yield doccano.Export(own) if len(own) > 1 else own[0]


def passed_over(read: Iterable[Source]) -> list[str]:
    """The archives' files and the PDFs' pages that gave no text."""
    return [name for source in dict.fromkeys(read) for name in source.passed_over]


def _is_doccano(source: Source) -> bool:
    """What is wrong with a file is said when it is read. Only a likely one is opened here."""
    if source.reading.format or SUFFIXES.get(source.suffix) not in DATA:
        return source.reading.format == "doccano"
    with suppress(Problem):
        return format_of(source) == "doccano"
    return False


def numbered(source: Source) -> Numbered:
    """The checked records beside the lines they start on."""
    return checked_records(source, resolve_name(f"{__name__}.{READERS[format_of(source)]}")(source))


def checked_records(source: Source, found: Numbered) -> Numbered:
    count, stem = 0, source.stem
    for count, (line, raw) in enumerate(found, 1):
        try:
            if count > MAX_RECORDS:
                raise Problem("A file can hold {limit} texts. Divide it.", limit=MAX_RECORDS)
            record = checked(raw)
        except Problem as problem:
            raise source.at(line, problem) from None
        if "id" not in record:
            record["id"] = f"{stem}-{count}"
        yield line, record
    if not count:
        raise Problem("{file} has no text in it.", file=source.name)


def format_of(source: Source) -> str:
    if source.reading.format:
        return source.reading.format
    found = _by_suffix(source)
    return (found in DATA and _tool(source, found)) or found


def _by_suffix(source: Source) -> str:
    suffix = source.suffix
    if suffix not in SUFFIXES:
        raise Problem(
            "{file}: Klauza cannot read {suffix} files. Save it as one of these: {known}.",
            file=source.name,
            suffix=suffix,
            known=".txt, .md, .docx, .pdf, .csv, .tsv, .xlsx, .jsonl, .json, .conllu, .zip",
        )
    # An export is often redirected to a file with no suffix, or saved again by Notepad as .txt.
    records = SUFFIXES[suffix] == "jsonl" or (SUFFIXES[suffix] == "text" and RECORD_OPENING.match(source.text))
    if records:
        return "json" if source.text[:100].lstrip().startswith("[") else "jsonl"
    if SUFFIXES[suffix] != "text":
        return SUFFIXES[suffix]
    if CONLLU_OPENING.match(source.text):
        return "conllu"
    if source.text.startswith("__label__"):
        raise Problem(
            "{file} is in fastText's format, which loses spaces and line breaks. Export as JSONL.", file=source.name
        )
    # Excel's "Unicode text" is a table in a .txt file.
    return "csv" if delimited.has_tabbed_header(source.text) else "text"


def _tool(source: Source, format: str) -> str:
    """The tool whose export this is, by its first records. A file that cannot be read is left to its own reader."""
    found: list[Record] = []
    with suppress(Problem):
        if format not in TABLES or TOOLS_HEADING.search(_opening(source, format)):
            found.extend(raw for _, raw in islice(items.objects(source, TELLING), TELLING) if isinstance(raw, dict))
    if label_studio.recognises(found):
        return "label-studio"
    return "doccano" if found and doccano.recognises(found, format in TABLES) else ""


def _opening(table: Source, format: str) -> str:
    """Where its headings are, without the cost of reading it as a table."""
    if format == "csv":
        return table.text[:HEADINGS_WITHIN]
    return zipped.openings(table, ("xl/sharedStrings", "xl/worksheets/sheet"), HEADINGS_WITHIN).decode(errors="replace")
