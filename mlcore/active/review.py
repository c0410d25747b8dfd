"""Answers worth a second look: those that a cross-validated model disputes, and twins with different labels."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlcore.corpus import Dataset
from mlcore.evaluation.calibration import logit, sigmoid
from mlcore.model import Model, Progress, silent

ROUNDS = 4
DISTRUSTED = 0.8  # an answer that is doubted more than this does not teach the later rounds

SHINGLE = 5  # letters
FEWEST_LETTERS = 20  # a shorter unit takes its meaning from its neighbours
ALIKE = 0.8  # the share of their shingles that twins have in common
BANDS, BAND = 12, 4  # of MinHash: a pair that is just ALIKE meets in some band 998 times in 1,000
MOST_RIVALS = 8  # different answers that a bucket remembers


class Twin(NamedTuple):
    row: int
    other: int
    likeness: float


def second_opinions(model: Model, data: Dataset, progress: Progress = silent) -> np.ndarray | None:
    """Probabilities for each example from models that did not learn its answer; None if there are too few.

    Each round deals the examples into new folds, one by one and not by group: nothing is claimed about unseen
    documents here, and an example's neighbours are its best witnesses.
    """
    random = np.random.default_rng(model.seed)
    total, targets = np.zeros(data.targets.shape), data.targets
    for done in range(ROUNDS):
        progress(done / ROUNDS)
        held_out = model.fit(replace(data, targets=targets, groups=random.permutation(len(data))))
        if held_out is None:
            return None
        total += logit(held_out.scores)
        scores = sigmoid(total / (done + 1))
        # A rare label's examples all look doubtful, so only those below their label's own median are set aside.
        given = np.where(data.targets == 1, scores, np.nan)
        typical = np.array([np.median(x[~np.isnan(x)]) if (~np.isnan(x)).any() else 0 for x in given.T])
        distrusted = (np.abs(data.targets - scores) > DISTRUSTED) & ((data.targets == 0) | (scores < typical / 2))
        targets = np.where(distrusted, np.nan, data.targets)
    return scores


def doubts(targets: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each example, the probability that the model gives against its most disputed known label."""
    return np.nan_to_num(np.abs(targets - scores)).max(axis=1, initial=0)


def twins(texts: Sequence[str], targets: np.ndarray) -> list[Twin]:
    """Each text that has a near-identical one with other labels, and the closest such one found.

    A bucket keeps one text for each answer, so the work is linear even if every text is the same.
    """
    multipliers = np.random.default_rng(0).integers(2**63, size=BANDS * BAND, dtype=np.uint64) | np.uint64(1)
    signatures = {
        row: np.array([(shingles[:, None] * band).min(axis=0).sum() for band in multipliers.reshape(BANDS, BAND)])
        for row, text in enumerate(texts)
        if len(shingles := _shingles(text))
    }
    pairs = set()
    for band in range(BANDS):
        buckets: dict[int, dict[bytes, int]] = {}
        for row, signature in signatures.items():
            if len(rivals := buckets.setdefault(signature[band], {})) < MOST_RIVALS:
                rivals.setdefault(targets[row].tobytes(), row)
        for row, signature in signatures.items():
            pairs |= {(row, other) for other in buckets[signature[band]].values() if other != row}
    closest: dict[int, Twin] = {}
    for row, other in sorted(pairs):
        if (np.abs(targets[row] - targets[other]) == 1).any():
            one, two = _shingles(texts[row]), _shingles(texts[other])
            shared = len(np.intersect1d(one, two, assume_unique=True))
            likeness = shared / (len(one) + len(two) - shared)
            if likeness >= (closest[row].likeness if row in closest else ALIKE):
                closest[row] = Twin(row, other, likeness)
    return list(closest.values())


def _shingles(text: str) -> np.ndarray:
    """Hashes of the runs of letters and digits, whatever their case and whatever stands between them."""
    letters = re.sub(r"[\W_]+", "", text.casefold().replace("ё", "е"))
    if len(letters) < FEWEST_LETTERS:
        return np.zeros(0, dtype=np.uint64)
    codes = np.frombuffer(letters.encode("utf-32-le"), dtype=np.uint32)
    runs = np.zeros(len(codes) - SHINGLE + 1, dtype=np.uint64)
    for shift in range(SHINGLE):
        runs = (runs + codes[shift : shift + len(runs)]) * np.uint64(0x9E3779B97F4A7C15)
    return np.unique(runs ^ runs >> np.uint64(32))
