"""Silhouettes and probes, layer by layer, with intervals. For workers and notebooks."""

from typing import Any

import numpy as np

from analysis.comparison.measures import MEASURES, estimate, measured, samples
from mlcore.bert.layer_probes import probe, probe_folds, verdicts
from mlcore.bert.layers import partitions, silhouettes
from mlcore.evaluation.metrics import FEWEST_GROUPS
from mlcore.model import Progress, silent

PROBED = ("f1", "precision", "recall", "accuracy")


def curves(
    tuned: np.ndarray,
    untuned: np.ndarray,
    frozen: int,
    targets: np.ndarray,
    groups: np.ndarray,
    multi: bool,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Under "tuned", "untuned" and "shuffled": [layer][measure][label, then all labels] = {"value", "interval"}.

    "shuffled" is the tuned encoder with the answers dealt out at random, in the same folds.
    """
    fold_of, weights = probe_folds(groups), list(samples(groups))
    shuffled = np.random.default_rng(0).permutation(targets)
    found: dict[str, Any] = {"tuned": [], "untuned": [], "shuffled": []}
    for number in range(len(tuned)):
        progress(number / len(tuned))
        real, control = _measure(tuned[number], [targets, shuffled], fold_of, weights, multi)
        found["tuned"].append(real)
        found["shuffled"].append(control)
        found["untuned"] += [real] if number < frozen else _measure(untuned[number], [targets], fold_of, weights, multi)
    distinct = len(np.unique(groups))
    return found | {
        "folds": int(fold_of.max()) + 1,
        "folded": "groups" if distinct > 1 else "units",
        "resampled": "groups" if distinct >= FEWEST_GROUPS else "units",
    }


def _measure(
    vectors: np.ndarray, answers: list[np.ndarray], fold_of: np.ndarray, weights: list[np.ndarray], multi: bool
) -> list[dict[str, Any]]:
    """One layer against each set of answers."""
    widths = silhouettes(vectors, [classes for targets in answers for classes in partitions(targets, multi)])
    scores = probe(vectors, np.hstack(answers), fold_of)
    found = []
    for targets, width, score in zip(answers, *(np.hsplit(x, len(answers)) for x in (widths, scores)), strict=True):
        predicted = verdicts(score, targets, multi)
        drawn = np.concatenate([measured(targets, predicted, score, part) for part in weights], axis=2)
        measures = {name: drawn[MEASURES.index(name)] for name in PROBED}
        measures["silhouette"] = np.hstack([_mean_widths(width, part, multi) for part in weights])
        found.append({name: [_estimate(label) for label in values] for name, values in measures.items()})
    return found


def _estimate(drawn: np.ndarray) -> dict[str, Any]:
    """No hits, or no errors, resample to a single point, which would claim a certainty that is not there."""
    found: dict[str, Any] = estimate(drawn)
    return found | {"interval": None} if len(set(found["interval"] or ())) < 2 else found


def _mean_widths(widths: np.ndarray, weights: np.ndarray, multi: bool) -> np.ndarray:
    """(Labels, then all of them) × samples. With several labels a text, "all" is the mean over the labels."""
    with np.errstate(invalid="ignore"):
        means = ((weights @ np.nan_to_num(widths)) / (weights @ ~np.isnan(widths))).T
        return np.vstack([means, np.nansum(means, axis=0) / (~np.isnan(means)).sum(axis=0)]) if multi else means
