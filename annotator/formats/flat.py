"""Our own table: a row a unit, and a 0/1 column a label."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from annotator.formats.names import folded, meaning
from mlcore.records import Record, given_units

OF_TEXTS = ["id", "split", "text"]
OF_CLAUSES = ["document", "id", "start", "end", "pieces", "split", "text"]
MODEL_LABELLED = "model_labelled"
META, LABEL = "meta.", "label."  # prefixes of headings
TIE, UNKNOWN = "0.5", "NA"


class Layout(NamedTuple):
    """What a writer must know before the first record."""

    codes: Sequence[str] = ()
    clauses: bool = False
    model_labelled: bool = False
    meta: Sequence[str] = ()


def rows(records: Iterable[Record], layout: Layout) -> Iterator[list[str]]:
    yield [
        *(OF_CLAUSES if layout.clauses else OF_TEXTS),
        *map(_heading, layout.codes),
        *([MODEL_LABELLED] if layout.model_labelled else []),
        *(META + key for key in layout.meta),
    ]

    @lru_cache(maxsize=4096)
    def flags(labels: tuple[str, ...], ties: tuple[str, ...], unknown: tuple[str, ...], by_model: bool) -> list[str]:
        cells = dict.fromkeys(unknown, UNKNOWN) | dict.fromkeys(ties, TIE) | dict.fromkeys(labels, "1")
        return [cells.get(code, "0") for code in layout.codes] + [str(int(by_model))] * layout.model_labelled

    def marks(entry: Record) -> list[str]:
        if "labels" not in entry or len(unknown := entry.get("unknown", ())) == len(layout.codes):
            return [""] * (len(layout.codes) + layout.model_labelled)
        return flags(tuple(entry["labels"]), tuple(entry.get("ties", ())), tuple(unknown), MODEL_LABELLED in entry)

    number = 0
    for record in records:
        text: str = record["text"]
        meta = [cell(record.get("meta", {}).get(key)) for key in layout.meta]
        if not layout.clauses:
            yield [record["id"], record["split"], text, *marks(record), *meta]
            continue
        number += bool(record["clauses"])
        for pieces, entry in given_units(record):
            parts = " ".join(f"{start}..{end}" for start, end in pieces) if pieces[1:] else ""
            place = [str(number), record["id"], str(pieces[0][0]), str(pieces[-1][1]), parts]
            words = " ".join(text[start:end] for start, end in pieces)
            yield [*place, entry.get("split") or record["split"], words, *marks(entry), *meta]


def cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else orjson.dumps(value).decode()


def _heading(code: str) -> str:
    taken = meaning(code) or folded(code) in (*OF_CLAUSES, MODEL_LABELLED) or folded(code).startswith((META, LABEL))
    return LABEL + code if taken else code
