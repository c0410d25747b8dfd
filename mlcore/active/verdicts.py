"""From a classifier's margins to probabilities and thresholds, leaning on the parser while the answers are few."""

from dataclasses import dataclass

import numpy as np

from mlcore.active.hints import Hints
from mlcore.corpus import Dataset
from mlcore.evaluation.calibration import calibrate, logit, sigmoid
from mlcore.evaluation.splits import folds
from mlcore.evaluation.thresholds import FOLDS, NEVER, always_labelled, learnable, tune
from mlcore.model import HeldOut, decide

LEAST_SLOPE = 0.8  # of calibration
PATIENCE = 2  # a label's examples, given or suggested by the parser, at which answers and parser count equally
OVERRULING_GAIN = (0.3, 0.7)  # shares of the parser's held-out loss removed: overruling starts, and is complete


def folds_or_passages(groups: np.ndarray, count: int) -> np.ndarray:
    """Each row's fold. A single group is cut into passages, which will do to calibrate on but not to claim a score."""
    return folds(groups, count) if len(np.unique(groups)) > 1 else np.arange(len(groups)) * count // max(len(groups), 1)


def apart(targets: np.ndarray) -> bool:
    """Whether no unit has two labels."""
    return bool(((targets == 1).sum(axis=1) < 2).all())


def filled(margins: np.ndarray) -> np.ndarray:
    """A fold that holds all of a label's examples has no opinion on it: its NaNs become the label's mean."""
    typical = np.nansum(margins, axis=0) / np.maximum((~np.isnan(margins)).sum(axis=0), 1)
    return np.where(np.isnan(margins), typical, margins)


@dataclass
class Verdicts:
    """`opinions` are the parser's log-odds, units × guided labels."""

    hints: Hints
    line: np.ndarray  # each label's slope and intercept
    trust: np.ndarray  # for each guided label, the share of its log-odds that the classifier gives
    rivalry: np.ndarray  # whether no unit has two labels, and whether each has exactly one

    @classmethod
    def fitted(
        cls, hints: Hints, margins: np.ndarray, opinions: np.ndarray, targets: np.ndarray, patience: float
    ) -> "Verdicts":
        """From held-out margins. `patience` takes the place of PATIENCE for the seasoned labels."""
        exhaustive = always_labelled(targets, hints.scheme.multi)
        exclusive = not exhaustive and apart(targets)
        answers = targets[:, hints.guided]
        seen = ((answers == 1) | (answers == 0) & (opinions >= logit(hints.thresholds[hints.guided]))).sum(axis=0)
        line = np.array(calibrate(_competing(margins) if exclusive else margins, targets, LEAST_SLOPE))
        # A few templates of one's own miss most of a label, so they give way much sooner.
        trust = np.where(hints.seasoned[hints.guided], seen / (seen + patience), seen**2 / (seen**2 + PATIENCE**2))
        verdicts = cls(hints, line, trust, np.array([exclusive, exhaustive]))
        # Where people plainly label otherwise than the parser, it gives way at once.
        gain = 1 - _loss(verdicts._calibrated(margins)[:, hints.guided], answers) / (_loss(opinions, answers) + 1e-6)
        overruled = np.interp(gain, OVERRULING_GAIN, (0, 1)) * seen**2 / (seen**2 + (2 * PATIENCE) ** 2)
        verdicts.trust = np.maximum(trust, overruled)
        return verdicts

    def probabilities(self, margins: np.ndarray, opinions: np.ndarray) -> np.ndarray:
        odds = self._calibrated(margins)
        odds[:, self.hints.guided] = self._blend(odds, opinions)
        return self._scores(odds)

    def thresholds(self, margins: np.ndarray, targets: np.ndarray, training: np.ndarray) -> np.ndarray:
        """As `tune`, but a guided label's starts at the parser's, and moves from it as its scores do."""
        guided, exhaustive = self.hints.guided, self.rivalry[1]
        tuned = tune(self._scores(self._calibrated(margins)), targets, self.hints.scheme.multi, training)
        if exhaustive:
            tuned[guided] = self._blend(np.where(tuned == NEVER, 0, tuned), np.zeros(guided.sum()))
        else:
            cuts = logit(np.where(learnable(targets), tuned, self.hints.thresholds))
            tuned[guided] = sigmoid(self._blend(cuts, logit(self.hints.thresholds[guided])))
        return tuned

    def held_out(self, margins: np.ndarray, opinions: np.ndarray, data: Dataset) -> HeldOut:
        """Each row is decided by thresholds tuned on other groups."""
        scores = self.probabilities(margins, opinions)
        predicted = np.zeros(scores.shape, dtype=bool)
        fold_of = folds_or_passages(data.groups, FOLDS)
        for fold in np.unique(fold_of):
            held = fold_of == fold
            thresholds = self.thresholds(margins[~held], data.targets[~held], data.targets)
            predicted[held] = decide(scores[held], thresholds, self.hints.scheme.multi)
        return HeldOut("cross-validation", np.arange(len(data)), scores, predicted)

    def _calibrated(self, margins: np.ndarray) -> np.ndarray:
        slopes, levels = self.line
        return slopes * (_competing(margins) if self.rivalry[0] else margins) + levels

    def _blend(self, learnt: np.ndarray, parsers: np.ndarray) -> np.ndarray:
        """The guided labels' columns."""
        return parsers + self.trust * (learnt[..., self.hints.guided] - parsers)

    def _scores(self, odds: np.ndarray) -> np.ndarray:
        scores = sigmoid(odds.clip(-30, 30))
        if self.hints.scheme.multi:
            return scores
        total = scores.sum(axis=1, keepdims=True)
        return scores / (total if self.rivalry[1] else np.maximum(total, 1))


def _loss(odds: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """Each label's log loss."""
    return np.nansum(np.logaddexp(0, odds) - answers * odds, axis=0)


def _competing(margins: np.ndarray) -> np.ndarray:
    """While labels have never come together, the odds of one count against the others, as in a softmax."""
    odds = np.exp(margins.clip(max=20))
    return margins - np.log1p(odds.sum(axis=1, keepdims=True) - odds)
