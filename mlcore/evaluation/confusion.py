"""The confusion matrix for one label a unit or several. Rows are answers, columns predictions, and "none" is last.

Each label that a unit was given weighs 1. If it was predicted too, it goes on the diagonal. If it was missed, it
is shared equally among the unit's wrongly predicted labels, or goes to the "none" column where there are none.
A wrongly predicted label that no missed label accounts for goes to the "none" row, and so does, on the diagonal,
a unit with no label on either side. So a label's row sums to its support, and its normalised diagonal is its recall.
An unknown (NaN) label is left out on both sides, and a unit with one is never counted as rightly "none".
"""

import numpy as np

from mlcore.evaluation.metrics import outcomes


def confusion(targets: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Weights, (labels + 1) × (labels + 1)."""
    right, missed, guessed = _sides(targets, predicted)
    return np.diag(right.sum(axis=0)) + missed.T @ guessed


def cell_rows(targets: np.ndarray, predicted: np.ndarray, true: int, guessed: int) -> np.ndarray:
    """The rows that add weight to a cell."""
    right, missed, instead = _sides(targets, predicted)
    return np.flatnonzero(right[:, true] if true == guessed else missed[:, true] * instead[:, guessed])


def _sides(targets: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each unit: what was right, what was missed, and the shares of what was predicted instead."""
    hits, false_alarms, misses = outcomes(targets, predicted)
    any_false, any_missed = false_alarms.any(axis=1), misses.any(axis=1)
    shares = np.where(any_missed, np.maximum(false_alarms.sum(axis=1), 1), 1)
    return (
        np.column_stack([hits, (targets == 0).all(axis=1) & ~any_false]),
        np.column_stack([misses, any_false & ~any_missed]).astype(float),
        np.column_stack([false_alarms, any_missed & ~any_false]) / shares[:, None],
    )
