"""Step 4 of the first paper: a unit's matches, reduced by SVD and joined with its neighbours' in a sliding window."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlcore.active.features import BITS, MATCHES, Vocabulary, rows_of
from mlcore.active.hints import Hints
from mlcore.corpus import Example
from mlcore.evaluation.calibration import sigmoid

COMPONENTS = 160
NEIGHBOUR_COMPONENTS = 12  # a neighbour brings its leading components alone
MARKERS = 400  # for each label without templates
MOST_MARKERS = 3200
MOST_FEATURES = 200_000
OPINION_SCALE = 3.0
NEIGHBOUR_SCALE = 0.5


class Surroundings:
    """Examples and the units around them, each unit once and the examples' own first in each row of `places`."""

    def __init__(self, examples: Sequence[Example], hints: Hints, reach: int) -> None:
        steps = [0, *(side * distance for distance in range(1, reach + 1) for side in (-1, 1))]
        units: dict[Example, int] = {}
        places = [
            units.setdefault(Example(document, near), len(units)) if 0 <= near < len(document.units) else -1
            for document, position in examples
            for near in (position + step for step in steps)
        ]
        self.places = np.array(places, dtype=int).reshape(-1, len(steps))  # -1 beyond the ends of a document
        self.rows, self.opinions = rows_of(list(units), hints)

    @property
    def own_rows(self) -> list[np.ndarray]:
        return [self.rows[place] for place in self.places[:, 0]]

    @property
    def own_opinions(self) -> np.ndarray:
        return self.opinions[self.places[:, 0]]


@dataclass
class Reduction:
    vocabulary: Vocabulary  # the matches and markers that make up the binary vector
    axes: np.ndarray  # its columns × components

    @classmethod
    def fitted(cls, rows: Sequence[np.ndarray], targets: np.ndarray, seasoned: np.ndarray, seed: int) -> "Reduction":
        """Markers are the cues that go most with the labels that the fitted parser does not know.

        A column is weighted by how much it tells of some label. Otherwise SVD would keep the common templates and
        lose the rare, decisive ones.
        """
        from sklearn.utils.extmath import randomized_svd

        every = Vocabulary.commonest(rows, 1, MOST_FEATURES)
        found = every.matrix(rows)
        telling = association(found, targets)[1:]
        kept = every.numbers >> BITS == MATCHES
        count = min(MARKERS, MOST_MARKERS // max(1, (~seasoned).sum()))
        for column in telling[:, ~seasoned].T:
            kept[np.argsort(-column, kind="stable")[:count]] = True
        vocabulary = Vocabulary(every.numbers[kept])
        matches = vocabulary.matrix(rows)
        strength = telling[kept].max(axis=1, initial=0) + 0.02
        weights = np.append(0, np.sqrt(strength) / (matches.sum(axis=0)[1:] + 5) ** 0.25).astype(np.float32)
        axes = np.zeros((len(weights), COMPONENTS), dtype=np.float32)
        if kept.any():
            _, sizes, directions = randomized_svd(matches * weights, COMPONENTS, n_iter=3, random_state=seed)
            spread = np.sqrt((sizes**2).sum() / len(rows))
            axes[:, : len(directions)] = directions.T * weights[:, None] * 2 / spread
        return cls(vocabulary, axes)

    def vectors(self, around: Surroundings) -> np.ndarray:
        """For each unit, the parser's scores and then the components. A last row of zeros stands for no unit."""
        vectors = np.hstack([OPINION_SCALE * sigmoid(around.opinions), self.vocabulary.matrix(around.rows) @ self.axes])
        return np.vstack([vectors, np.zeros(vectors.shape[1], dtype=np.float32)])


def window(vectors: np.ndarray, places: np.ndarray, reach: int) -> np.ndarray:
    """Each unit's vector, followed by the heads of its neighbours' on `reach` places to either side."""
    heads = NEIGHBOUR_SCALE * vectors[:, : NEIGHBOUR_COMPONENTS - COMPONENTS]
    return np.hstack([vectors[places[:, 0]], *(heads[column] for column in places.T[1 : 1 + 2 * reach])])


def association(found: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """Features × labels: the size of their correlation, damped for rare features. Unknown targets are left out."""
    known, given = (~np.isnan(targets)).astype(np.float32), (targets == 1).astype(np.float32)
    total = known.sum(axis=0) + 1
    rate, counts = (given.sum(axis=0) + 0.5) / total, found.T @ known
    spread = np.sqrt((counts + 5) * np.maximum(1 - counts / total, 0.05) * total * rate * (1 - rate))
    return np.abs(found.T @ given - counts * rate) / spread
