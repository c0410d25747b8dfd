"""What workers do with pasted texts and uploaded files."""

from collections import Counter
from pathlib import Path
from typing import Any

import orjson

from annotator import formats
from annotator.formats.source import Reading
from annotator.jobs.running import Run
from annotator.versions import loaded, trained_version
from mlcore.model import Model
from mlcore.prediction import in_batches, predict
from mlcore.problem import Problem
from mlcore.records import Record, entries

LONGEST_TEXT = 200_000
OUTPUT = "predictions.jsonl"
CHARACTERS_AT_ONCE = 30_000  # between reports of progress


def chosen_model(run: Run, kind: str) -> tuple[Model, dict[str, Any]]:
    """With what a reader needs to know of it. "label_ids" go with "labels", the codes of the model's day."""
    version = trained_version(run.project, kind)
    model = loaded(version.folder)
    return model, {"model": kind, "version": version.pk, "labels": model.scheme.labels, "label_ids": version.label_ids}


def of_texts(run: Run, kind: str, records: list[Record]) -> dict[str, Any]:
    model, about = chosen_model(run, kind)
    return about | {"records": list(predict(model, records))}


def of_file(run: Run, kind: str, path: str, name: str, reading: dict[str, Any]) -> dict[str, Any]:
    """The predictions are written beside the upload, and go when it does."""
    records = list(formats.read(path, name, Reading(**reading)))
    for record in records:
        if len(record["text"]) > LONGEST_TEXT:
            raise Problem(
                "The text “{id}” is longer than {limit} characters. Divide it, or use `klauza predict`.",
                id=record["id"],
                limit=LONGEST_TEXT,
            )
    model, about = chosen_model(run, kind)
    total, done = sum(len(record["text"]) for record in records), 0
    given: Counter[str] = Counter()
    with Path(path).with_name(OUTPUT).open("wb") as output:
        for batch in in_batches(records, CHARACTERS_AT_ONCE):
            for found in predict(model, batch):
                given.update(code for entry in entries(found) for code in entry["labels"])
                output.write(orjson.dumps(found, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE))
                done += len(found["text"])
            run.progress(done / total)
    return about | {"texts": len(records), "given": dict(given)}
