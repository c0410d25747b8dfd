"""JSON Lines: a record a line."""

from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from annotator.formats.flat import Layout
from annotator.formats.source import Numbered, Source, has_nul
from mlcore.problem import Problem
from mlcore.records import Record

TIMES_IN_UTC = orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z


def read(source: Source) -> Numbered:
    # Not splitlines(), which also breaks at U+2028 and U+0085 inside a text.
    for number, line in enumerate(source.text.split("\n" if "\n" in source.text else "\r"), 1):
        if line and not line.isspace():
            yield number, parsed(line, source, number)


def parsed(text: str, source: Source, line: int) -> Any:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise source.at(line + error.lineno - 1, not_json(text, error.pos, error.msg)) from None
    if "\\u0000" in text and "\\u0000" in text.replace("\\\\", ""):
        raise source.at(line, has_nul())
    return value


def not_json(text: str, position: int, why: str) -> Problem:
    near = " ".join(text[max(0, position - 20) : position + 20].split())
    return Problem("This is not valid JSON near “{near}” ({why}). Correct or remove it.", near=near, why=why)


def write(records: Iterable[Record], layout: Layout) -> Iterator[bytes]:
    return (orjson.dumps(record, option=TIMES_IN_UTC | orjson.OPT_APPEND_NEWLINE) for record in records)
