"""What to label next: each label's most uncertain units in turn, mixed with unlike ones and random ones."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from types import SimpleNamespace
from typing import Literal, NamedTuple
from zlib import crc32

import numpy as np
from modAL.batch import ranked_batch
from modAL.uncertainty import margin_sampling, uncertainty_sampling

from mlcore.corpus import Dataset, Example
from mlcore.evaluation.calibration import logit, sigmoid
from mlcore.evaluation.thresholds import learnable
from mlcore.model import Model

Reason = Literal["uncertain", "diverse", "random"]
SHARES: dict[Reason, float] = {"uncertain": 0.75, "diverse": 0.15, "random": 0.1}
SHORTLIST = 200  # candidates for diversity, and as many labelled units to compare them with
DIMENSIONS = 512
GIVEN = SimpleNamespace(predict_proba=lambda probabilities: probabilities)  # modAL's view of scores already computed


class Choice(NamedTuple):
    row: int  # in the pool
    reason: Reason
    label: int | None  # the column that the model is unsure of


def choose(
    model: Model, pool: Sequence[Example], scores: np.ndarray, labelled: Dataset, count: int, seed: int
) -> list[Choice]:
    """Up to `count` different units of the pool, best first. `scores` are the model's, pool × labels.

    People mostly take the head of a queue before it is rewritten, so every place, the first too, draws its reason
    and label afresh from `seed` and the number of answers.
    """
    count = min(count, len(pool))
    if not count:
        return []
    random = np.random.default_rng([seed, len(labelled)])
    shuffled = random.permutation(len(pool))  # breaks ties, so that they do not all fall in the first document
    scores = scores[shuffled]
    learnt = np.flatnonzero(learnable(labelled.targets))
    reasons = [list(SHARES)[n] for n in random.choice(len(SHARES), count, p=list(SHARES.values()))]
    if not learnt.size:
        reasons = ["diverse" if reason == "uncertain" else reason for reason in reasons]
    doubts = {int(label): _doubtful(model, scores, label, count) for label in random.permutation(learnt)}
    turns = cycle(doubts)
    # Scraps of two or three words are unlike everything and teach nothing, so the longer half of a sample competes.
    sample = random.permutation(len(pool))[: 2 * max(SHORTLIST, count)]
    sample = sample[np.argsort([-len(pool[row].text) for row in shuffled[sample]], kind="stable")]
    shortlist = sample[: (len(sample) + 1) // 2]
    known = [labelled.examples[row] for row in random.permutation(len(labelled))[:SHORTLIST]]
    unlike = _unlike([pool[row] for row in shuffled[shortlist]], known, reasons.count("diverse"))
    others = {"diverse": iter([*shortlist[unlike], *sample]), "random": iter(random.permutation(len(pool)))}
    chosen: dict[int, Choice] = {}
    for reason in reasons:
        label = next(turns) if reason == "uncertain" else None
        place = next(int(n) for n in (others[reason] if label is None else doubts[label]) if n not in chosen)
        chosen[place] = Choice(int(shuffled[place]), reason, label)
    return list(chosen.values())


def _doubtful(model: Model, scores: np.ndarray, label: int, count: int) -> Iterator[int]:
    """The rows nearest to the model's decision on one label, nearest first."""
    if model.scheme.multi or model.thresholds[label] > 0:
        # modAL's measures mislead on several labels at once, so each is a yes or no that is even at its threshold.
        yes = sigmoid(logit(scores[:, label]) - logit(model.thresholds[label]))
        rows, doubt = uncertainty_sampling(GIVEN, np.column_stack([1 - yes, yes]), count)
        return iter(rows[np.argsort(-doubt, kind="stable")])
    passes = scores - model.thresholds
    rival = np.delete(passes, label, axis=1).max(axis=1, initial=-1)
    rows, margin = margin_sampling(GIVEN, np.column_stack([passes[:, label], rival]), count)
    return iter(rows[np.argsort(margin, kind="stable")])


def _unlike(candidates: Sequence[Example], known: Sequence[Example], count: int) -> np.ndarray:
    """The candidates least like the known units and one another."""
    if not count:
        return np.zeros(0, dtype=int)
    learner = SimpleNamespace(on_transformed=False, X_training=_sketch(known or candidates[-1:]))
    return ranked_batch(learner, _sketch(candidates), np.zeros(len(candidates)), count, "cosine", 1)[0]


def _sketch(examples: Sequence[Example]) -> np.ndarray:
    """Hashed beginnings of words: enough to tell like from unlike, whichever model is in use."""
    vectors = np.zeros((len(examples), DIMENSIONS), dtype=np.float32)
    for vector, example in zip(vectors, examples, strict=True):
        vector[[crc32(word[:5].encode()) % DIMENSIONS for word in example.text[:1000].lower().split()]] = 1
    return vectors
