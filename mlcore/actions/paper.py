"""The first paper's model: matches, SVD, a sliding window, and a classifier a label chosen by grid search."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from mlcore.actions.classifiers import FAMILIES, Arrays, Setting, sample
from mlcore.actions.reduction import Reduction, Surroundings, window
from mlcore.actions.words import words_of
from mlcore.active.features import features_of, strongest_words
from mlcore.active.hints import Hints
from mlcore.active.storage import load_arrays, save_arrays
from mlcore.active.verdicts import Verdicts, filled, folds_or_passages
from mlcore.corpus import Dataset, Example, Span, examples_of
from mlcore.evaluation.metrics import macro_f1, outcomes
from mlcore.evaluation.thresholds import learnable
from mlcore.language.parse import Piece
from mlcore.model import HeldOut, Model, Progress, silent

FOLDS = 3
REACHES = (0, 1, 2)  # neighbours on either side
PATIENCE = 150  # see `Verdicts`
UNITS_AT_ONCE = 4000
EVIDENCE_WORDS = 3
LESSONS = 4000  # the most labelled units that the pointer network learns from
AUTOMATIC_LESSONS = 1500


class PaperModel(Model):
    kind = "paper"
    uses_templates = True
    retrain_share = 0.2

    chosen: Setting
    reduction: Reduction
    classifiers: dict[int, Arrays]  # for the labels that had both a yes and a no
    verdicts: Verdicts
    pointer: dict[str, np.ndarray]  # the network's weights; none for whole texts

    @cached_property
    def hints(self) -> Hints:
        return Hints(self.scheme, self.settings.get("templates", ""), general=True)

    def fit(self, data: Dataset, progress: Progress = silent) -> HeldOut | None:
        progress(0.0)
        grid = self._grid(data)
        around = Surroundings(data.examples, self.hints, max(REACHES))
        fold_of = folds_or_passages(data.groups, FOLDS)
        margins = self._cross_validate(grid, around, data.targets, fold_of, progress)

        opinions = around.own_opinions
        verdicts = [Verdicts.fitted(self.hints, table, opinions, data.targets, PATIENCE) for table in margins]
        trials = [verdict.held_out(table, opinions, data) for verdict, table in zip(verdicts, margins, strict=True)]
        scores, predicted = [trial.scores for trial in trials], [trial.predicted for trial in trials]
        best = _best(predicted, data.targets, np.ones(len(data), dtype=bool))
        self.chosen, self.verdicts = grid[best], verdicts[best]
        self.thresholds = self.verdicts.thresholds(margins[best], data.targets, data.targets)
        self.reduction = Reduction.fitted(around.own_rows, data.targets, self.hints.seasoned, self.seed)
        features = window(self.reduction.vectors(around), around.places, self.chosen["window"] // 2)
        self.classifiers = self._train(self.chosen, features, data.targets)
        self.pointer = {}
        if self.scheme.unit != "text":
            self.fit_pointer(data, lambda done, /, **_: progress(0.8 + 0.2 * done))
        self.report = {
            "features": len(self.reduction.vocabulary.numbers),
            "search": [
                setting | {"macro_f1": _f1(data.targets, table), "chosen": setting is self.chosen}
                for setting, table in zip(grid, predicted, strict=True)
            ],
        }
        if len(np.unique(data.groups)) < 2:
            return None
        # The winner's own score is flattered by winning, so each fold is reported by the best on the other folds.
        winners = np.array([_best(predicted, data.targets, fold_of != fold) for fold in range(FOLDS)])[fold_of]
        rows = np.arange(len(data))
        return HeldOut("cross-validation", rows, np.array(scores)[winners, rows], np.array(predicted)[winners, rows])

    def fit_pointer(self, data: Dataset, progress: Progress = silent) -> None:
        """On the answers, and on the other units of their documents as the classifiers label them."""
        from mlcore.actions import pointer

        random = np.random.default_rng(self.seed)
        # Units with marked spans go first, then a mix that favours those with a label.
        worth = random.random(len(data)) + 0.5 * (data.targets == 1).any(axis=1)
        taught = data.take(np.argsort(-worth - [2 * (e in data.spans) for e in data.examples])[:LESSONS])
        answered = set(data.examples)
        others = [e for e in examples_of(list(dict.fromkeys(e.document for e in taught.examples))) if e not in answered]
        others = [others[n] for n in random.permutation(len(others))[:AUTOMATIC_LESSONS]]
        examples, targets = taught.examples + others, np.vstack([taught.targets, self.decide(self.score(others))])
        lessons = [
            pointer.Lesson(words, labels, data.spans.get(example, []))
            for example, words, labels in zip(examples, words_of(examples, self.hints), targets, strict=True)
        ]
        self.pointer = pointer.train(lessons, len(self.scheme.labels), self.seed, progress)

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        scores = np.zeros((len(examples), len(self.scheme.labels)))
        for start in range(0, len(examples), UNITS_AT_ONCE):
            around, features = self._windows(examples[start : start + UNITS_AT_ONCE])
            margins = np.nan_to_num(self._margins(self.chosen, self.classifiers, features))
            scores[start : start + UNITS_AT_ONCE] = self.verdicts.probabilities(margins, around.own_opinions)
        return scores

    def evidence(self, examples: Sequence[Example], predicted: np.ndarray) -> list[list[Piece]]:
        """The words that templates of the predicted labels matched, or else the markers whose removal costs most."""
        found = self.hints.evidence(examples, predicted)
        for row in np.flatnonzero(predicted.any(axis=1)).tolist():
            found[row] = found[row] or self._decisive(examples[row], predicted[row])
        return found

    def spans(self, examples: Sequence[Example], predicted: np.ndarray) -> list[list[Span]]:
        if not (self.pointer and predicted.any()):
            return super().spans(examples, predicted)
        from mlcore.actions.pointer import divide

        return divide(self.pointer, examples, words_of(examples, self.hints), predicted, self.hints.seasoned)

    def save_weights(self, folder: Path) -> None:
        save_file(self.pointer, folder / "pointer.safetensors")
        arrays = {f"{name} {label}": array for label, kept in self.classifiers.items() for name, array in kept.items()}
        np.savez_compressed(folder / "classifiers.npz", allow_pickle=False, **arrays)
        save_arrays(folder, self.reduction.vocabulary, self.verdicts, {"axes": self.reduction.axes})

    def load_weights(self, folder: Path) -> None:
        vocabulary, self.verdicts, arrays = load_arrays(folder, self.hints)
        self.reduction = Reduction(vocabulary, arrays["axes"])
        self.pointer = load_file(folder / "pointer.safetensors")
        self.chosen = next(trial for trial in self.report["search"] if trial["chosen"])
        self.classifiers = {}
        with np.load(folder / "classifiers.npz") as stored:
            for key, array in stored.items():
                name, label = key.split()
                self.classifiers.setdefault(int(label), {})[name] = array

    def _grid(self, data: Dataset) -> list[Setting]:
        """Simplest first, which wins a tie. Whole texts have no neighbours."""
        reaches = REACHES if any(len(example.document.units) > 1 for example in data.examples) else (0,)
        return [
            {"classifier": name, "window": 2 * reach + 1} | setting
            for name, family in FAMILIES.items()
            for reach in reaches
            for setting in family.grid
        ]

    def _cross_validate(
        self, grid: list[Setting], around: Surroundings, targets: np.ndarray, fold_of: np.ndarray, progress: Progress
    ) -> list[np.ndarray]:
        """Each setting's held-out margins. Markers and SVD are fitted anew in each fold."""
        margins = np.zeros((len(grid), *targets.shape))
        rows = around.own_rows
        for fold in np.unique(fold_of):
            held, rest = fold_of == fold, np.flatnonzero(fold_of != fold)
            reduction = Reduction.fitted([rows[n] for n in rest], targets[rest], self.hints.seasoned, self.seed)
            vectors = reduction.vectors(around)
            for number, setting in enumerate(grid):
                progress(0.8 * float(fold + number / len(grid)) / FOLDS)
                features = window(vectors, around.places, setting["window"] // 2)
                classifiers = self._train(setting, features[rest], targets[rest])
                margins[number, held] = self._margins(setting, classifiers, features[held])
        return [filled(table) for table in margins]

    def _train(self, setting: Setting, features: np.ndarray, targets: np.ndarray) -> dict[int, Arrays]:
        train, classifiers = FAMILIES[setting["classifier"]].train, {}
        for label in np.flatnonzero(learnable(targets)).tolist():
            rows = sample(targets[:, label], self.seed)
            classifiers[label] = train(features[rows], targets[rows, label], setting, self.seed)
        return classifiers

    def _margins(self, setting: Setting, classifiers: dict[int, Arrays], features: np.ndarray) -> np.ndarray:
        """NaN for a label without a classifier."""
        margins = np.full((len(features), len(self.scheme.labels)), np.nan)
        for label, classifier in classifiers.items():
            margins[:, label] = FAMILIES[setting["classifier"]].margins(classifier, features)
        return margins

    def _windows(self, examples: Sequence[Example]) -> tuple[Surroundings, np.ndarray]:
        reach = self.chosen["window"] // 2
        around = Surroundings(examples, self.hints, reach)
        return around, window(self.reduction.vectors(around), around.places, reach)

    def _decisive(self, example: Example, labels: np.ndarray) -> list[Piece]:
        around, features = self._windows([example])
        columns, places = np.unique(self.reduction.vocabulary.matrix(around.own_rows).indices, return_inverse=True)
        axes, first = self.reduction.axes, around.opinions.shape[1]
        variants = np.repeat(features, len(columns) + 1, axis=0)
        variants[1:, first : first + axes.shape[1]] -= axes[columns]
        wanted = {label: classifier for label, classifier in self.classifiers.items() if labels[label]}
        margins = np.nansum(self._margins(self.chosen, wanted, variants), axis=1)
        cues = features_of([example], self.hints)[example.document]
        return strongest_words(example, cues, (margins[0] - margins[1:])[places], EVIDENCE_WORDS)


def _f1(targets: np.ndarray, predicted: np.ndarray) -> float | None:
    return macro_f1(targets, predicted) if outcomes(targets, predicted).any() else None


def _best(predicted: list[np.ndarray], targets: np.ndarray, rows: np.ndarray) -> int:
    return int(np.argmax([_f1(targets[rows], table[rows]) or 0 for table in predicted]))
