"""Models that tell whole texts apart by style or author. They read a few windows of each text and need no parse."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from mlcore.corpus import Dataset, Example
from mlcore.evaluation.thresholds import NEVER
from mlcore.model import HeldOut, Model, Progress, silent
from mlcore.style.discriminant import USUAL, discriminate, probabilities, tempered
from mlcore.style.factors import FACTORS, factorise
from mlcore.style.habits import BITS, BLOCKS, habits_of
from mlcore.style.vowels import FEWEST, Statistics

FOLDS = 5
MOST_WINDOWS = 10  # of a text, spread evenly over it
MOST_ROWS = 8000  # in training; more texts give fewer windows each
DOUBT = 0.5  # imagined texts of each label that could be anything, so that a few answers give no certainty


class Window(NamedTuple):
    numbers: np.ndarray
    values: np.ndarray
    length: int


class Rows(NamedTuple):
    """The training windows."""

    numbers: np.ndarray  # of the matrix's columns
    matrix: sparse.csr_array
    texts: np.ndarray
    lengths: np.ndarray


def passages(text: str, length: int, most: int) -> list[str]:
    """The text in equal parts of about this length, or `most` of them."""
    count = max(1, round(len(text) / length))
    taken = min(count, most)
    parts = [(2 * n + 1) * count // (2 * taken) for n in range(taken)]
    return [text[len(text) * part // count : len(text) * (part + 1) // count] for part in parts]


def dealt(groups: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each row's fold. A class's groups go to the folds in turn, so an author's two works are never in the same one."""
    _, first, members, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    return (np.argsort(np.lexsort((-sizes, classes[first]))) % FOLDS)[members]


class Attribution(Model):
    """A text's margins are the mean of its windows'. After the labels comes one more class, for "no label"."""

    stylistic = True
    needs_parse = False
    window: ClassVar[int]  # characters

    numbers: np.ndarray  # of the features that count, ascending
    weights: np.ndarray
    intercepts: np.ndarray  # -inf for a class with no example
    temper: tuple[float, float]
    doubt: float

    @abstractmethod
    def describe(self, passage: str) -> tuple[np.ndarray, np.ndarray]:
        """The numbers and values of its features."""

    @abstractmethod
    def basis(self, numbers: np.ndarray, matrix: sparse.csr_array, groups: np.ndarray) -> sparse.csr_array:
        """What the discriminant sees, as a linear map from the matrix's columns."""

    def hardships(self, text: str) -> list[str]:
        """More passages to learn from, with the faults that new texts may have."""
        return passages(text, self.window // 4, 2)

    def fit(self, data: Dataset, progress: Progress = silent) -> HeldOut | None:
        given = np.column_stack([data.targets == 1, (data.targets == 0).all(axis=1)])
        known = np.flatnonzero(given.any(axis=1))
        classes, groups = given[known].argmax(axis=1), data.groups[known]
        examples = [data.examples[row] for row in known]
        seen = given.any(axis=0)
        self.thresholds = np.where(seen[:-1], 0.5 if seen[-1] else 0.0, NEVER)
        self.doubt = DOUBT * len(self.thresholds) / (len(known) + DOUBT * len(self.thresholds))
        self.settings |= {"window": self.window, "folds": FOLDS}
        self.temper = USUAL
        if not examples:
            self.numbers, self.weights, self.intercepts = np.zeros(1), np.zeros((1, len(seen))), np.zeros(len(seen))
            return None

        rows = self._rows(examples, progress)
        fold_of = dealt(groups, classes)
        held_out = len(np.unique(groups)) > 1
        whole, single = np.zeros((len(known), len(seen))), np.zeros((len(rows.texts), len(seen)))
        for fold in np.unique(fold_of) if held_out else ():
            progress(0.5 + 0.5 * float(fold) / (FOLDS + 1))
            held, windows = np.flatnonzero(fold_of == fold), fold_of[rows.texts] == fold
            columns = self._learn(rows, ~windows, classes, groups)
            single[windows] = rows.matrix[windows][:, columns] @ self.weights + self.intercepts
            whole[held] = self._margins([examples[row] for row in held])
        self._learn(rows, np.ones(len(rows.texts), dtype=bool), classes, groups)
        self.report = {"features": len(self.numbers), "windows": len(rows.texts)}
        if not held_out:
            return None

        lengths = self._lengths(examples)
        margins, truth = np.vstack([whole, single]), np.append(classes, classes[rows.texts])
        shares = np.append(np.ones(len(known)), 1 / np.bincount(rows.texts)[rows.texts]) / 2
        fair = np.isfinite(margins[np.arange(len(truth)), truth])
        self.temper = tempered(margins[fair], np.append(lengths, rows.lengths)[fair], truth[fair], shares[fair])
        scores = self._scores(whole, lengths)
        return HeldOut("cross-validation", known, scores, self.decide(scores))

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        return self._scores(self._margins(examples), self._lengths(examples))

    def save_weights(self, folder: Path) -> None:
        arrays = {name: getattr(self, name) for name in ("numbers", "weights", "intercepts", "temper", "doubt")}
        np.savez_compressed(folder / "weights.npz", **arrays)

    def load_weights(self, folder: Path) -> None:
        with np.load(folder / "weights.npz") as file:
            self.numbers, self.weights, self.intercepts = file["numbers"], file["weights"], file["intercepts"]
            self.temper, self.doubt = tuple(file["temper"]), float(file["doubt"])

    def _windows(self, example: Example, hard: bool = False) -> list[Window]:
        def compute(_: object) -> list[Window]:
            found = self.hardships(example.text) if hard else passages(example.text, self.window, MOST_WINDOWS)
            return [Window(*self.describe(passage), len(passage)) for passage in found]

        return example.document.derived(f"{self.kind} {'hardships' if hard else 'windows'}", compute)

    def _lengths(self, examples: Sequence[Example]) -> np.ndarray:
        return np.array([sum(window.length for window in self._windows(example)) for example in examples])

    def _rows(self, examples: Sequence[Example], progress: Progress) -> Rows:
        windows, texts, random = [], [], np.random.default_rng(self.seed)
        for text, example in enumerate(examples):
            progress(0.5 * text / len(examples))
            own = self._windows(example) + self._windows(example, hard=True)
            for chosen in random.permutation(len(own))[: max(1, MOST_ROWS // len(examples))]:
                windows.append(own[chosen])
                texts.append(text)
        numbers, columns = np.unique(np.concatenate([window.numbers for window in windows]), return_inverse=True)
        bounds = np.cumsum([0, *(len(window.numbers) for window in windows)])
        matrix = sparse.csr_array((np.concatenate([window.values for window in windows]), columns, bounds))
        return Rows(numbers, matrix, np.array(texts), np.array([window.length for window in windows]))

    def _learn(self, rows: Rows, used: np.ndarray, classes: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Sets the weights from these windows alone. Gives the matrix's columns that they belong to."""
        matrix, texts = rows.matrix[used], rows.texts[used]
        basis = self.basis(rows.numbers, matrix, groups[texts]).astype(np.float32)
        columns = np.flatnonzero(np.diff(basis.indptr))
        present, numbered = np.unique(classes[texts], return_inverse=True)
        features = (matrix[:, columns] @ basis[columns]).toarray()
        weights, intercepts = discriminate(features, numbered, texts, groups[texts])
        self.numbers = rows.numbers[columns]
        self.weights = np.zeros((len(columns), len(self.scheme.labels) + 1), dtype=np.float32)
        self.intercepts = np.full(len(self.scheme.labels) + 1, -np.inf)
        self.weights[:, present], self.intercepts[present] = basis[columns] @ weights, intercepts
        return columns

    def _margins(self, examples: Sequence[Example]) -> np.ndarray:
        margins = np.tile(self.intercepts, (len(examples), 1))
        numbers = np.append(self.numbers, -1)
        for margin, example in zip(margins, examples, strict=True):
            windows = self._windows(example)
            for window in windows:
                places = np.searchsorted(self.numbers, window.numbers)
                found = numbers[places] == window.numbers
                margin += window.values[found] @ self.weights[places[found]] / len(windows)
        return margins

    def _scores(self, margins: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        learnt = probabilities(margins, lengths, self.temper)[:, :-1]
        return (1 - self.doubt) * learnt + self.doubt / (len(self.thresholds) + np.isfinite(self.intercepts[-1]))


class HabitModel(Attribution):
    """The default, on the habits that are most widespread among the groups, and so owe least to one topic."""

    kind = "quick"
    window = 3000

    def describe(self, passage: str) -> tuple[np.ndarray, np.ndarray]:
        return habits_of(passage)

    def hardships(self, text: str) -> list[str]:
        return [*super().hardships(text), *(" ".join(passage.split()) for passage in passages(text, self.window, 2))]

    def basis(self, numbers: np.ndarray, matrix: sparse.csr_array, groups: np.ndarray) -> sparse.csr_array:
        members = np.unique(groups, return_inverse=True)[1]
        by_group = sparse.csr_array((np.ones(len(groups), np.float32), (members, np.arange(len(groups))))) @ matrix
        means = matrix.mean(axis=0)
        spread = np.bincount(by_group.indices, minlength=len(numbers)) + means / (1 + means)
        variances = np.bincount(matrix.indices, matrix.data**2, len(numbers)) / len(groups) - means**2
        columns, scales = [], []
        for number, block in enumerate(BLOCKS.values()):
            own = np.flatnonzero((numbers >> BITS == number) & (spread > 0))
            own = own[np.argsort(-spread[own], kind="stable")[: block.size]]
            columns += own.tolist()
            scales += [(block.weight / max(variances[own].sum(), 1e-4)) ** 0.5] * len(own)
        return sparse.csr_array((scales, (columns, range(len(columns)))), (len(numbers), len(columns)))


class FactorModel(Attribution):
    """The paper's way, on five factors of the vowel statistics. N and the year would give the label away."""

    kind = "paper"
    window = 20_000

    def describe(self, passage: str) -> tuple[np.ndarray, np.ndarray]:
        found = Statistics.of(passage).parameters()
        rest = [0.0] * 4
        if found["vowels"] >= FEWEST:  # these have long tails
            rest = np.arcsinh([found["chi2_corrected"] / 1000, found["c"], found["D"], found["RC"] / 10]).tolist()
        values = np.array([*found["frequencies"].values(), *rest], dtype=np.float32)
        return np.arange(len(values), dtype=np.int32), values

    def basis(self, numbers: np.ndarray, matrix: sparse.csr_array, groups: np.ndarray) -> sparse.csr_array:
        factors = factorise(matrix.toarray().astype(float))
        self.settings["factors"] = FACTORS
        return sparse.csr_array(factors.weights / factors.spreads[:, None])
