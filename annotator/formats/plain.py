"""Plain text: a file is one document, or each of its lines is."""

from annotator.formats.source import Numbered, Source


def read(source: Source) -> Numbered:
    if source.text.strip():
        yield 1, {"id": source.stem, "text": _with_plain_newlines(source.text)}


def read_lines(source: Source) -> Numbered:
    for number, line in enumerate(_with_plain_newlines(source.text).split("\n"), 1):
        if line.strip():
            yield number, {"text": line.strip()}


def _with_plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
