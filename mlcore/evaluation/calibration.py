"""Platt scaling: a line for each label that turns held-out margins into the log-odds of being right."""

import numpy as np

STEPS = 12
SLOPE_PRIOR = 30.0  # how firmly the slope is held at 1: a few positives say little about it


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def logit(scores: np.ndarray) -> np.ndarray:
    scores = np.clip(scores, 1e-6, 1 - 1e-6)
    return np.log(scores / (1 - scores))


def calibrate(margins: np.ndarray, targets: np.ndarray, least_slope: float = 0.2) -> tuple[np.ndarray, np.ndarray]:
    """Each label's slope and intercept. NaN targets are left out.

    The slope has a floor because a few unlike documents can rank each other backwards, which says nothing of the next.
    """
    known = ~np.isnan(targets)
    positives, negatives = (targets == 1).sum(axis=0), (targets == 0).sum(axis=0)
    # Platt's softened targets keep a handful of answers from giving certainty.
    wanted = np.where(targets == 1, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    centre = (known * margins).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    margins = margins - centre
    slope, level = np.ones(len(centre)), logit((positives + 1) / (positives + negatives + 2))
    for _ in range(STEPS):  # Newton's method, in bounded steps
        fitted = sigmoid(slope * margins + level)
        error, weight = known * (fitted - wanted), known * fitted * (1 - fitted)
        by_slope, by_level = (error * margins).sum(axis=0) + SLOPE_PRIOR * (slope - 1), error.sum(axis=0)
        tilted = weight * margins
        a, b, c = (tilted * margins).sum(axis=0) + SLOPE_PRIOR, tilted.sum(axis=0), weight.sum(axis=0) + 1e-3
        slope_step = np.clip((c * by_slope - b * by_level) / (a * c - b * b), -slope, slope / 2)
        slope_step = np.minimum(slope_step, slope - least_slope)
        slope, level = slope - slope_step, level - np.clip((by_level - b * slope_step) / c, -1.5, 1.5)
    return slope, level - slope * centre
