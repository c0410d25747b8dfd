"""doccano: a file for each annotator, every one listing all the texts, with spans in UTF-16 units."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import Any

import orjson

from annotator.formats import items
from annotator.formats.checking import MARKS, checked, checked_code, objects_in
from annotator.formats.flat import Layout
from annotator.formats.source import Numbered, Source
from mlcore.problem import Problem
from mlcore.records import Record

SHARED = "all"  # the one file of a project whose members share their labels
MARKING = ("label", "labels", "cats", "entities")
NOT_META = {"id", "text", "Comments", "relations", *MARKING}
OUR_LISTS = re.compile(r"[;|]|\d,\s*\d|^(?:-|\[.*\])$")


class Export(Source):
    """The files of one project's annotators, read as one."""

    def __init__(self, files: Sequence[Source]) -> None:
        first, folder = files[0], str(PurePosixPath(files[0].name).parent)
        name = ", ".join(file.name for file in files) if folder == "." else folder
        super().__init__(first.path, name, replace(first.reading, format="doccano"), first.labels)
        self.files = files

    @cached_property
    def data(self) -> bytes:
        """The first file's, whose encoding a preview shows."""
        return self.files[0].data

    def forget(self) -> None:
        super().forget()
        for file in self.files:
            file.forget()


def recognises(found: list[Record], table: bool) -> bool:
    if table:
        header, cells = [heading for heading in found[0] if heading], [row.get("label", "") for row in found]
        as_written = header[:2] == ["id", "text"] and header[-2:] == ["label", "Comments"]
        joined = {"text", "Comments"} <= set(header) and any("#" in cell[1:-1] for cell in cells)
        return (joined or (as_written and not any("," in cell for cell in cells))) and not any(
            map(OUR_LISTS.search, cells)
        )
    if any(raw.get(key) for raw in found for key in ("clauses", "answers", "spans")):
        return False
    return any(
        (isinstance(raw.get("Comments"), list) and not raw.keys().isdisjoint(MARKING))
        or ("entities" in raw and ("cats" in raw or "relations" in raw))
        or any(isinstance(raw.get(key), list) and any(map(_is_span, raw[key])) for key in ("label", "entities"))
        for raw in found
    )


def read(source: Source) -> Numbered:
    merged: dict[tuple[str, int], tuple[int, Record]] = {}
    for file in source.files if isinstance(source, Export) else [source]:
        seen: Counter[str] = Counter()
        name = PurePosixPath(file.name).stem
        for line, raw in items.objects(file):
            place = items.place_of(raw, file, line) if isinstance(raw, dict) else {}
            key = repr([raw.get(part) for part in ("id", "text", "data", items.PLACE)]) if isinstance(raw, dict) else ""
            seen[key] += 1
            try:
                item = _item(raw, place, name)
            except Problem as problem:
                raise file.at(line, problem) from None
            _, first = merged.setdefault((key, seen[key]), (line, item))
            if first is not item:
                first["meta"] |= item["meta"]
                first["answers"] += item["answers"]
    return items.records(source, ((line, _restored(source, line, item)) for line, item in merged.values()))


def _item(raw: Any, place: Record, file_name: str) -> Record:
    if not isinstance(raw, dict):
        return checked(raw)  # says what is wrong
    text_key = "text" if "text" in raw else "data"  # as older versions call it
    fields = {key: value for key, value in raw.items() if key not in NOT_META and key != text_key}
    item = items.item(raw.get("id"), raw.get(text_key), fields, place)
    text = checked({"text": item["text"]})["text"]
    # A classification project hands our spans back as metadata, which nobody could correct there.
    place["spanless"] = bool(place) and "label" in raw
    marks = [mark for key in (["label"] if place["spanless"] else MARKING) for mark in _listed(raw.get(key))]
    spans = [_span(mark, text) for mark in marks if _is_span(mark)]
    labels = [checked_code(mark) for mark in marks if not _is_span(mark)] + [span["label"] for span in spans]
    comments = [str(c.get("comment", "") if isinstance(c, dict) else c) for c in _listed(raw.get("Comments"))]
    if not labels:  # the text may never have been seen
        item["meta"] |= {f"Comments {file_name}": comments} if comments else {}
        return item | {"answers": []}
    # Only doccano's own files, which always have comments, are named after their annotators.
    annotator = file_name if "Comments" in raw and file_name != SHARED else None
    answer = {"annotator": annotator, "labels": labels, "spans": spans, "note": "\n".join(comments)}
    return item | {"answers": checked({"text": text, "answers": [answer]})["answers"]}


def _restored(source: Source, line: int, item: Record) -> Record:
    """What Klauza knew of the unit stands in for the labels that it exported, unless they were changed in doccano."""
    place, answers = item[items.PLACE], item["answers"]
    try:
        kept = objects_in("marks", [place.get("marks", {})])[0]
        kept = {key: value for key, value in kept.items() if key in MARKS}
        ours = checked({**kept, "text": item["text"]})
    except Problem as problem:
        raise source.at(line, problem) from None
    if ours.get("labels"):
        echo = next((answer for answer in answers if _is_echo(answer, ours, place["spanless"])), None)
        if echo is None:
            return item
        answers.remove(echo)
        item["meta"] |= {"Comments": [echo["note"]]} if "note" in echo else {}
    elif answers and "answers" not in kept and "scores" not in kept:
        return item
    bare = [kept] if answers and "labels" in kept and "scores" not in kept else []
    return item | kept | {"answers": [*(kept.get("answers") or bare), *answers]}


def _is_echo(answer: Record, ours: Record, spanless: bool) -> bool:
    """Of spans that overlap, doccano keeps only some."""
    given, sent = answer.get("spans", []), [] if spanless else ours.get("spans", [])
    alone = [a for a in sent if not any(a is not b and a["start"] < b["end"] and b["start"] < a["end"] for b in sent)]
    same = set(answer["labels"]) == set(ours["labels"])
    return same and all(span in sent for span in given) and all(span in given for span in alone)


def _listed(value: Any) -> list[Any]:
    """A table joins a list with “#”."""
    if isinstance(value, str):
        return [part for part in value.split("#") if part.strip()]
    return value if isinstance(value, list) else [] if value is None else [value]


def _is_span(mark: Any) -> bool:
    return (isinstance(mark, list) and len(mark) == 3) or (isinstance(mark, dict) and "start_offset" in mark)


def _span(mark: list[Any] | Record, text: str) -> Record:
    *offsets, label = mark if isinstance(mark, list) else [mark.get(k) for k in ("start_offset", "end_offset", "label")]
    start, end = (items.code_point_offset(text, n) if type(n) is int else None for n in offsets)
    if start is None or end is None:
        raise Problem(
            "The span {span} lies outside its text or cuts a character. doccano's offsets count UTF-16 units.",
            span="–".join(str(offset)[:20] for offset in offsets),
        )
    quote = mark.get("text") if isinstance(mark, dict) else None
    return {"start": start, "end": end, "label": checked_code(label), "text": quote}


def write(records: Iterable[Record], layout: Layout) -> Iterator[bytes]:
    """As a project for intent detection and slot filling takes it. doccano needs the same keys on every line."""
    blank: Record = {}
    with TemporaryFile() as lines:
        for fields, place, entry in items.of_records(records):
            blank |= dict.fromkeys(fields, "")
            lines.write(orjson.dumps(_line(fields, place, entry), option=orjson.OPT_APPEND_NEWLINE))
        lines.seek(0)
        for line in lines:
            yield orjson.dumps({"id": "", **blank, **orjson.loads(line)}, option=orjson.OPT_APPEND_NEWLINE)


def _line(fields: Record, place: Record, entry: Record) -> Record:
    text = fields["text"]
    entities = [
        {
            "start_offset": items.utf16_offset(text, span["start"]),
            "end_offset": items.utf16_offset(text, span["end"]),
            "label": span["label"],
            "text": text[span["start"] : span["end"]],
        }
        for span in entry.get("spans", ())
    ]
    if "ties" in entry and "answers" not in entry and not entry["labels"]:
        entry = {}
    # doccano has no field for a skip, a prediction, the answers of others, or that no label applies.
    if entry.keys() - {"labels", "spans"} or entry.get("labels") == []:
        place = place | {"marks": entry}
    marks = {"cats": entry.get("labels", []), "entities": entities, items.PLACE: items.packed(place)}
    return {"id": place.get("id", ""), **fields, **marks}
