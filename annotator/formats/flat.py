"""Our own table: a row a unit or an answer, and a 0/1 column a label."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from annotator.formats.names import Number, folded, meaning
from mlcore.records import Record, given_units

OF_TEXTS = ["id", "split", "text"]
OF_CLAUSES = ["document", "id", "start", "end", "pieces", "split", "text"]
OF_ANSWERS = ["unit", "annotator", "skipped", "adjudicated", "time", "seconds", "note"]
MODEL_LABELLED = "model_labelled"
META, LABEL, SCORE = "meta.", "label.", "score."  # prefixes of headings
NO, YES, TIE, UNKNOWN = Number("0"), Number("1"), Number("0.5"), "NA"


class Layout(NamedTuple):
    """What a writer must know before the first record."""

    codes: Sequence[str] = ()
    clauses: bool = False
    model_labelled: bool = False
    meta: Sequence[str] = ()
    answers: bool = False  # a row an answer
    scores: bool = False


def rows(records: Iterable[Record], layout: Layout, bare_numerals: bool = True) -> Iterator[list[str]]:
    """Without `bare_numerals` a code such as 1.1 is headed `label.1.1`, which no spreadsheet takes for a date."""
    yield [
        *(OF_CLAUSES if layout.clauses else OF_TEXTS),
        *(OF_ANSWERS if layout.answers else []),
        *(_heading(code, layout, bare_numerals) for code in layout.codes),
        *([MODEL_LABELLED] if layout.model_labelled else []),
        *(SCORE + code for code in layout.codes if layout.scores),
        *(META + key for key in layout.meta),
    ]

    @lru_cache(maxsize=4096)
    def flags(labels: tuple[str, ...], ties: tuple[str, ...], unknown: tuple[str, ...], by_model: bool) -> list[str]:
        cells = dict.fromkeys(unknown, UNKNOWN) | dict.fromkeys(ties, TIE) | dict.fromkeys(labels, YES)
        return [cells.get(code, NO) for code in layout.codes] + [YES if by_model else NO] * layout.model_labelled

    def marks(entry: Record) -> list[str]:
        if "labels" not in entry or len(unknown := entry.get("unknown", ())) == len(layout.codes):
            return [""] * (len(layout.codes) + layout.model_labelled)
        return flags(tuple(entry["labels"]), tuple(entry.get("ties", ())), tuple(unknown), MODEL_LABELLED in entry)

    answered = 0
    for unit, entry, meta in _units(records, layout):
        if layout.answers:
            answered += 1
            for answer in entry["answers"]:
                yield [*unit, Number(answered), *_details(answer), *marks(answer), *meta]
        elif layout.scores:
            scores = entry.get("scores", {})
            yield [*unit, *marks(entry), *(_decimal(scores.get(code)) for code in layout.codes), *meta]
        else:
            yield [*unit, *marks(entry), *meta]


def _units(records: Iterable[Record], layout: Layout) -> Iterator[tuple[list[str], Record, list[str]]]:
    """Each unit's entry, between the cells that open its rows and those that close them."""
    number = 0
    for record in records:
        text: str = record["text"]
        meta = [cell(record.get("meta", {}).get(key)) for key in layout.meta]
        if not layout.clauses:
            if "answers" in record or not layout.answers:
                yield [record["id"], record["split"], text], record, meta
            continue
        units = [unit for unit in given_units(record) if "answers" in unit[1] or not layout.answers]
        number += bool(units)
        for pieces, entry in units:
            parts = " ".join(f"{start}..{end}" for start, end in pieces) if pieces[1:] else ""
            place = [Number(number), record["id"], Number(pieces[0][0]), Number(pieces[-1][1]), parts]
            words = " ".join(text[start:end] for start, end in pieces)
            yield [*place, entry.get("split") or record["split"], words], entry, meta


def _details(answer: Record) -> list[str]:
    return [
        answer["annotator"],
        *(YES if key in answer else NO for key in ("skipped", "adjudicated")),
        orjson.dumps(answer["time"], option=orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z).decode().strip('"'),
        _decimal(answer.get("seconds")),
        answer.get("note", ""),
    ]


def _decimal(value: float | None) -> str:
    return "" if value is None else Number(round(float(value), 4))


def cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else orjson.dumps(value).decode()


def _heading(code: str, layout: Layout, bare_numerals: bool) -> str:
    name = folded(code)
    taken = (*OF_CLAUSES, MODEL_LABELLED, *(OF_ANSWERS if layout.answers else ()))
    mistakable = meaning(code) or name in taken or name.startswith((META, LABEL, SCORE))
    return LABEL + code if mistakable or (code[0].isdigit() and not bare_numerals) else code
