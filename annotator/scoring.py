"""A model version's scores, and the predictions behind them."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from annotator.model_files import EVALUATION, arrays_in
from annotator.models import ModelVersion
from mlcore.evaluation.metrics import summary
from mlcore.language.cleaning import folded
from mlcore.model import HeldOut, Model

if TYPE_CHECKING:
    from annotator.snapshots import Snapshot

MIN_TEST_ANSWERS = 50


@dataclass
class Evaluation:
    """Columns are the version's `label_ids`."""

    unit_ids: np.ndarray
    targets: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray
    groups: np.ndarray


def evaluation(version: ModelVersion) -> Evaluation | None:
    """None if the version is pruned or damaged, or was trained on too few answers."""
    arrays = arrays_in(version.folder / EVALUATION, *(field.name for field in fields(Evaluation)))
    return Evaluation(*arrays) if arrays else None


def evaluate(
    version: ModelVersion, model: Model, held_out: HeldOut | None, train: "Snapshot", test: "Snapshot"
) -> dict[str, Any] | None:
    """Score on the test set if it has enough answers, and otherwise on held-out training answers."""
    unseen = unseen_rows(train, test)
    if len(unseen) >= MIN_TEST_ANSWERS:
        method, side, rows = "test", test, unseen
        scores = model.score([test.data.examples[row] for row in rows])
        predicted = model.decide(scores)
    elif held_out:
        method, side, rows, scores, predicted = (
            held_out.method,
            train,
            held_out.rows,
            held_out.scores,
            held_out.predicted,
        )
    else:
        return None
    result = Evaluation(side.unit_ids[rows], side.data.targets[rows], predicted, scores, side.data.groups[rows])
    np.savez(version.folder / EVALUATION, **vars(result))
    return summary(result.targets, predicted, scores, result.groups, model.scheme.labels, model.scheme.multi) | {
        "method": method,
        **provenance(train, test, unseen, on_test=side is test),
    }


def provenance(train: "Snapshot", test: "Snapshot", unseen: np.ndarray, on_test: bool) -> dict[str, Any]:
    """What must be said of the answers behind a score."""
    return {
        "model_labelled": int(train.model_labelled.sum() + (test.model_labelled[unseen].sum() if on_test else 0)),
        "provisional": on_test and bool(test.tied[unseen].any()),
        "duplicates": len(test.data) - len(unseen),
        "test_answers": len(unseen),
    }


def unseen_rows(train: "Snapshot", test: "Snapshot") -> np.ndarray:
    """The test units whose text is not also a training unit's."""
    seen = {folded(example.text) for example in train.data.examples} if len(test.data) else set()
    return np.flatnonzero([folded(example.text) not in seen for example in test.data.examples])
