"""The quick model: a logistic regression a label on sparse features, retrained after every answer."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from mlcore.active.features import features_of, matrix
from mlcore.active.logistic import solve
from mlcore.corpus import Dataset, Example
from mlcore.evaluation.calibration import calibrate, sigmoid
from mlcore.evaluation.splits import folds
from mlcore.evaluation.thresholds import FOLDS, decide_held_out, tune
from mlcore.language.parse import Piece
from mlcore.model import HeldOut, Model, Progress, silent


class QuickModel(Model):
    kind = "quick"

    def fit(self, data: Dataset, progress: Progress = silent) -> HeldOut | None:
        found = matrix(data.examples)
        self.vocabulary = np.unique(found.indices)
        features = sparse.hstack([found[:, self.vocabulary], np.ones((len(data), 1), dtype=np.float32)], format="csr")
        grouped = len(np.unique(data.groups)) > 1
        fold_of = folds(data.groups if grouped else np.arange(len(data)), FOLDS)
        known, targets = ~np.isnan(data.targets), (data.targets == 1).astype(np.float32)
        margins = np.zeros(targets.shape)
        for fold in [*np.unique(fold_of), -1]:
            progress(0.5)
            held = fold_of == fold
            weights = solve(features, targets, (known & ~held[:, None]).astype(np.float32), np.full((1, 1), 0.5))
            margins[held] = features[held] @ weights
        slope, intercept = calibrate(margins, data.targets)
        self.weights, self.intercept = weights[:-1] * slope, weights[-1] * slope + intercept
        scores = sigmoid(margins * slope + intercept)
        self.thresholds = tune(scores, data.targets, self.scheme.multi)
        if not grouped:
            return None
        predicted = decide_held_out(scores, data.targets, data.groups, self.scheme.multi)
        return HeldOut("cross-validation", np.arange(len(data)), scores, predicted)

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        return sigmoid(matrix(examples)[:, self.vocabulary] @ self.weights + self.intercept)

    def evidence(self, examples: Sequence[Example], predicted: np.ndarray) -> list[list[Piece]]:
        found = []
        for (document, position), labels in zip(examples, predicted, strict=True):
            features = features_of(document)
            own = slice(*features.bounds[position : position + 2])
            seen = np.isin(features.ids[own], self.vocabulary)
            weights = self.weights[np.searchsorted(self.vocabulary, features.ids[own][seen])] @ labels
            totals = np.bincount(features.anchors[own][seen], weights)
            best = [features.words[n].tolist() for n in np.argsort(-totals)[:3] if totals[n] > 0]
            found.append(sorted((start, end) for start, end in best))
        return found

    def save_weights(self, folder: Path) -> None:
        np.savez(folder / "weights.npz", vocabulary=self.vocabulary, weights=self.weights, intercept=self.intercept)

    def load_weights(self, folder: Path) -> None:
        with np.load(folder / "weights.npz") as stored:
            self.vocabulary, self.weights, self.intercept = stored["vocabulary"], stored["weights"], stored["intercept"]
