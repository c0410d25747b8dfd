"""Many L2-regularised logistic regressions on one sparse matrix, solved together."""

import numpy as np
from scipy import sparse

from mlcore.evaluation.calibration import sigmoid

STEPS = 30


def solve(features: sparse.csr_array, targets: np.ndarray, costs: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Weights, features × problems. Each column minimises Σ cost · log-loss + Σ weight² / (2 · variance).

    Conjugate gradients on one coefficient a row: a step is two sparse products, whatever the number of problems.
    """
    dual, margins, direction, moved, before = (np.zeros(targets.shape, dtype=np.float32) for _ in range(5))
    size_before = np.full(targets.shape[1], np.inf, dtype=np.float32)
    for _ in range(STEPS):
        gradient = costs * (sigmoid(margins) - targets) + dual
        spread = features.T @ gradient
        spread *= variances
        pushed = features @ spread
        size = _dots(gradient, pushed)
        carry = np.maximum((size - _dots(before, pushed)) / size_before, 0)
        direction, moved = carry * direction - gradient, carry * moved - pushed
        before, size_before = gradient, np.maximum(size, 1e-12)
        step, stiffness = np.zeros_like(size), np.maximum(_dots(direction, moved), 1e-12)
        reach = np.abs(moved).max(axis=0, initial=0)
        for _ in range(3):
            fitted = sigmoid(margins + step * moved)
            slope = _dots(costs * (fitted - targets) + dual, moved) + step * stiffness
            newton = slope / (_dots(costs * fitted * (1 - fitted) * moved, moved) + stiffness)
            swing = np.abs(newton) * reach + 1e-6
            step -= newton * np.log1p(swing) / swing  # damped so that the log-loss cannot rise
        dual += step * direction
        margins += step * moved
    return variances * (features.T @ dual)


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", left, right)
