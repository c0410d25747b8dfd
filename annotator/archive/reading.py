"""Reading an archive, which may be damaged or made by anyone."""

import re
import shutil
import zlib
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import orjson
from django.conf import settings
from django.db import DataError, IntegrityError, models

from annotator.archive import layout
from annotator.formats.source import MAX_TEXT_LENGTH
from mlcore.problem import Problem

ALWAYS_UNPACKED = 2**28  # bytes; beyond this, an archive may grow only by MOST_GROWTH
MOST_GROWTH = 200
LONGEST_ROW = 8 * MAX_TEXT_LENGTH  # bytes
ROWS_AT_ONCE = 5000
BYTES_AT_ONCE = 4_000_000
NUL = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")
BITS = {"SmallIntegerField": 15, "IntegerField": 31, "BigIntegerField": 63}
DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, LookupError, TypeError, ValueError, AttributeError)

Row = dict[str, Any]


class Archive:
    def __init__(self, zipped: ZipFile, name: str, size: int) -> None:
        self.zipped, self.name = zipped, name
        self.room = min(max(ALWAYS_UNPACKED, MOST_GROWTH * size), shutil.disk_usage(settings.HOME).free)
        self.place = layout.MANIFEST  # for the message about damage
        self.manifest: Row = {}

    def begin(self) -> None:
        self.count_unpacked(self.zipped)
        require(self.zipped.getinfo(layout.MANIFEST).file_size <= LONGEST_ROW)
        self.manifest = parsed(self.zipped.read(layout.MANIFEST))
        if whole(self.manifest["format"]) != layout.FORMAT:
            raise Problem("{file} was made by a newer Klauza. Upgrade Klauza to restore it.", file=self.name)

    def count_unpacked(self, zipped: ZipFile) -> None:
        """ZipFile never gives more than a member's declared size."""
        members = zipped.infolist()
        require(all(m.compress_type in (ZIP_STORED, ZIP_DEFLATED) and not m.flag_bits & 1 for m in members))
        self.room -= sum(member.file_size for member in members)
        if self.room < 0:
            raise Problem(
                "{file} unpacks to more than the disk has free, or than a true archive of its size would.",
                file=self.name,
            )

    def portions(self, table: layout.Table, convert: Callable[[Row], Any]) -> Iterator[list[Any]]:
        """The table's rows, with their plain columns checked, as `convert` makes them."""
        checks = _checks(table.model, *table.plain)
        self.place = table.file
        portion, size, number = [], 0, 0
        with self.zipped.open(table.file) as file:
            while line := file.readline(LONGEST_ROW):
                number += 1
                self.place = f"{table.file}:{number}"
                row = parsed(line)
                for name, check in checks:
                    row[name] = check(row[name])
                portion.append(convert(row))
                size += len(line)
                if len(portion) == ROWS_AT_ONCE or size > BYTES_AT_ONCE:
                    yield portion
                    portion, size = [], 0
        require(number == self.manifest["rows"][table.file])
        if portion:
            yield portion

    def rows(self, table: layout.Table) -> Iterator[Row]:
        for portion in self.portions(table, lambda row: row):
            self.place = table.file
            yield from portion

    @property
    def project(self) -> Row:
        row, table = self.manifest["project"], layout.PROJECT
        return row | {name: check(row[name]) for name, check in _checks(table.model, *table.plain)}


@contextmanager
def opened(path: Path, name: str) -> Iterator[Archive]:
    """Whatever is amiss in the archive, also in what is done with its rows, becomes a Problem that names the place."""
    try:
        zipped = ZipFile(path)
    except OSError as error:
        raise Problem("{file} cannot be read: {reason}.", file=name, reason=error.strerror) from None
    except DAMAGE:
        raise _no_archive(name) from None
    with zipped:
        if layout.MANIFEST not in zipped.namelist():
            raise _no_archive(name)
        archive = Archive(zipped, name, path.stat().st_size)
        try:
            archive.begin()
            yield archive
        except Problem:
            raise
        except (*DAMAGE, OverflowError, RecursionError, IntegrityError, DataError) as error:
            raise Problem(
                "{file} is damaged at {place}, and nothing was restored. Copy or make the archive again.",
                file=name,
                place=archive.place,
            ) from error


def _no_archive(name: str) -> Problem:
    return Problem("{file} is not a Klauza archive, or is cut short. Copy or make the archive again.", file=name)


class Ids:
    """A table's old and new ids, both ascending, at 16 bytes a row."""

    def __init__(self) -> None:
        self.old, self.new = array("q"), array("q")

    def expect(self, old: int) -> None:
        require(whole(old) > (self.old[-1] if self.old else 0))
        self.old.append(old)

    def position(self, old: int) -> int:
        at = bisect_right(self.old, old) - 1
        require(at >= 0 and self.old[at] == old)
        return at

    def __getitem__(self, old: int) -> int:
        return self.new[self.position(old)]

    def get(self, old: int | None) -> int | None:
        """For what may rightly be missing."""
        at = bisect_right(self.old, old or 0) - 1
        return self.new[at] if at >= 0 and self.old[at] == old else None

    def up_to(self, old: int) -> int:
        """For a watermark: the new id of the last row that it covered."""
        at = bisect_right(self.old, old)
        return self.new[at - 1] if at else 0


def require(condition: object) -> None:
    if not condition:
        raise ValueError


def whole(value: Any, bits: int = 63) -> int:
    require(type(value) is int and -(2**bits) <= value < 2**bits)
    return value


def parsed(text: bytes) -> Row:
    row = orjson.loads(text)
    require(type(row) is dict and not (b"\\u0000" in text and NUL.search(text)))
    return row


@cache
def _checks(model: type[models.Model], *names: str) -> list[tuple[str, Callable[[Any], Any]]]:
    """As strict as `Field.clean`, which is too slow for a million rows and lets a number pass for a text."""
    return [(name, _check(model._meta.get_field(name))) for name in names]


def _check(field: Any) -> Callable[[Any], Any]:
    kind, choices = field.get_internal_type(), {value for value, _ in field.choices or ()}
    bits, longest = BITS.get(kind), field.max_length or LONGEST_ROW
    types = {"BooleanField": (bool,), "FloatField": (float, int)}.get(kind, (str,))

    def check(value: Any) -> Any:
        if value is None and field.null:
            return None
        if bits:
            return whole(value, bits)
        require(type(value) in types)
        if kind == "DateTimeField":
            moment = datetime.fromisoformat(value)
            require(moment.tzinfo)
            return moment
        require(type(value) is not str or (len(value) <= longest and (not choices or value in choices)))
        return value

    return check
