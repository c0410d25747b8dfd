"""Where annotators part: in the words that they mark, and in the labels that they put for one another."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from mlcore.evaluation.agreement import Bootstrap, Ratings, estimate, share

NOTHING = -1  # in a label's place: the other person put nothing for it

Spans = Mapping[int, Collection[tuple[int, int]]]  # one answer's, by the label's column


def span_agreement(ratings: Ratings, bootstrap: Bootstrap, spans: Sequence[Spans]) -> dict[str, Any]:
    """F1 of whole spans and of characters, wherever two people gave a label and both marked words for it.

    Marking is optional, so cases in which only one of them did are counted apart, as "one_sided".
    """
    cases, one_sided = [], 0
    for first, second in zip(*(side.tolist() for side in ratings.pairs), strict=True):
        for label in spans[first].keys() | spans[second].keys():
            one, other = set(spans[first].get(label, ())), set(spans[second].get(label, ()))
            if one and other:
                marked = _covered(one) + _covered(other)
                common = marked - _covered(one | other)
                cases.append((ratings.units[first], label, len(one & other), len(one) + len(other), common, marked))
            else:
                one_sided += bool(ratings.marks[first, label] == ratings.marks[second, label] == 1)

    def scores(rows: np.ndarray) -> dict[str, Any]:
        same, given, common, marked = (bootstrap.total(rows[:, 0], column) for column in rows.T[2:])
        exact, overlap = share(2 * same, given), share(2 * common, marked)
        return {"cases": len(rows), "exact": estimate(exact), "overlap": estimate(overlap)}

    table = np.array(cases, int).reshape(-1, 6)
    labels = [{"label": label} | scores(table[table[:, 1] == label]) for label in np.unique(table[:, 1]).tolist()]
    return scores(table) | {"one_sided": one_sided, "labels": labels}


def _covered(spans: Collection[tuple[int, int]]) -> int:
    """Characters, each counted once."""
    count = reached = 0
    for start, end in sorted(spans):
        count += max(0, end - max(start, reached))
        reached = max(reached, end)
    return count


@dataclass
class Differences:
    """A row says that on a unit one person gave a label where another gave a different one, or NOTHING."""

    rows: np.ndarray  # unit, one person, the other, the label of the one, the label of the other

    @classmethod
    def of(cls, ratings: Ratings) -> "Differences":
        """Each label that only one answer has is paired with each that only the other has."""
        sets, chosen = ratings.sets
        members = [set(np.flatnonzero(labels).tolist()) for labels in sets]
        first, second = ratings.pairs
        first, second = (side[chosen[first] != chosen[second]] for side in (first, second))
        people = ratings.annotators
        pairs = np.column_stack([ratings.units[first], people[first], people[second], chosen[first], chosen[second]])
        rows = [
            (*where, *labels)
            for *where, one, other in pairs.tolist()
            for labels in product(
                members[one] - members[other] or [NOTHING], members[other] - members[one] or [NOTHING]
            )
        ]
        return cls(np.array(rows, np.int64).reshape(-1, 5))

    def between_labels(self) -> list[tuple[tuple[int, ...], int]]:
        """Two labels, whoever gave which, and their number of units. Commonest first."""
        found = {(unit, min(labels), max(labels)) for unit, _, _, *labels in self.rows.tolist()}
        return sorted(Counter(case[1:] for case in found).items(), key=lambda item: (-item[1], item[0]))

    def between_people(self, most: int) -> list[tuple[tuple[int, ...], int]]:
        """Two people, the label of each, and their number of units. Commonest first."""
        return Counter(map(tuple, self.rows[:, 1:].tolist())).most_common(most)

    def units(self, people: Sequence[int] = (), labels: Sequence[int] = ()) -> np.ndarray:
        """Of two people, of one label or two, or of two people with the label of each."""
        rows = self.rows
        if people:
            rows = rows[(rows[:, 1:3] == people).all(axis=1)]
        if people and labels:
            rows = rows[(rows[:, 3:] == labels).all(axis=1)]
        for label in labels:
            rows = rows[(rows[:, 3:] == label).any(axis=1)]
        return np.unique(rows[:, 0])
