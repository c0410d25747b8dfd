"""ZIP archives, and the limits on whatever is packed as one. Nothing is unpacked to disk."""

import re
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from annotator.formats.source import MAX_FILE_BYTES, SUFFIXES, Source, too_large
from mlcore.problem import Problem

MAX_UNPACKED_BYTES = 2**30
MAX_FILES = 100_000
MAX_DEPTH = 3  # an archive in an archive in an archive
JUNK = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^./]|~\$|thumbs\.db$|desktop\.ini$)", re.IGNORECASE)
# Refused rather than passed over, since they do hold texts.
SAVE_AS = {
    **dict.fromkeys([".doc", ".rtf", ".odt", ".pages", ".docm", ".dot"], ".docx"),
    **dict.fromkeys([".xls", ".ods"], ".xlsx"),
    **dict.fromkeys([".fb2", ".epub", ".djvu", ".html", ".htm"], ".txt"),
    **dict.fromkeys([".rar", ".7z", ".tar", ".gz"], ".zip"),
}
ENCRYPTED, NAMED_IN_UTF8 = 0x1, 0x800  # an entry's flags
CENTRAL_ENTRY = b"PK\x01\x02"
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # opens an office file of an old format, or one with a password
NUMBER = re.compile(r"(\d{1,18})")


@dataclass
class Allowance:
    """What an archive may still unpack, together with those inside it."""

    name: str
    size: int = MAX_UNPACKED_BYTES
    files: int = MAX_FILES

    def take(self, entries: list[ZipInfo]) -> None:
        self.size -= sum(entry.file_size for entry in entries)
        self.files -= len(entries)
        if self.size < 0:
            limit = MAX_UNPACKED_BYTES >> 20
            raise Problem("{file} unpacks to more than {limit} MB. Divide it.", file=self.name, limit=limit)
        if self.files < 0:
            raise _too_many(self.name)


class Member(Source):
    """A file in an archive, unpacked when it is first read."""

    def __init__(self, parent: Source, archive: ZipFile, entry: ZipInfo, inner: str) -> None:
        super().__init__(parent.path, f"{parent.name}/{inner}", parent.reading, parent.labels)
        self.archive, self.entry, self.inner = archive, entry, PurePosixPath(inner)

    @property
    def stem(self) -> str:
        """With its folders, since files in different ones often share a name."""
        return str(self.inner.with_suffix(""))

    @cached_property
    def data(self) -> bytes:
        return unpacked(self.archive, self.entry, self.name)


def members(source: Source) -> Iterator[Source]:
    """The source itself, or an archive's files in the order of their names. The rest go to `source.passed_over`."""
    if source.suffix != ".zip":
        yield _readable(source)
        return
    source.passed_over.clear()
    found = list(_members(source, Allowance(source.name), source.passed_over, MAX_DEPTH))
    if not found:
        raise Problem("{file} has no files that Klauza can read.", file=source.name)
    yield from found


def opened(source: Source, allowance: Allowance | None = None) -> ZipFile:
    """An archive, or an office file, if the sizes that it declares are within the limits."""
    # Listing the entries is the slow part, so they are counted first.
    if source.data.count(CENTRAL_ENTRY) > MAX_FILES:
        raise _too_many(source.name)
    with _unpacking(source.name):
        archive = ZipFile(BytesIO(source.data))
    (allowance or Allowance(source.name)).take(archive.infolist())
    return archive


def unpacked(archive: ZipFile, entry: ZipInfo, name: str) -> bytes:
    """Stops at the declared size, so an entry that understates it fails its checksum instead of filling the memory."""
    if entry.file_size > MAX_FILE_BYTES:
        raise too_large(name)
    _check(entry, name)
    with _unpacking(name), archive.open(entry) as file:
        return file.read(entry.file_size + 1)


def openings(source: Source, prefixes: tuple[str, ...], size: int) -> bytes:
    """The first bytes of those parts of an office file whose names begin so."""
    archive, found = opened(source), []
    for entry in archive.infolist():
        if entry.filename.startswith(prefixes):
            _check(entry, source.name)
            with _unpacking(source.name), archive.open(entry) as file:
                found.append(file.read(size))
    return b"".join(found)


def locked(name: str) -> Problem:
    return Problem("{file} is protected by a password. Save a copy without one.", file=name)


def damaged(name: str) -> Problem:
    return Problem("{file} is damaged, or is not what its name says. Download or save it again.", file=name)


def _check(entry: ZipInfo, name: str) -> None:
    if entry.flag_bits & ENCRYPTED:
        raise locked(name)
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # `zipfile` puts no bound on the others' output
        raise Problem("{file} is packed by an unusual method. Pack it again as an ordinary ZIP (Deflate).", file=name)


def _members(source: Source, allowance: Allowance, passed_over: list[str], depth: int) -> Iterator[Source]:
    if not depth:
        raise Problem("{file}: archives can be nested {limit} deep. Unpack it.", file=source.name, limit=MAX_DEPTH)
    archive = opened(source, allowance)
    named = [(_name(entry), entry) for entry in archive.infolist()]
    for inner, entry in sorted(named, key=lambda pair: _natural(pair[0])):
        if not inner or inner.endswith("/"):
            continue
        member = Member(source, archive, entry, inner)
        wanted = source.reading.format or member.suffix in (*SUFFIXES, *SAVE_AS, ".zip")
        if JUNK.search(inner) or not entry.file_size or not wanted or not member.inner.name.strip("."):
            passed_over.append(member.name)
        elif member.suffix == ".zip":
            yield from _members(member, allowance, passed_over, depth - 1)
        else:
            yield _readable(member)


def _readable(source: Source) -> Source:
    if source.suffix in SAVE_AS and not source.reading.format:
        raise Problem(
            "{file}: Klauza cannot read {suffix} files. Open it in its own program and save it as {other}.",
            file=source.name,
            suffix=source.suffix,
            other=SAVE_AS[source.suffix],
        )
    return source


def _name(entry: ZipInfo) -> str:
    """Unflagged names are CP866 from Russian Windows, or UTF-8 from macOS, which also decomposes й and ё."""
    name = entry.filename
    if not entry.flag_bits & NAMED_IN_UTF8 and name == entry.orig_filename:
        raw = name.encode("cp437")
        try:
            name = raw.decode()
        except UnicodeDecodeError:
            name = raw.decode("cp866")
    return unicodedata.normalize("NFC", name.replace("\\", "/")).lstrip("/")


def _natural(name: str) -> list[str | int]:
    """«глава 2» comes before «глава 10»."""
    return [int(part) if n % 2 else part for n, part in enumerate(NUMBER.split(name.casefold()))]


def _too_many(name: str) -> Problem:
    return Problem("{file} holds more than {limit} files. Divide it.", file=name, limit=MAX_FILES)


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, ValueError, OSError, NotImplementedError, OverflowError):
        raise damaged(name) from None
