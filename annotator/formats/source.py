"""A file being read: its text, the user's corrections to the reading, and the limits."""

import codecs
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import chardet

from annotator.formats.legibility import check_legible
from mlcore.problem import Problem

MAX_FILE_BYTES = 500 * 2**20
MAX_RECORDS = 2_000_000
MAX_TEXT_LENGTH = 10_000_000
MAX_NESTING = 50
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1251", "koi8-r", "cp866"]
SUFFIXES = {
    **dict.fromkeys(["", ".txt", ".text"], "text"),
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    ".docx": "docx",
    ".pdf": "pdf",
    **dict.fromkeys([".csv", ".tsv", ".tab"], "csv"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    ".json": "json",
    **dict.fromkeys([".conllu", ".conll"], "conllu"),
}
RUSSIAN_IN_UTF8 = re.compile(rb"(?:[\xd0\xd1][\x80-\xbf]){4}")

Numbered = Iterator[tuple[int, Any]]


@dataclass(frozen=True)
class Reading:
    """How to read a file. What is left empty is worked out from the file."""

    format: str = ""
    encoding: str = ""
    delimiter: str = ""
    sheet: str = ""  # of a workbook, by name
    header: int | None = None  # its line; 0 if the table has none
    roles: list[str] = field(default_factory=list)  # of the columns, see `columns.ROLES`; "" leaves one to be guessed


class Source:
    def __init__(
        self,
        path: str | Path,
        name: str | None = None,
        reading: Reading | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self.path = Path(path)
        self.name = (name or self.path.name).encode(errors="replace").decode()
        self.reading = reading or Reading()
        self.labels = labels or {}  # the project's codes by their spellings, see `names.code_of`
        self.declared: list[str] = []  # labels that the file names, whether or not it uses them
        self.header_line = 1  # where it names them
        self.meta_columns: list[str] = []  # reported, in case one of them was meant as labels
        self.passed_over: list[str] = []  # an archive's files that hold no texts, or a PDF's scanned pages

    @property
    def stem(self) -> str:
        return Path(self.name).stem

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @cached_property
    def data(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                # A pipe has no size until it is read.
                size = self.path.stat().st_size
                if size <= MAX_FILE_BYTES and len(data := file.read(size or MAX_FILE_BYTES + 1)) <= MAX_FILE_BYTES:
                    return data
        except OSError as error:
            raise Problem("{file} cannot be opened: {why}.", file=self.name, why=error.strerror) from None
        raise too_large(self.name)

    @property
    def zipped(self) -> bool:
        """Office files are."""
        return self.data.startswith(b"PK\x03\x04")

    @cached_property
    def encoding(self) -> str:
        if self.reading.encoding:
            return self.reading.encoding
        data = self.data
        found = chardet.detect(data, include_encodings=ENCODINGS, no_match_encoding="utf-8", max_bytes=MAX_FILE_BYTES)
        if not found["encoding"]:
            raise Problem("{file} is not a text file. Save it as text in UTF-8.", file=self.name)
        name = codecs.lookup(found["encoding"]).name
        # One broken byte would otherwise turn all of a UTF-8 file into «РўРµРєСЃС‚» without a word.
        return name if "utf" in name or not RUSSIAN_IN_UTF8.search(data) else "utf-8"

    @cached_property
    def text(self) -> str:
        try:
            text = self.data.decode(self.encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            line = self.data[: error.start].decode(self.encoding, "replace").count("\n") + 1
            problem = Problem("This is not valid {encoding}. Save the file as UTF-8.", encoding=self.encoding)
            raise self.at(line, problem) from None
        if not self.reading.encoding:
            check_legible(self.data, self.encoding, self.name)
        if "\0" in text:
            raise self.at(text.count("\n", 0, text.index("\0")) + 1, has_nul())
        return text

    def forget(self) -> None:
        """Free the file's contents."""
        for cached in ("data", "text"):
            vars(self).pop(cached, None)

    def at(self, line: int, problem: Problem) -> Problem:
        return Problem("{file}, line {line}: {problem}", file=self.name, line=line, problem=problem)

    def within(self, problem: Problem) -> Problem:
        """For a file that has no lines."""
        return Problem("{file}: {problem}", file=self.name, problem=problem)


def too_large(name: str, megabytes: int = MAX_FILE_BYTES >> 20) -> Problem:
    return Problem("{file} is larger than {limit} MB. Divide it.", file=name, limit=megabytes)


def too_long() -> Problem:
    return Problem("A text can have {limit} characters. Divide this one.", limit=MAX_TEXT_LENGTH)


def has_nul() -> Problem:
    return Problem("There is a NUL character (U+0000) here. Remove it.")
