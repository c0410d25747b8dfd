"""Many L2-regularised logistic regressions on one sparse matrix, solved together."""

import numpy as np
from scipy import sparse

from mlcore.evaluation.calibration import sigmoid

STEPS = 15
LEVEL_VARIANCE = 10.0  # of the mean log-odds, for one row; it falls with more, to keep the steps well scaled
SMOOTHING = 3.0  # imagined occurrences of each feature that say nothing of the label
EVEN_SHARE = 0.45  # the scale that a feature keeps when it says nothing of the label


def base_rate(targets: np.ndarray, known: np.ndarray) -> np.ndarray:
    return ((targets * known).sum(axis=0) + 0.5) / (known.sum(axis=0) + 1)


def relevance(features: sparse.csr_array, targets: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Features × labels: how large a weight each feature deserves, from its naive Bayes log-odds for the label.

    A few markers decide most labels, and an even penalty would spread their weight over the words around them.
    """
    rate = base_rate(targets, known)
    odds = np.zeros((features.shape[1], targets.shape[1]), dtype=np.float32)
    with_label, without = features.T @ (targets * known), features.T @ ((1 - targets) * known)
    found = with_label + without
    for sign, count, share in ((1, with_label, rate), (-1, without, 1 - rate)):
        imagined = SMOOTHING * np.sqrt(share)
        odds += sign * np.log((count + imagined) / (found * share + imagined))
    return EVEN_SHARE + np.abs(odds)


def solve(
    features: sparse.csr_array, targets: np.ndarray, known: np.ndarray, variances: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (features × labels) and intercepts for the log-odds less the `offsets` (rows × labels).

    Each label minimises Σ log-loss + Σ weight² / (2 · variance) over its known rows, by conjugate gradients on one
    coefficient a row: a step is two sparse products, whatever the number of labels. Features are centred on the
    way, without which the common ones would take most of the steps.
    """
    means = (features.T @ known) / np.maximum(known.sum(axis=0), 1)
    level_variance = LEVEL_VARIANCE / np.sqrt(len(targets) + np.float32(1))

    def model(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        total = coefficients.sum(axis=0)
        weights = features.T @ coefficients
        weights -= means * total
        weights *= variances
        return weights, level_variance * total - _dots(means, weights)

    dual, margins, direction, moved, before = (np.zeros(targets.shape, dtype=np.float32) for _ in range(5))
    margins += offsets
    size_before = np.full(targets.shape[1], np.inf, dtype=np.float32)
    for _ in range(STEPS):
        gradient = known * (sigmoid(margins) - targets) + dual
        weights, intercepts = model(gradient)
        pushed = features @ weights + intercepts
        size = _dots(gradient, pushed)
        carry = np.maximum((size - _dots(before, pushed)) / size_before, 0)
        direction, moved = carry * direction - gradient, carry * moved - pushed
        before, size_before = gradient, np.maximum(size, 1e-12)
        step, stiffness = np.zeros_like(size), np.maximum(_dots(direction, moved), 1e-12)
        reach = np.abs(moved).max(axis=0, initial=0)
        for _ in range(3):
            fitted = sigmoid(margins + step * moved)
            slope = _dots(known * (fitted - targets) + dual, moved) + step * stiffness
            newton = slope / (_dots(known * fitted * (1 - fitted) * moved, moved) + stiffness)
            swing = np.abs(newton) * reach + 1e-6
            step -= newton * np.log1p(swing) / swing  # damped so that the log-loss cannot rise
        dual += step * direction
        margins += step * moved
    return model(dual)


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", left, right)
