"""What to label next: a strategy's picks, mixed with random ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, cycle
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy import sparse

from mlcore.active import doubt, exploring
from mlcore.active.features import HASH, Vocabulary, rows_of
from mlcore.active.quick import MOST_FEATURES, QuickModel
from mlcore.active.strategies import Reason
from mlcore.corpus import Dataset, Example
from mlcore.evaluation.calibration import logit
from mlcore.evaluation.thresholds import NEVER, learnable
from mlcore.model import Model

RANDOM_SHARE = 0.1  # label shares are estimated from these
SHORTLIST = 200  # candidates for the slower measures
MARKER_SAMPLE = 6000
DIMENSIONS = 512


class Choice(NamedTuple):
    row: int  # in the pool
    reason: Reason
    label: int | None  # the column that the unit was chosen for


@dataclass
class Round:
    """What a strategy has to go on. The pool is shuffled, so that ties do not all fall in the first document."""

    model: Model
    pool: Sequence[Example]
    scores: np.ndarray
    labelled: Dataset
    labels: np.ndarray  # the columns to learn about, in the order of their turns
    count: int
    random: np.random.Generator

    def leads(self) -> np.ndarray:
        return doubt.leads(self.model, self.scores)[:, self.labels]


def choose(
    model: Model,
    pool: Sequence[Example],
    scores: np.ndarray,
    labelled: Dataset,
    count: int,
    seed: int,
    strategy: str = "default",
    hunt: int | None = None,
) -> list[Choice]:
    """Up to `count` different units of the pool, best first. `scores` are the model's, pool × labels.

    `hunt` is the column of a label to look for. People mostly take the head of a queue before it is rewritten, so
    every place, the first too, draws its reason and label afresh from `seed` and the number of answers.
    """
    count = min(count, len(pool))
    if not count:
        return []
    random = np.random.default_rng([seed, len(labelled)])
    shuffled = random.permutation(len(pool))
    # Before anyone gives a label, only its templates can tell one unit from another.
    ranked = learnable(labelled.targets) | (model.thresholds < NEVER) & (np.ptp(scores, axis=0) > 0)
    labels = random.permutation(np.flatnonzero(ranked))
    now = Round(model, [pool[row] for row in shuffled], scores[shuffled], labelled, labels, count, random)
    if hunt is not None:
        picks = (
            (Choice(row, "likely", hunt) for row in _best(now.scores[:, hunt], count)) if ranked[hunt] else _cold(now)
        )
    else:
        picks = PICKERS[strategy](now) if labels.size or strategy == "random" else _cold(now)
    anything = _random(now)
    chosen: dict[int, Choice] = {}
    for by_chance in random.random(count) < RANDOM_SHARE:
        choice = next(choice for choice in (anything if by_chance else picks) if choice.row not in chosen)
        chosen[choice.row] = choice._replace(row=int(shuffled[choice.row]))
    return list(chosen.values())


def _default(now: Round) -> Iterator[Choice]:
    """Fresh markers at first, in turn with the labels that have templates; then the units where a label may hide."""
    targets = now.labelled.targets
    if doubt.rivals(now.model):
        leads = now.leads()
    else:
        leads = (logit(now.scores) - exploring.aims(now.scores, targets))[:, now.labels]
    unseen = ~(targets[:, now.labels] == 1).any(axis=0)  # first see whether their templates are right
    values = np.where(unseen, now.scores[:, now.labels], doubt.uncertainty(leads))
    asked = (
        choice._replace(reason="likely") if choice.label in now.labels[unseen] else choice
        for choice in _in_turn(now, np.arange(len(now.pool)), values, "uncertain")
    )
    guided = isinstance(now.model, QuickModel) and now.model.hints.guided.any()
    marked, share = _markers(now), exploring.starting(len(targets), len(now.pool)) * (0.5 if guided else 1)
    while choice := (now.random.random() < share and next(marked, None)) or next(asked, None):
        yield choice


def _cold(now: Round) -> Iterator[Choice]:
    """While the scores say nothing."""
    yield from _markers(now)
    yield from _ranked_batch(now)


def _markers(now: Round) -> Iterator[Choice]:
    """None for whole texts, where the longest would win, or where the quick model's features are not at hand."""
    if isinstance(now.model, QuickModel) and now.model.scheme.unit != "text":
        for row in exploring.fresh_markers(now.pool[:MARKER_SAMPLE], now.labelled.examples, now.model.hints):
            yield Choice(row, "markers", None)


def _random(now: Round) -> Iterator[Choice]:
    return (Choice(int(row), "random", None) for row in now.random.permutation(len(now.pool)))


def _uncertainty(now: Round) -> Iterator[Choice]:
    return _in_turn(now, np.arange(len(now.pool)), doubt.uncertainty(now.leads()), "uncertain")


def _margin(now: Round) -> Iterator[Choice]:
    return _unsure(now, _best(doubt.margin(now.leads()), now.count))


def _entropy(now: Round) -> Iterator[Choice]:
    return _unsure(now, _best(doubt.entropy(now.scores, now.leads(), now.model.scheme.multi), now.count))


def _ranked_batch(now: Round) -> Iterator[Choice]:
    size = max(SHORTLIST, now.count)
    if now.labels.size:
        doubts = 2 * doubt.uncertainty(now.leads()).max(axis=1)
        shortlist = _best(doubts, size)
    else:  # scraps of two or three words are unlike everything and teach nothing
        doubts = np.zeros(len(now.pool))
        shortlist = _best(np.array([len(example.text) for example in now.pool[: 2 * size]]), size)
    known = [now.labelled.examples[row] for row in now.random.permutation(len(now.labelled))[:SHORTLIST]]
    order = doubt.unlike(_sketch([now.pool[row] for row in shortlist]), _sketch(known), doubts[shortlist], now.count)
    return (Choice(shortlist[n], "diverse", None) for n in order)


def _committee(now: Round) -> Iterator[Choice]:
    doubts = doubt.uncertainty(now.leads())
    shortlist = np.unique(list(chain(*(_best(column, max(SHORTLIST, now.count)) for column in doubts.T))))
    known, candidates = _cues(now.model, now.labelled.examples, [now.pool[row] for row in shortlist])
    disputes = doubt.disagreement(known, now.labelled.targets[:, now.labels], candidates, now.random)
    return _in_turn(now, shortlist, disputes, "disputed")


PICKERS: dict[str, Callable[[Round], Iterator[Choice]]] = {
    "default": _default,
    "uncertainty": _uncertainty,
    "margin": _margin,
    "entropy": _entropy,
    "ranked-batch": _ranked_batch,
    "committee": _committee,
    "random": _random,
}


def _best(values: np.ndarray, count: int) -> list[int]:
    return np.argsort(-values, kind="stable")[:count].tolist()


def _in_turn(now: Round, rows: np.ndarray, values: np.ndarray, reason: Reason) -> Iterator[Choice]:
    """Each label's best row, then each one's second best, and so on. `values` are rows × `now.labels`."""
    ranks = np.transpose([_best(column, now.count) for column in values.T])
    return (Choice(int(row), reason, int(label)) for row, label in zip(rows[ranks].flat, cycle(now.labels)))


def _unsure(now: Round, rows: list[int]) -> Iterator[Choice]:
    closest = now.labels[np.abs(now.leads()[rows]).argmin(axis=1)]
    return (Choice(row, "uncertain", int(label)) for row, label in zip(rows, closest, strict=True))


def _cues(model: Model, known: Sequence[Example], others: Sequence[Example]) -> list[sparse.csr_array]:
    """The quick model's features where it drives the queue. Other models' pools may be unparsed: there, words."""
    examples = [*known, *others]
    rows = rows_of(examples, model.hints)[0] if isinstance(model, QuickModel) else list(map(_words, examples))
    vocabulary = Vocabulary.commonest(rows, 2, MOST_FEATURES)
    matrix = vocabulary.matrix(rows)
    matrix.data *= vocabulary.scales[matrix.indices]
    return [matrix[: len(known)], matrix[len(known) :]]


def _words(example: Example) -> np.ndarray:
    """Hashed beginnings of words."""
    return np.array([*{crc32(word[:5].encode()) & HASH for word in example.text[:1000].lower().split()}], np.int32)


def _sketch(examples: Sequence[Example]) -> np.ndarray:
    vectors = np.zeros((len(examples), DIMENSIONS), dtype=np.float32)
    for vector, example in zip(vectors, examples, strict=True):
        vector[_words(example) % DIMENSIONS] = 1
    return vectors
