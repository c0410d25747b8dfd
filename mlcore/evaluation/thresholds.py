"""Thresholds for `decide`, tuned for F1 on any model's held-out probabilities."""

import numpy as np

from mlcore.evaluation.calibration import calibrate, logit, sigmoid
from mlcore.evaluation.splits import folds
from mlcore.model import decide

NEVER = 2.0  # a threshold that no probability reaches
FOLDS = 3
LEAST_SPREAD = 1.2  # of log-odds
TRUST = 500  # the number of positives at which the answers count as much as the curve fitted to them
LEAD_TRUST = 200  # the number of answers at which a label gets half of its tuned head start over the others
LONGEST_LEAD = 0.5


def tune(scores: np.ndarray, targets: np.ndarray, multi: bool, training: np.ndarray | None = None) -> np.ndarray:
    """Each label's threshold. `training` is all the targets that the model learnt from, if not just `targets`.

    With few positives the best cut is mostly luck, so each answer is blended with its calibrated probability.
    A label never given is never predicted. A one-label scheme always gets a label, unless some unit had none.
    """
    training = targets if training is None else training
    thresholds = np.full(targets.shape[1], 0.5)
    margins = logit(scores)
    if len(margins):  # some models rank well and still keep every score near one value
        margins = margins * np.maximum(1, LEAST_SPREAD / (margins.std(axis=0) + 1e-6))
    slope, intercept = calibrate(margins, targets)
    expected = sigmoid(slope * margins + intercept)
    for label in np.flatnonzero(learnable(targets)):
        known = ~np.isnan(targets[:, label])
        truth = targets[known, label]
        trust = truth.sum() / (truth.sum() + TRUST)
        thresholds[label] = _best_cut(scores[known, label], trust * truth + (1 - trust) * expected[known, label])
    seen = (training == 1).any(axis=0)
    if always_labelled(training, multi):
        # All pass, and the differences choose among them. The likeliest label loses only on good evidence.
        lead = (thresholds[seen].max() - thresholds) * len(targets) / (len(targets) + LEAD_TRUST)
        thresholds = -np.minimum(lead, LONGEST_LEAD)
    return np.where(seen, thresholds, NEVER)


def learnable(targets: np.ndarray) -> np.ndarray:
    """The labels that have both a yes and a no."""
    return (targets == 1).any(axis=0) & (targets == 0).any(axis=0)


def always_labelled(targets: np.ndarray, multi: bool) -> bool:
    """Whether the scheme has one label a unit and nobody has answered that none applies."""
    return bool(not multi and (targets == 1).any() and not (targets == 0).all(axis=1).any())


def decide_held_out(
    scores: np.ndarray, targets: np.ndarray, groups: np.ndarray, multi: bool, training: np.ndarray | None = None
) -> np.ndarray:
    """Predictions for held-out rows, each by thresholds tuned on other groups; untuned where there is one group."""
    training = targets if training is None else training
    predicted = np.zeros(scores.shape, dtype=bool)
    fold_of = folds(groups, FOLDS)
    for fold in np.unique(fold_of):
        held = fold_of == fold
        predicted[held] = decide(scores[held], tune(scores[~held], targets[~held], multi, training), multi)
    return predicted


def _best_cut(scores: np.ndarray, targets: np.ndarray) -> float:
    """Midway between the lowest score to take and the highest to leave."""
    levels, level_of, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    hits = np.bincount(level_of, targets).cumsum()
    best = np.argmax(hits / (sizes.cumsum() + hits[-1]))
    return float(-(levels[best] + np.append(levels, levels[-1])[best + 1]) / 2)
