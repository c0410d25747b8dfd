"""The step that maps and measures a BERT's layers."""

from collections import Counter
from hashlib import blake2b
from textwrap import shorten
from typing import Any

import numpy as np

from analysis.inside.job import Study
from analysis.layers.curves import curves
from annotator.batches import batches
from annotator.models import Document, Unit
from mlcore.bert.layers import FEWEST_TEXTS, maps
from mlcore.bert.model import BertModel
from mlcore.model import Progress

EXCERPT = 240
MOST_FIELDS = 20
LONGEST_VALUE = 80
SCORED_AT_ONCE = 200


def compute(study: Study) -> dict[str, Any]:
    """With too few texts there are no "points"; with too few labelled ones, no "curves"."""
    model, data, units = study.model, study.sample.data, study.sample.unit_ids
    assert isinstance(model, BertModel)
    if len(data) < FEWEST_TEXTS:
        return {"points": None, "curves": None}

    def part(start: float, end: float, stage: str | None) -> Progress:
        return lambda done, /, **details: study.progress(start + done * (end - start), stage=stage)

    tuned, untuned = model.layer_vectors(data.examples, part(0, 0.4, "encoding"))
    scores = np.zeros(data.targets.shape)
    for start in range(0, len(data), SCORED_AT_ONCE):
        part(0.4, 0.6, "scoring")(start / len(data))
        scores[start : start + SCORED_AT_ONCE] = model.score(data.examples[start : start + SCORED_AT_ONCE])
    frozen, rows = model.settings["frozen"], np.flatnonzero(~np.isnan(data.targets).all(axis=1))
    measures = None
    if len(rows) >= FEWEST_TEXTS:
        answers = data.targets[rows], data.groups[rows], model.scheme.multi
        measures = curves(tuned[:, rows], untuned[:, rows], frozen, *answers, part(0.6, 0.8, None))
    return {
        "frozen": frozen,
        "unchanged": bool(np.array_equal(tuned, untuned)),
        "curves": measures,
        "points": maps(tuned, part(0.8, 1, None)).round(3),
        "stamp": blake2b(units.tobytes(), digest_size=6).hexdigest(),
        "units": units,
        "sources": study.sample.sources,
        "texts": [excerpt(example.text) for example in data.examples],
        "targets": data.targets,
        "scores": scores.round(4),
        "predicted": model.decide(scores),
        "meta": metadata(units.tolist()),
    }


def excerpt(text: str) -> str:
    cut = shorten(text[: 2 * EXCERPT], EXCERPT, placeholder=" …")
    return text[:EXCERPT] if cut == "…" else cut  # a first word that is longer than the excerpt


def metadata(units: list[int]) -> dict[str, list[Any]]:
    """Each text's value of its document's commonest plain fields, where they vary. The field "" is the document."""
    document_of: dict[int, int] = {}
    fields: dict[int, dict[str, Any]] = {}
    for batch in batches(units):
        document_of |= dict(Unit.objects.filter(pk__in=batch).values_list("pk", "document"))
    for batch in batches(set(document_of.values())):
        for document in Document.objects.filter(pk__in=batch).only("name", "meta"):
            plain = {name: value for name, value in document.meta.items() if isinstance(value, str | int | float)}
            fields[document.pk] = plain | {"": document.title}
    common = Counter(name for values in fields.values() for name in values if name != "title").most_common(MOST_FIELDS)
    found = {name: [_short(fields[document_of[unit]].get(name)) for unit in units] for name, _ in common}
    return {name: values for name, values in found.items() if len(set(values)) > 1}


def _short(value: Any) -> Any:
    exact = value is None or (type(value) in (int, float) and abs(value) < 2**53)
    return value if exact else str(value)[:LONGEST_VALUE]
