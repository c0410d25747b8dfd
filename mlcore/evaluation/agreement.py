"""How far annotators agree: Cohen's and Fleiss' kappa and Krippendorff's alpha, by label and for label sets.

Each coefficient is 1 − observed / expected disagreement, and all three differ only in what they expect:
Cohen's takes each annotator's own habits, Fleiss' weighs units equally, and Krippendorff's weighs answers equally.
Two label sets differ by their MASI distance, which is 0 or 1 where sets hold one label at most.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mlcore.evaluation.metrics import FEWEST_GROUPS, MOST_BINS, RESAMPLES

UNKNOWN = -1
MOST_PEOPLE = 30  # Cohen's kappa goes pair by pair, so it takes only the first annotators
BLOCK = 500  # label sets whose distances to all others are held at once

Estimate = dict[str, Any]  # "value" and "interval", each None where it is undefined


@dataclass
class Ratings:
    """A row is one annotator's answer on one unit. Rows are sorted by unit, then annotator; both count from 0."""

    units: np.ndarray
    annotators: np.ndarray
    marks: np.ndarray  # rows × labels: 1, 0 or UNKNOWN
    documents: np.ndarray  # of each unit

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of every two answers on one unit."""
        later = np.searchsorted(self.units, self.units, side="right") - np.arange(len(self.units)) - 1
        first = np.repeat(np.arange(len(self.units)), later)
        return first, first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later)

    @cached_property
    def sets(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct label sets, and each row's. A label that one answer lacked is left out of its whole unit."""
        lacked = np.zeros((len(self.documents), self.marks.shape[1]), bool)
        rows, labels = np.nonzero(self.marks == UNKNOWN)
        lacked[self.units[rows], labels] = True
        given = (self.marks == 1) & ~lacked[self.units]
        packed = np.ascontiguousarray(np.packbits(given, axis=1))
        _, examples, chosen = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], True, True)
        return given[examples], np.where(lacked[self.units].all(axis=1), UNKNOWN, chosen)


class Bootstrap:
    """Sums over units, for the data as they are (first) and for each resample of the documents."""

    def __init__(self, documents: np.ndarray) -> None:
        self.by_document = len(np.unique(documents)) >= FEWEST_GROUPS
        names, members = np.unique(documents if self.by_document else np.arange(len(documents)), return_inverse=True)
        random = np.random.default_rng(0)
        self.size = min(len(names), MOST_BINS)
        self.bins = (random.permutation(len(names)) % self.size)[members]
        drawn = random.multinomial(self.size, np.full(self.size, 1 / self.size), RESAMPLES)
        self.weights = np.vstack([np.ones(self.size), drawn])

    def total(self, units: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
        return self.weights @ np.bincount(self.bins[units], amounts, self.size)

    def totals(self, units: np.ndarray, kinds: np.ndarray, width: int, amounts: np.ndarray | None = None) -> np.ndarray:
        """Samples × kinds."""
        cells = np.bincount(self.bins[units] * width + kinds, amounts, self.size * width)
        return self.weights @ cells.reshape(self.size, width)


def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 1e-9, whole, np.nan)


def estimate(samples: np.ndarray) -> Estimate:
    """An interval of no width, as when nobody ever disagreed, says nothing and is left out."""
    if np.isnan(samples[0]):
        return {"value": None, "interval": None}
    low, high = np.nanquantile(samples[1:], [0.025, 0.975]).tolist()
    return {"value": float(samples[0]), "interval": [low, high] if high - low > 1e-9 else None}


def masi(common: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Passonneau's distance, from the sizes of two sets and of what they share. Two empty sets are equal."""
    either = one + other - common
    nested = np.where(common == np.minimum(one, other), 2 / 3, 1 / 3)
    return np.where(common == either, 0, 1 - nested * common / np.maximum(either, 1))


def _expected(left: np.ndarray, right: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """In each sample, the distance summed over every answer of `left` with every answer of `right`."""
    members, sizes, total = sets.astype(float), sets.sum(axis=1), np.zeros(len(left))
    for start in range(0, len(sets), BLOCK):
        block = slice(start, start + BLOCK)
        distances = masi(members @ members[block].T, sizes[:, None], sizes[block])
        total += np.einsum("sk,sk->s", left @ distances, right[:, block])
    return total


class Comparison:
    """Answers as choices among sets, on the units where at least two are known."""

    def __init__(self, ratings: Ratings, bootstrap: Bootstrap, sets: np.ndarray, chosen: np.ndarray) -> None:
        self.ratings, self.bootstrap, self.sets, self.chosen = ratings, bootstrap, sets, chosen
        known = chosen != UNKNOWN
        self.answers = np.bincount(ratings.units[known], minlength=len(ratings.documents))  # on each unit
        self.rows = np.flatnonzero(known & (self.answers[ratings.units] > 1))
        first, second = ratings.pairs
        self.first, self.second = (side[known[first] & known[second]] for side in (first, second))
        one, other, sizes = chosen[self.first], chosen[self.second], sets.sum(axis=1)
        self.distances = masi((sets[one] & sets[other]).sum(axis=1), sizes[one], sizes[other])

    def coefficients(self) -> dict[str, Any]:
        total, totals, sets = self.bootstrap.total, self.bootstrap.totals, self.sets
        units, paired = self.ratings.units[self.rows], self.ratings.units[self.first]
        kinds, size = self.chosen[self.rows], self.answers[paired]
        by_answer = totals(units, kinds, len(sets))
        by_unit = totals(units, kinds, len(sets), 1 / self.answers[units])
        answers, count = by_answer.sum(axis=1), by_unit.sum(axis=1)
        alpha = share(
            total(paired, 2 * self.distances / (size - 1)) * (answers - 1), _expected(by_answer, by_answer, sets)
        )
        weight = 2 / (size * (size - 1))
        fleiss = share(total(paired, weight * self.distances) * count, _expected(by_unit, by_unit, sets))
        return {
            "units": int((self.answers > 1).sum()),
            "observed": estimate(share(total(paired, weight * (self.distances == 0)), count)),
            "cohen": self.cohen(),
            "fleiss": estimate(1 - fleiss),
            "alpha": estimate(1 - alpha),
        }

    def cohen(self, person: int | None = None) -> Estimate:
        """Observed and expected disagreement are each summed over all pairs of people, or over one person's."""
        sums = [pair[1:] for people, pair in self.couples.items() if person is None or person in people]
        observed, expected = np.sum(sums, axis=0) if sums else np.zeros((2, 1))
        return estimate(1 - share(observed, expected))

    @cached_property
    def couples(self) -> dict[tuple[int, int], tuple[int, np.ndarray, np.ndarray]]:
        """For two people: the units that they share, and their observed and expected disagreement on them."""
        return dict(self._couples())

    def _couples(self) -> Iterator[tuple[tuple[int, int], tuple[int, np.ndarray, np.ndarray]]]:
        one, other = self.ratings.annotators[self.first], self.ratings.annotators[self.second]
        couples = np.where(other < MOST_PEOPLE, one * MOST_PEOPLE + other, -1)
        for couple in np.unique(couples[couples >= 0]).tolist():
            pairs = np.flatnonzero(couples == couple)
            units = self.ratings.units[self.first[pairs]]
            used, kinds = np.unique(self.chosen[np.r_[self.first[pairs], self.second[pairs]]], return_inverse=True)
            left, right = (self.bootstrap.totals(units, side, len(used)) for side in np.split(kinds, 2))
            expected = _expected(left, right, self.sets[used]) / np.maximum(left.sum(axis=1), 1)
            yield (
                divmod(couple, MOST_PEOPLE),
                (len(pairs), self.bootstrap.total(units, self.distances[pairs]), expected),
            )


def of_label(ratings: Ratings, bootstrap: Bootstrap, column: int) -> dict[str, Any]:
    """Prevalence is the share of answers that give it; "positive", how often a colleague gives it when one does."""
    marks = ratings.marks[:, column].astype(int)
    compared = Comparison(ratings, bootstrap, np.array([[False], [True]]), marks)
    one, other, units = marks[compared.first], marks[compared.second], ratings.units[compared.first]
    given = marks[compared.rows]
    return compared.coefficients() | {
        "given": int(given.sum()),
        "prevalence": float(given.mean()) if len(given) else None,
        "positive": estimate(share(bootstrap.total(units, 2 * one * other), bootstrap.total(units, one + other))),
    }


def agreement(ratings: Ratings, bootstrap: Bootstrap) -> dict[str, Any]:
    """As JSON: for label sets, for each label, for each two people, and for each person with all the others."""
    whole = Comparison(ratings, bootstrap, *ratings.sets)
    return {
        "resampled": "documents" if bootstrap.by_document else "units",
        "sets": whole.coefficients(),
        "labels": [of_label(ratings, bootstrap, column) for column in range(ratings.marks.shape[1])],
        "pairs": [
            {"annotators": list(people), "units": units, "cohen": estimate(1 - share(observed, expected))}
            for people, (units, observed, expected) in whole.couples.items()
        ],
        "people": [whole.cohen(person) for person in range(min(MOST_PEOPLE, ratings.annotators.max() + 1))],
    }
