"""The third paper's six measures, on the answers as they are and on bootstrap samples that all models share."""

from collections.abc import Iterator

import numpy as np

from mlcore.evaluation.metrics import FEWEST_GROUPS, RESAMPLES, outcomes

MEASURES = ("accuracy", "precision", "recall", "f1", "roc_auc", "pr_auc")
CELLS_AT_ONCE = 2_000_000


def samples(groups: np.ndarray) -> Iterator[np.ndarray]:
    """How often each unit is drawn, some samples × units at a time. The first sample is every unit once."""
    names, members = np.unique(groups, return_inverse=True)
    count, members = (len(names), members) if len(names) >= FEWEST_GROUPS else (len(groups), np.arange(len(groups)))
    random, step = np.random.default_rng(0), max(1, CELLS_AT_ONCE // len(groups))
    yield np.ones((1, len(groups)))
    for start in range(0, RESAMPLES, step):
        draws = random.multinomial(count, np.full(count, 1 / count), min(step, RESAMPLES - start))
        yield draws[:, members].astype(float)


def measured(targets: np.ndarray, predicted: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Measures × (labels, then all of them together) × samples; NaN where one is undefined.

    Together, accuracy is the share of units wholly right, and the rest are means: precision, recall and F1 over the
    labels given or predicted at least once, and the areas over the labels for which they are defined.
    """
    counted, known = outcomes(targets, predicted), ~np.isnan(targets)
    hits, false_alarms, misses = weights @ counted
    wrong, answered = counted[1] | counted[2], known.any(axis=1)
    with np.errstate(invalid="ignore"):
        rates = [hits / (hits + false_alarms), hits / (hits + misses), 2 * hits / (2 * hits + false_alarms + misses)]
        areas = np.stack([_areas(truth, score, weights) for truth, score in zip(targets.T, scores.T, strict=True)], -1)
        by_label = np.stack([1 - (false_alarms + misses) / (weights @ known), *rates, *areas])
        together = np.stack(
            [
                1 - (weights @ wrong.any(axis=1)) / (weights @ answered),
                *np.nansum(rates, axis=2) / (hits + false_alarms + misses > 0).sum(axis=1),
                *np.nansum(areas, axis=2) / (~np.isnan(areas)).sum(axis=2),
            ]
        )
    return np.concatenate([by_label, together[..., None]], axis=2).transpose(0, 2, 1)


def ranked(truth: np.ndarray, score: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hits and false alarms as the threshold falls through each different score: samples × (1 + scores)."""
    order = np.argsort(-score, kind="stable")
    order = order[~np.isnan(truth[order])]
    ends = np.flatnonzero(np.diff(score[order], append=-np.inf))
    hits, false_alarms = ((weights[:, order] * (truth[order] == side)).cumsum(axis=1)[:, ends] for side in (1, 0))
    return np.pad(hits, ((0, 0), (1, 0))), np.pad(false_alarms, ((0, 0), (1, 0)))


def _areas(truth: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Under the ROC curve, and average precision."""
    hits, false_alarms = ranked(truth, score, weights)
    roc = np.trapezoid(hits, false_alarms, axis=1) / (hits[:, -1] * false_alarms[:, -1])
    precision = hits[:, 1:] / np.maximum(hits + false_alarms, 1)[:, 1:]
    return np.stack([roc, (np.diff(hits) * precision).sum(axis=1) / hits[:, -1]])


def estimate(drawn: np.ndarray) -> dict[str, float | list[float] | None]:
    """From the values of one measure in all the samples."""
    others = drawn[1:][~np.isnan(drawn[1:])]
    defined = not np.isnan(drawn[0])
    return {
        "value": float(drawn[0]) if defined else None,
        "interval": np.quantile(others, [0.025, 0.975]).tolist() if defined and others.size else None,
    }


def trivial(targets: np.ndarray) -> dict[str, np.ndarray]:
    """Predictions that read no text."""
    answers, counts = np.unique(targets == 1, axis=0, return_counts=True)
    return {
        "commonest": np.broadcast_to(answers[counts.argmax()], targets.shape),
        "always": np.ones(targets.shape, dtype=bool),
    }
