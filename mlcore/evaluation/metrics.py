"""Scores of predictions against answers, with intervals. A NaN target is left out for its label."""

from collections.abc import Sequence
from typing import Any

import numpy as np

RESAMPLES = 1000
FEWEST_GROUPS = 5  # below this, units are resampled instead
MOST_BINS = 300  # more groups are pooled at random, which keeps the variance and bounds the work
Z = 1.96  # the intervals hold 95%


def summary(
    targets: np.ndarray,
    predicted: np.ndarray,
    scores: np.ndarray,
    groups: np.ndarray,
    labels: Sequence[str],
    multi: bool,
) -> dict[str, Any]:
    """All the figures of a dashboard, as JSON; None where one is undefined.

    Macro-F1 averages over the labels that were given or predicted at least once. Accuracy is the share of units
    with every known label right. "resampled" says what the bootstrap drew: "groups", or "units" where groups are
    too few; the latter ignores the differences between documents.
    """
    counted = outcomes(targets, predicted)
    totals = counted.sum(axis=1)
    by_group = len(np.unique(groups)) >= FEWEST_GROUPS
    drawn = _rates(_resample(counted, groups if by_group else np.arange(len(targets))))
    rates, (hits, false_alarms, misses) = _rates(totals), totals
    # Two hits out of two would resample to [1, 1], so no interval is narrower than Wilson's.
    overlap = _wilson(hits, hits + false_alarms + misses)
    least = {
        "precision": _wilson(hits, hits + false_alarms),
        "recall": _wilson(hits, hits + misses),
        "f1": 2 * overlap / (1 + overlap),
    }
    per_label: dict[str, dict[str, Any]] = {}
    for n, code in enumerate(labels):
        per_label[code] = {"support": int(hits[n] + misses[n])}
        for name, values in rates.items():
            per_label[code][name] = _number(values[n])
            per_label[code][f"{name}_interval"] = _interval(drawn[name][:, n], least[name][:, n])
    unknown = np.isnan(targets)
    right = (counted[1:].sum(axis=(0, 2)) == 0)[~unknown.all(axis=1)]
    return {
        "n": len(targets),
        "masked": int(unknown.any(axis=1).sum()),
        "resampled": "groups" if by_group else "units",
        "macro_f1": _number(_mean(rates["f1"])),
        "macro_f1_interval": _interval(_mean(drawn["f1"])),
        "micro_f1": _number(_rates(totals.sum(axis=1))["f1"]),
        "accuracy": _number(_ratio(right.sum(), len(right))),
        "mean_average_precision": _number(mean_average_precision(targets, scores)),
        "baseline": _baseline(targets, multi),
        "labels": per_label,
    }


def outcomes(targets: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Hits, false alarms and misses: 3 × units × labels."""
    predicted = predicted.astype(bool)
    return np.stack([(targets == 1) & predicted, (targets == 0) & predicted, (targets == 1) & ~predicted])


def macro_f1(targets: np.ndarray, predicted: np.ndarray) -> float:
    """NaN where no label was given or predicted."""
    return float(_mean(_rates(outcomes(targets, predicted).sum(axis=1))["f1"]))


def mean_average_precision(targets: np.ndarray, scores: np.ndarray) -> float:
    """Over the labels that were given at least once; NaN where none was."""
    precisions = []
    for truth, score in zip(targets.T, scores.T, strict=True):
        known, positive = np.sort(score[~np.isnan(truth)]), np.sort(score[truth == 1])
        found = len(positive) - np.searchsorted(positive, positive)
        precisions.append(_mean(found / (len(known) - np.searchsorted(known, positive))))
    return float(_mean(np.array(precisions)))


def _baseline(targets: np.ndarray, multi: bool) -> dict[str, Any]:
    """The best that can be done without reading the text."""
    support = (targets == 1).sum(axis=0)
    always = support > 0
    if not multi and always.any():
        always = np.arange(len(support)) == support.argmax()
    score = macro_f1(targets, np.broadcast_to(always, targets.shape))
    return {"name": "every label" if multi else "most frequent label", "macro_f1": _number(score)}


def _resample(counted: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The totals of each outcome in each bootstrap sample: 3 × samples × labels."""
    random = np.random.default_rng(0)
    names, members = np.unique(groups, return_inverse=True)
    bins = max(1, min(len(names), MOST_BINS))
    kind, row, label = np.nonzero(counted)
    totals = np.zeros((3, bins, counted.shape[2]))
    np.add.at(totals, (kind, (random.permutation(len(names)) % bins)[members[row]], label), 1)
    draws = random.integers(bins, size=(RESAMPLES, bins)) + bins * np.arange(RESAMPLES)[:, None]
    return np.bincount(draws.ravel(), minlength=RESAMPLES * bins).reshape(RESAMPLES, bins).astype(float) @ totals


def _rates(totals: np.ndarray) -> dict[str, np.ndarray]:
    hits, false_alarms, misses = totals
    return {
        "precision": _ratio(hits, hits + false_alarms),
        "recall": _ratio(hits, hits + misses),
        "f1": _ratio(2 * hits, 2 * hits + false_alarms + misses),
    }


def _wilson(hits: np.ndarray, trials: np.ndarray) -> np.ndarray:
    spread = Z * np.sqrt(_ratio(hits * (trials - hits), trials) + Z**2 / 4)
    return np.clip((hits + Z**2 / 2 + np.stack([-spread, spread])) / (trials + Z**2), 0, 1)


def _interval(drawn: np.ndarray, least: np.ndarray | None = None) -> list[float] | None:
    drawn = drawn[~np.isnan(drawn)]
    if not drawn.size:
        return None
    ends = np.quantile(drawn, [0.025, 0.975])
    if least is not None:
        ends = np.append(ends, least)
    return [float(ends.min()), float(ends.max())]


def _ratio(part: Any, whole: Any) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)


def _mean(values: np.ndarray) -> np.ndarray:
    """Over the last axis, without its NaNs."""
    return _ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


def _number(value: Any) -> float | None:
    return None if np.isnan(value) else float(value)
