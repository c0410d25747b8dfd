"""The default strategy's two measures: markers that the answers lack, and units where a label may hide."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlcore.active.cues import BLOCKS, markers
from mlcore.active.features import BITS, Vocabulary, rows_of
from mlcore.active.hints import Hints
from mlcore.corpus import Example
from mlcore.evaluation.calibration import logit

MARKERS = list(BLOCKS).index(markers)
COLD_ANSWERS = 150  # that are chosen for their markers
COLD_SHARE = 0.04  # of all the units, if that is fewer
THRESHOLD_WEIGHT = 0.6  # in the aim; the rest is the label's base rate
LOWEST_AIM = 0.06


def starting(answers: int, pool: int) -> bool:
    return answers < min(COLD_ANSWERS, COLD_SHARE * (answers + pool))


def fresh_markers(candidates: Sequence[Example], known: Sequence[Example], hints: Hints) -> Iterator[int]:
    """Candidates whose markers are common among them, and rare in the known units and the picks before.

    Ends when no candidate with a marker is left.
    """
    rows = [numbers[numbers >> BITS == MARKERS] for numbers in rows_of([*candidates, *known], hints)[0]]
    found = Vocabulary.commonest(rows, 1, 2**BITS).matrix(rows)
    seen, found = found[len(candidates) :].sum(axis=0), found[: len(candidates)]
    worth, left = np.sqrt(found.sum(axis=0)), np.ones(len(candidates))
    while (gains := left * (found @ (worth / (1 + seen) ** 2))).any():
        best = int(gains.argmax())
        left[best] = 0
        seen[found[[best]].indices] += 1
        yield best


def aims(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each label, the log-odds at which to ask: between its base rate and its best threshold.

    Units at the threshold mostly repeat markers that the model knows; those it has missed lie lower. Both ends
    come from the pool's scores together with the answers, since the answers alone are a biased sample.
    """
    chances = -np.sort(-np.vstack([scores, targets == 1]), axis=0)
    hits = chances.cumsum(axis=0)
    # For calibrated scores the best threshold is half of the best expected F1.
    threshold = (hits / (np.arange(1, len(hits) + 1)[:, None] + hits[-1])).max(axis=0)
    aim = THRESHOLD_WEIGHT * logit(threshold) + (1 - THRESHOLD_WEIGHT) * logit(chances.mean(axis=0))
    return np.maximum(aim, logit(np.array(LOWEST_AIM)))
