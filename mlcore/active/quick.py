"""The quick model: a logistic regression a label on sparse features, retrained after every answer."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from mlcore.active.features import VERSION, Vocabulary, chunks, features_of, numbers_of, strongest_words
from mlcore.active.logistic import base_rate, relevance, solve
from mlcore.corpus import Dataset, Example
from mlcore.evaluation.calibration import calibrate, logit, sigmoid
from mlcore.evaluation.splits import folds
from mlcore.evaluation.thresholds import always_labelled, decide_held_out, learnable, tune
from mlcore.language.parse import Piece
from mlcore.model import HeldOut, Model, Progress, silent
from mlcore.problem import Problem

DEFAULTS = {"variance": 4.5, "folds": 5}  # the weights' prior variance is divided by the root of the number of answers
FEW_ANSWERS = 100  # until then, a feature that was seen once counts too
MOST_FEATURES = 200_000
FEATURES_AT_ONCE = 5_000_000  # in scoring
LEAST_SLOPE = 0.8  # of calibration
EVIDENCE_WORDS = 3


class QuickModel(Model):
    kind = "quick"

    vocabulary: Vocabulary
    weights: np.ndarray  # columns × labels
    intercepts: np.ndarray
    calibration: np.ndarray  # slopes and intercepts
    exclusive: bool  # no unit has two labels
    exhaustive: bool  # every unit has exactly one label

    def fit(self, data: Dataset, progress: Progress = silent) -> HeldOut | None:
        """A single group is cut into passages to calibrate and tune on, and no held-out scores are claimed."""
        self.settings = DEFAULTS | self.settings
        progress(0.0)
        rows = numbers_of(data.examples, self.scheme.unit)
        self.vocabulary = Vocabulary.commonest(rows, 1 if len(data) < FEW_ANSWERS else 2, MOST_FEATURES)
        self.exhaustive = always_labelled(data.targets, self.scheme.multi)
        self.exclusive = not self.exhaustive and not ((data.targets == 1).sum(axis=1) > 1).any()
        features = self._features(data.examples, rows)

        count = self.settings["folds"]
        grouped = len(np.unique(data.groups)) > 1
        fold_of = folds(data.groups, count) if grouped else np.arange(len(data)) * count // len(data)
        margins = np.zeros(data.targets.shape)
        for fold in np.unique(fold_of):
            progress(float(fold + 1) / (count + 2))
            held = fold_of == fold
            rest = np.where(held[:, None], np.nan, data.targets)
            weights, intercepts = self._learn(features, rest)
            margins[held] = np.where(learnable(rest), features[held] @ weights + intercepts, np.nan)
        # A fold that holds all of a label's examples has no opinion on it.
        typical = np.nansum(margins, axis=0) / np.maximum((~np.isnan(margins)).sum(axis=0), 1)
        margins = np.where(np.isnan(margins), typical, margins)
        progress((count + 1) / (count + 2))
        weights, intercepts = self._learn(features, data.targets)

        base = logit(base_rate(data.targets == 1, ~np.isnan(data.targets)))
        # Rounded as they are stored, so that a loaded model gives the same scores.
        self.weights = weights.astype(np.float16).astype(np.float32)
        self.intercepts = intercepts + base
        self.calibration = np.array(calibrate(self._competing(margins + base), data.targets, LEAST_SLOPE))
        scores = self._probabilities(margins + base)
        self.thresholds = tune(scores, data.targets, self.scheme.multi)
        self.report = {"features": len(self.vocabulary.numbers)}
        if not grouped:
            return None
        predicted = decide_held_out(scores, data.targets, data.groups, self.scheme.multi)
        return HeldOut("cross-validation", np.arange(len(data)), scores, predicted)

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        rows = numbers_of(examples, self.scheme.unit)
        margins = np.zeros((len(examples), len(self.scheme.labels)))
        for chunk in chunks(range(len(rows)), [len(row) for row in rows], FEATURES_AT_ONCE):
            margins[chunk] = self._features([examples[n] for n in chunk], [rows[n] for n in chunk]) @ self.weights
        return self._probabilities(margins + self.intercepts)

    def evidence(self, examples: Sequence[Example], predicted: np.ndarray) -> list[list[Piece]]:
        features = features_of(examples, self.scheme.unit)
        found = self.vocabulary.matrix(numbers_of(examples, self.scheme.unit))
        return [
            strongest_words(example, features[example.document], self.weights[columns] @ labels, EVIDENCE_WORDS)
            for example, labels, columns in zip(
                examples, predicted, np.split(found.indices, found.indptr[1:])[:-1], strict=True
            )
        ]

    def save_weights(self, folder: Path) -> None:
        np.savez(
            folder / "weights.npz",
            version=VERSION,
            vocabulary=self.vocabulary.numbers,
            weights=self.weights.astype(np.float16),
            intercepts=self.intercepts,
            calibration=self.calibration,
            exclusive=self.exclusive,
            exhaustive=self.exhaustive,
        )

    def load_weights(self, folder: Path) -> None:
        with np.load(folder / "weights.npz") as stored:
            if stored["version"] != VERSION:
                raise Problem("This quick model was saved by another version of Klauza. Train it again.")
            self.vocabulary = Vocabulary(stored["vocabulary"])
            self.weights = stored["weights"].astype(np.float32)
            self.intercepts = stored["intercepts"]
            self.calibration = stored["calibration"]
            self.exclusive, self.exhaustive = bool(stored["exclusive"]), bool(stored["exhaustive"])

    def _features(self, examples: Sequence[Example], rows: Sequence[np.ndarray]) -> sparse.csr_array:
        """Blocks of columns side by side, the hashed cues first. Values are float32, from 0 to 1."""
        return sparse.hstack([self.vocabulary.matrix(rows)], format="csr")

    def _scales(self) -> np.ndarray:
        """How large each weight is expected to be before any answer: the blocks' columns × labels."""
        return np.vstack([np.tile(self.vocabulary.scales[:, None], len(self.scheme.labels))])

    def _learn(self, features: sparse.csr_array, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Weights and intercepts, all zero for a label that is not `learnable`."""
        known = (~np.isnan(targets) & learnable(targets)).astype(np.float32)
        given = (targets == 1).astype(np.float32)
        variance = self.settings["variance"] / (len(targets) + 1) ** 0.5
        return solve(features, given, known, variance * (self._scales() * relevance(features, given, known)) ** 2)

    def _competing(self, margins: np.ndarray) -> np.ndarray:
        """While labels have never come together, the odds of one count against the others, as in a softmax."""
        if not self.exclusive:
            return margins
        odds = np.exp(margins.clip(max=20))
        return margins - np.log1p(odds.sum(axis=1, keepdims=True) - odds)

    def _probabilities(self, margins: np.ndarray) -> np.ndarray:
        slopes, levels = self.calibration
        scores = sigmoid((slopes * self._competing(margins) + levels).clip(-30, 30))
        if self.scheme.multi:
            return scores
        total = scores.sum(axis=1, keepdims=True)
        return scores / (total if self.exhaustive else np.maximum(total, 1))
