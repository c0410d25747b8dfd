"""A model's predictions for records, in the same JSON Lines shape."""

from collections.abc import Iterable, Iterator
from typing import Any

from mlcore.batching import by_size
from mlcore.corpus import Example, examples_of
from mlcore.model import Model
from mlcore.records import Record, clause_entries, documents_from

CHARACTERS_AT_ONCE = 500_000


def predict(model: Model, records: Iterable[Record]) -> Iterator[Record]:
    """Given clauses are kept; given labels and answers are not."""
    for batch in in_batches(records):
        documents = documents_from(batch, model.scheme.unit)
        entries = iter(predicted_entries(model, examples_of(documents)))
        for record, document in zip(batch, documents, strict=True):
            kept = {key: record[key] for key in ("id", "text", "split", "meta") if key in record}
            units = [(pieces, next(entries)) for pieces in document.units]
            yield kept | (units[0][1] if model.scheme.unit == "text" else {"clauses": clause_entries(units)})


def predicted_entries(model: Model, examples: list[Example]) -> list[dict[str, Any]]:
    if not examples:
        return []
    codes, scores = model.scheme.labels, model.score(examples)
    predicted = model.decide(scores)
    entries = []
    for row, chosen, spans in zip(scores.tolist(), predicted, model.spans(examples, predicted), strict=True):
        entry: dict[str, Any] = {
            "labels": [code for code, yes in zip(codes, chosen, strict=True) if yes],
            "scores": {code: round(score, 4) for code, score in zip(codes, row, strict=True)},
        }
        if spans:
            entry["spans"] = [{"start": int(s), "end": int(e), "label": codes[label]} for s, e, label in spans]
        entries.append(entry)
    return entries


def in_batches(records: Iterable[Record], characters: int = CHARACTERS_AT_ONCE) -> Iterator[list[Record]]:
    return by_size(records, lambda record: len(record["text"]), characters)
