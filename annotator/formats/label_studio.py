"""Label Studio: tasks with an annotation for each person, or the same as a row an annotation (JSON-MIN, CSV, TSV)."""

import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any
from xml.etree import ElementTree as xml

from annotator.formats import items, json_array
from annotator.formats.checking import objects_in
from annotator.formats.flat import Layout
from annotator.formats.label_studio_rows import is_row, tasks_of, text_key
from annotator.formats.source import Numbered, Source
from mlcore.problem import Problem
from mlcore.records import Record

CHOICES, SPANS, TEXT = "label", "spans", "text"  # the tags of our labelling config
PASSED_OVER = {"relation", "rating", "number", "datetime"}  # kinds of result that hold no labels
ADDRESS = re.compile(r"(?:(?:https?|s3|gs|azure-blob)://|/data/(?:upload|local-files)/)\S+")
BLANKS = re.compile(r"\s+|\\[nr]")  # a quote has collapsed spaces, and line breaks spelt out
WHOLE = re.compile(r"^(\d+)[.,]0+$")  # pandas writes 2.0 in a column that has gaps
UNSAID = ("annotator", "labels", "time", "note", "reason", "suggested", "unknown", "model_labelled")


def recognises(found: list[Record]) -> bool:
    return any(is_row(raw) or (isinstance(raw.get("data"), dict) and "text" not in raw) for raw in found)


def read(source: Source) -> Numbered:
    found = list(items.objects(source))
    for line, raw in found:
        if not isinstance(raw, dict):
            raise source.at(line, Problem("A task must be an object with “data”."))
    if not all(isinstance(raw.get("data"), dict) for _, raw in found):
        found = tasks_of(source, found)
    return items.records(source, _items(source, found))


def _items(source: Source, tasks: list[tuple[int, Record]]) -> Numbered:
    key = text_key(source, [task["data"] for _, task in tasks]) if tasks else ""
    for line, task in tasks:
        fields = dict(task["data"])
        text, place = fields.pop(key, None), items.place_of(fields, source, line)
        try:
            if isinstance(text, str) and ADDRESS.fullmatch(text):
                raise Problem("This task has the address of its text, not the text. Put the texts into the tasks.")
            item = items.item(fields.pop("id", task.get("id")), text, fields, place)
            if isinstance(text, str):
                item |= _marks(task, text)
        except Problem as problem:
            raise source.at(line, problem) from None
        yield line, item


def _marks(task: Record, text: str) -> Record:
    annotations = objects_in("annotations", task.get("annotations") or task.get("completions") or [])
    kept = task["meta"].get(items.PLACE) if isinstance(task.get("meta"), dict) else None
    answers = [_answer(annotation, text, kept if isinstance(kept, dict) else {}) for annotation in annotations]
    marks: Record = {"answers": [answer for answer in answers if answer]}
    # A default export lists only the ids of the predictions.
    given = task.get("predictions")
    if predictions := [p for p in given if isinstance(p, dict)] if isinstance(given, list) else []:
        score, labels = predictions[-1].get("score"), _verdict(predictions[-1], text).get("labels", [])
        known = isinstance(score, int | float) and 0 <= score <= 1
        marks |= {"labels": labels, "scores": dict.fromkeys(labels, score) if known else {}}
    return marks


def _answer(annotation: Record, text: str, kept: Record) -> Record:
    skipped = annotation.get("was_cancelled") or annotation.get("skipped")
    if not (answer := {"skipped": True} if skipped else _verdict(annotation, text)):
        return {}
    person, seconds = annotation.get("completed_by"), annotation.get("lead_time")
    if isinstance(person, dict):
        person = person.get("email") or person.get("id")
    answer |= {
        "annotator": WHOLE.sub(r"\1", str(person or "")),
        "time": annotation.get("created_at") or None,
        "seconds": seconds if isinstance(seconds, int | float) and seconds >= 0 else None,
        "adjudicated": bool(annotation.get("ground_truth")) and not skipped,
    }
    # Label Studio credits imported annotations to whoever imports them, and keeps their ids as `import_id`.
    said = kept.get(str(annotation.get("import_id", annotation.get("id"))))
    if isinstance(said, dict) and said.get("labels", []) == sorted(map(str, answer.get("labels", []))):
        answer |= {"annotator": None} | {key: said[key] for key in UNSAID if key in said and key != "labels"}
    return answer


def _verdict(annotation: Record, text: str) -> Record:
    """Empty if the annotation holds only ratings and the like. With no results at all, no label applies."""
    results = objects_in("result", annotation.get("result") or [])
    labels, spans = [], []
    notes: list[str] = []
    for result in results:
        kind, value = str(result.get("type")).lower(), result.get("value")
        if kind in PASSED_OVER:
            continue
        field = "text" if kind == "textarea" else kind
        if kind not in ("choices", "taxonomy", "labels", "textarea") or not isinstance(value, dict):
            raise Problem(
                "Klauza cannot read Label Studio's “{kind}”. It reads Choices, Taxonomy and Labels on a Text tag.",
                kind=kind[:40],
            )
        named = value[field] if isinstance(value.get(field), list) else []
        if kind == "labels":
            spans += [{**_placed(value, text), "label": label} for label in named]
        elif "start" in value:
            continue  # says something of a span, not of the text
        elif kind == "textarea":
            notes += map(str, named)
        else:
            labels += [path[-1] if isinstance(path, list) and path else path for path in named]
    if results and not (labels or spans or notes):
        return {}
    labels += [span["label"] for span in spans]
    return {"labels": list({repr(label): label for label in labels}.values()), "spans": spans, "note": "\n".join(notes)}


def _placed(value: Record, text: str) -> Record:
    """Old versions counted UTF-16 units, or a CRLF as one. The quote tells which; if none fits, it is reported."""
    start, end, quote = value.get("start"), value.get("end"), value.get("text")
    if type(start) is int and type(end) is int and isinstance(quote, str) and 0 <= start < end:
        for counted in (lambda _, offset: offset, items.code_point_offset, _with_crlf):
            first, last = counted(text, start), counted(text, end)
            if first is not None and last is not None and BLANKS.sub("", text[first:last]) == BLANKS.sub("", quote):
                return {"start": first, "end": last}
    return {"start": start, "end": end, "text": quote}


def _with_crlf(text: str, offset: int) -> int:
    for found in re.finditer("\r\n", text):
        offset += found.start() < offset
    return offset


def write(records: Iterable[Record], layout: Layout) -> Iterator[bytes]:
    return json_array.write(_tasks(records, layout), layout)


def _tasks(records: Iterable[Record], layout: Layout) -> Iterator[Record]:
    """No annotation has `completed_by`, since Label Studio refuses a file that names someone it does not know."""
    ids = count(1)
    for fields, place, entry in items.of_records(records):
        task: Record = {"data": fields | {items.PLACE: items.packed(place)}, "annotations": [], "predictions": []}
        agreed = "labels" in entry and "scores" not in entry and (entry["labels"] or "ties" not in entry)
        kept = {}
        for answer in entry.get("answers") or ([entry] if agreed else []):
            annotation: Record = {"id": next(ids), "result": _results(answer, fields["text"])}
            annotation |= {"was_cancelled": "skipped" in answer, "ground_truth": "adjudicated" in answer}
            task["annotations"].append(annotation | ({"lead_time": answer["seconds"]} if "seconds" in answer else {}))
            said = {key: answer[key] for key in UNSAID if key in answer}
            kept[str(annotation["id"])] = said | {"labels": sorted(answer.get("labels", []))}
        if "scores" in entry:
            scores = [entry["scores"][code] for code in entry.get("labels", ()) if code in entry["scores"]]
            prediction = {"model_version": "Klauza", "result": _results(entry, fields["text"])}
            task["predictions"].append(prediction | ({"score": min(scores)} if scores else {}))
        yield task | ({"meta": {items.PLACE: kept}} if kept else {})


def _results(answer: Record, text: str) -> list[Record]:
    values: list[tuple[str, str, Any]] = [(CHOICES, "choices", {"choices": answer.get("labels")})]
    for span in answer.get("spans", ()):
        start, end = span["start"], span["end"]
        values.append(
            (SPANS, "labels", {"start": start, "end": end, "text": text[start:end], "labels": [span["label"]]})
        )
    return [
        {"id": f"r{number}", "from_name": name, "to_name": TEXT, "type": kind, "value": value}
        for number, (name, kind, value) in enumerate(values if answer.get("labels") else [])
    ]


def write_config(records: Iterable[Record], layout: Layout) -> Iterator[bytes]:
    """The labelling config that the tasks refer to."""
    view = xml.Element("View")
    if layout.clauses:
        context = xml.SubElement(view, "View", style="color: gray; margin-bottom: 1em")
        xml.SubElement(context, "Text", name=items.CONTEXT, value=f"${items.CONTEXT}")
    spans = xml.SubElement(view, "Labels", name=SPANS, toName=TEXT)
    xml.SubElement(view, "Text", name=TEXT, value=f"${TEXT}")
    choices = xml.SubElement(view, "Choices", name=CHOICES, toName=TEXT, choice="multiple")
    for code in layout.codes:
        xml.SubElement(spans, "Label", value=code)
        xml.SubElement(choices, "Choice", value=code)
    if not layout.codes:  # Label Studio refuses a tag with nothing to choose
        view.remove(spans)
        view.remove(choices)
    xml.indent(view)
    yield xml.tostring(view, encoding="unicode").encode() + b"\n"
