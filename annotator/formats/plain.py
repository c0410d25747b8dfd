"""Plain text: a file is one document, or each of its lines is."""

from collections.abc import Iterable

from annotator.formats.source import MAX_TEXT_LENGTH, Numbered, Source, too_long


def read(source: Source) -> Numbered:
    if source.text.strip():
        yield 1, {"id": source.stem, "text": with_plain_newlines(source.text)}


def read_lines(source: Source) -> Numbered:
    for number, line in enumerate(with_plain_newlines(source.text).split("\n"), 1):
        if line.strip():
            yield number, {"text": line.strip()}


def document(source: Source, paragraphs: Iterable[str], title: str = "") -> Numbered:
    """The one record of a file that is made of paragraphs."""
    kept, length = [], 0
    for paragraph in filter(None, map(str.strip, paragraphs)):
        kept.append(paragraph)
        if (length := length + len(paragraph)) > MAX_TEXT_LENGTH:
            raise source.within(too_long())
    if kept:
        yield 1, {"id": source.stem, "text": "\n\n".join(kept), "meta": {"title": title} if title else None}


def with_plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
