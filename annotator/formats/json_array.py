"""JSON: an array of records, or records one after another."""

import json
import re
from collections.abc import Iterable, Iterator

import orjson

from annotator.formats.checking import too_deep
from annotator.formats.flat import Layout
from annotator.formats.json_lines import TIMES_IN_UTC, not_json, parsed
from annotator.formats.source import Numbered, Source
from mlcore.problem import Problem
from mlcore.records import Record

NEXT_VALUE = re.compile(r"[^\s,]")


def read(source: Source) -> Numbered:
    """Records are parsed one by one, so that each has a line."""
    text, decoder = source.text.rstrip(), json.JSONDecoder(parse_int=str)
    in_array = text.lstrip().startswith("[")
    position, counted, line = text.index("[") + 1 if in_array else 0, 0, 1
    while found := NEXT_VALUE.search(text, position):
        start = found.start()
        line, counted = line + text.count("\n", counted, start), start
        if in_array and start == len(text) - 1 and found[0] == "]":
            return
        try:
            position = decoder.raw_decode(text, start)[1]
        except json.JSONDecodeError as error:
            raise source.at(error.lineno, not_json(text, error.pos, error.msg)) from None
        except RecursionError:
            raise source.at(line, too_deep()) from None
        yield line, parsed(text[start:position], source, line)
    if in_array:
        raise source.at(line, Problem("The file ends before its closing “]”. It may have been cut short."))


def write(records: Iterable[Record], layout: Layout) -> Iterator[bytes]:
    yield b"["
    for number, record in enumerate(records):
        yield (b",\n" if number else b"\n") + orjson.dumps(record, option=TIMES_IN_UTC)
    yield b"\n]\n"
