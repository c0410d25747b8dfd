"""From a classifier's margins to probabilities and thresholds, leaning on the parser while the answers are few."""

from dataclasses import dataclass

import numpy as np

from mlcore.active.hints import Hints
from mlcore.corpus import Dataset
from mlcore.evaluation.calibration import calibrate, logit, sigmoid
from mlcore.evaluation.splits import folds
from mlcore.evaluation.thresholds import FOLDS, NEVER, always_labelled, learnable, tune
from mlcore.model import decide

LEAST_SLOPE = 0.8  # of calibration
PATIENCE = 10  # a label's examples, given or suggested by the parser, at which answers and parser count equally
THRESHOLD_PATIENCE = 40


def folds_or_passages(groups: np.ndarray, count: int) -> np.ndarray:
    """Each row's fold. A single group is cut into passages, which will do to calibrate on but not to claim a score."""
    return folds(groups, count) if len(np.unique(groups)) > 1 else np.arange(len(groups)) * count // max(len(groups), 1)


def filled(margins: np.ndarray) -> np.ndarray:
    """A fold that holds all of a label's examples has no opinion on it: its NaNs become the label's mean."""
    typical = np.nansum(margins, axis=0) / np.maximum((~np.isnan(margins)).sum(axis=0), 1)
    return np.where(np.isnan(margins), typical, margins)


@dataclass
class Verdicts:
    """`opinions` are the parser's log-odds, units × guided labels."""

    hints: Hints
    line: np.ndarray  # each label's slope and intercept
    seen: np.ndarray  # for each guided label, its examples among the answers
    rivalry: np.ndarray  # whether no unit has two labels, and whether each has exactly one
    patience: float = PATIENCE

    @classmethod
    def fitted(
        cls, hints: Hints, margins: np.ndarray, opinions: np.ndarray, targets: np.ndarray, patience: float = PATIENCE
    ) -> "Verdicts":
        """From held-out margins."""
        exhaustive = always_labelled(targets, hints.scheme.multi)
        exclusive = not exhaustive and not ((targets == 1).sum(axis=1) > 1).any()
        answers = targets[:, hints.guided]
        seen = ((answers == 1) | (answers == 0) & (opinions >= logit(hints.thresholds[hints.guided]))).sum(axis=0)
        line = np.array(calibrate(_competing(margins) if exclusive else margins, targets, LEAST_SLOPE))
        return cls(hints, line, seen, np.array([exclusive, exhaustive]), patience)

    def probabilities(self, margins: np.ndarray, opinions: np.ndarray) -> np.ndarray:
        (slopes, levels), (exclusive, exhaustive), guided = self.line, self.rivalry, self.hints.guided
        odds = slopes * (_competing(margins) if exclusive else margins) + levels
        odds[:, guided] = opinions + self.seen / (self.seen + self.patience) * (odds[:, guided] - opinions)
        scores = sigmoid(odds.clip(-30, 30))
        if self.hints.scheme.multi:
            return scores
        total = scores.sum(axis=1, keepdims=True)
        return scores / (total if exhaustive else np.maximum(total, 1))

    def thresholds(self, scores: np.ndarray, targets: np.ndarray, training: np.ndarray) -> np.ndarray:
        """As `tune`, but a guided label starts at the parser's threshold, even if nobody has given it."""
        guided = self.hints.guided
        tuned = tune(scores, targets, self.hints.scheme.multi, training)
        positives = (targets == 1).sum(axis=0) * learnable(targets)
        trust = np.where(guided, positives / (positives + THRESHOLD_PATIENCE), 1)
        if self.rivalry[1]:
            return np.where(guided & (tuned == NEVER), 0, trust * tuned)
        return trust * tuned + (1 - trust) * self.hints.thresholds

    def held_out(self, scores: np.ndarray, data: Dataset) -> np.ndarray:
        """Predictions for held-out scores, each by thresholds tuned on other groups."""
        predicted = np.zeros(scores.shape, dtype=bool)
        fold_of = folds_or_passages(data.groups, FOLDS)
        for fold in np.unique(fold_of):
            held = fold_of == fold
            thresholds = self.thresholds(scores[~held], data.targets[~held], data.targets)
            predicted[held] = decide(scores[held], thresholds, self.hints.scheme.multi)
        return predicted


def _competing(margins: np.ndarray) -> np.ndarray:
    """While labels have never come together, the odds of one count against the others, as in a softmax."""
    odds = np.exp(margins.clip(max=20))
    return margins - np.log1p(odds.sum(axis=1, keepdims=True) - odds)
