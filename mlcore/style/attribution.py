"""Telling whole texts apart by style or author, from a few windows of each and with no parse."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from mlcore.corpus import Dataset, Example
from mlcore.evaluation.thresholds import NEVER
from mlcore.model import HeldOut, Model, Progress, silent
from mlcore.style.discriminant import USUAL, Line, probabilities, tempered, varieties_of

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
    hard: np.ndarray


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
    """A text's margins are the mean of its windows', and a class has that of its nearest variety.

    After the labels comes one more class, for "no label".
    """

    stylistic = True
    needs_parse = False
    window: ClassVar[int]  # characters
    varieties: ClassVar[int]  # of a class, at most
    hardened: ClassVar[bool]  # whether it also learns from its hardships

    numbers: np.ndarray  # of the features that count, ascending
    weights: np.ndarray  # features × the varieties of each class in turn
    intercepts: np.ndarray  # -inf for a variety with no example
    temper: tuple[float, float]
    doubt: float

    @abstractmethod
    def describe(self, passage: str) -> tuple[np.ndarray, np.ndarray]:
        """The numbers and values of its features."""

    @abstractmethod
    def basis(self, numbers: np.ndarray, matrix: sparse.csr_array, groups: np.ndarray) -> sparse.csr_array:
        """What the classifier sees, as a linear map from the matrix's columns."""

    @abstractmethod
    def separate(self, features: np.ndarray, classes: np.ndarray, texts: np.ndarray, groups: np.ndarray) -> Line:
        """As `discriminate`."""

    def hardships(self, text: str) -> list[str]:
        """More passages, with the faults that new texts may have, to calibrate on."""
        return passages(text, self.window // 4, 2)

    def fit(self, data: Dataset, progress: Progress = silent) -> HeldOut | None:
        given = np.column_stack([data.targets == 1, (data.targets == 0).all(axis=1)])
        known = np.flatnonzero(given.any(axis=1))
        classes, groups = given[known].argmax(axis=1), data.groups[known]
        examples = [data.examples[row] for row in known]
        seen = given.sum(axis=0) > 0
        self.thresholds = np.where(seen[:-1], 0.5 if seen[-1] else 0.0, NEVER)
        self.doubt = DOUBT * len(self.thresholds) / (len(known) + DOUBT * len(self.thresholds))
        self.settings |= {"window": self.window, "varieties": self.varieties, "folds": FOLDS}
        self.temper = USUAL
        if not examples:
            self.intercepts = np.zeros(len(seen) * self.varieties)
            self.numbers, self.weights = np.zeros(0), np.zeros((0, len(self.intercepts)))
            return None

        rows = self._rows(examples, progress)
        fold_of = dealt(groups, classes)
        held_out = len(np.unique(groups)) > 1
        whole, single = np.zeros((len(known), len(seen))), np.zeros((len(rows.texts), len(seen)))
        for fold in np.unique(fold_of) if held_out else ():
            progress(0.5 + 0.5 * float(fold) / (FOLDS + 1))
            held, windows = np.flatnonzero(fold_of == fold), fold_of[rows.texts] == fold
            columns = self._learn(rows, ~windows, classes, groups)
            single[windows] = self._by_class(rows.matrix[windows][:, columns] @ self.weights + self.intercepts)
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
        windows, texts, hard, random = [], [], [], np.random.default_rng(self.seed)
        for text, example in enumerate(examples):
            progress(0.5 * text / len(examples))
            for kind, share in ((False, 0.7), (True, 0.3)):
                own = self._windows(example, hard=kind)
                for chosen in random.permutation(len(own))[: max(not kind, int(share * MOST_ROWS / len(examples)))]:
                    windows.append(own[chosen])
                    texts.append(text)
                    hard.append(kind)
        numbers, columns = np.unique(np.concatenate([window.numbers for window in windows]), return_inverse=True)
        bounds = np.cumsum([0, *(len(window.numbers) for window in windows)])
        matrix = sparse.csr_array((np.concatenate([window.values for window in windows]), columns, bounds))
        return Rows(numbers, matrix, np.array(texts), np.array([window.length for window in windows]), np.array(hard))

    def _learn(self, rows: Rows, used: np.ndarray, classes: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Sets the weights from these windows alone. Gives the matrix's columns that they belong to."""
        used = used & (self.hardened | ~rows.hard)
        matrix, texts = rows.matrix[used], rows.texts[used]
        basis = self.basis(rows.numbers, matrix, groups[texts]).astype(np.float32)
        columns = np.flatnonzero(np.diff(basis.indptr))
        features = (matrix[:, columns] @ basis[columns]).toarray()
        varieties = varieties_of(features, classes[texts], texts, self.varieties, self.seed)
        present, numbered = np.unique(classes[texts] * self.varieties + varieties, return_inverse=True)
        weights, intercepts = self.separate(features, numbered, texts, groups[texts])
        self.numbers = rows.numbers[columns]
        self.intercepts = np.full((len(self.scheme.labels) + 1) * self.varieties, -np.inf)
        self.weights = np.zeros((len(columns), len(self.intercepts)), dtype=np.float32)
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
        return self._by_class(margins)

    def _by_class(self, margins: np.ndarray) -> np.ndarray:
        return margins.reshape(len(margins), len(self.scheme.labels) + 1, self.varieties).max(axis=2)

    def _scores(self, margins: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        learnt = probabilities(margins, lengths, self.temper)[:, :-1]
        classes = len(self.scheme.labels) + np.isfinite(self.intercepts[-self.varieties])
        return (1 - self.doubt) * learnt + self.doubt / classes
