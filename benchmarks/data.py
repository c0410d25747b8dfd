"""The labelled corpora, the ways they are split, and the TF-IDF baseline that the benchmarks share."""

import argparse
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from mlcore.corpus import Dataset, Example, Scheme
from mlcore.evaluation.metrics import macro_f1, mean_average_precision
from mlcore.evaluation.splits import folds
from mlcore.evaluation.thresholds import FOLDS, tune
from mlcore.model import decide
from mlcore.records import Record, dataset_from, entries, scheme_from

Split = tuple[Dataset, Dataset]
"""Training and test examples."""


class Corpus(NamedTuple):
    scheme: Scheme
    data: Dataset
    in_test: np.ndarray  # the rows that the file marks "test"

    def given_split(self) -> Split:
        return split_by(self.data, self.in_test)


class Learner(Protocol):
    """As much of a model as a benchmark needs."""

    def fit(self, data: Dataset) -> object: ...
    def score(self, examples: Sequence[Example]) -> np.ndarray: ...
    def decide(self, scores: np.ndarray) -> np.ndarray: ...


def run_parts(description: str, *parts: Callable[[Path], None]) -> None:
    """The part that the command line names, or all of them, on one core."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", nargs="?", choices=named)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for part in [named[arguments.part]] if arguments.part else parts:
            part(arguments.folder)


def read_records(folder: Path, name: str) -> list[Record]:
    with (folder / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def load_corpus(folder: Path, name: str) -> Corpus:
    records = read_records(folder, name)
    scheme = scheme_from(records)
    in_test = [record.get("split") == "test" for record in records for entry in entries(record) if "labels" in entry]
    return Corpus(scheme, dataset_from(records, scheme), np.array(in_test))


def split_by(data: Dataset, in_test: np.ndarray) -> Split:
    return data.take(np.flatnonzero(~in_test)), data.take(np.flatnonzero(in_test))


def group_splits(data: Dataset, count: int = 5) -> list[Split]:
    fold_of = folds(data.groups, count)
    return [split_by(data, fold_of == fold) for fold in np.unique(fold_of)]


def outputs(model: Learner, split: Split, labels: int | None, seed: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Scores and predictions for the test examples, after training on so many random examples, or on all."""
    train, test = split
    model.fit(train.take(np.sort(np.random.default_rng(seed).permutation(len(train))[:labels])))
    scores = model.score(test.examples)
    return scores, model.decide(scores)


def measure(
    make: Callable[[], Learner], splits: Sequence[Split], labels: int | None = None, draws: int = 3
) -> tuple[float, float]:
    """Macro-F1 and mean average precision over all the test examples, each split with a model of its own.

    With `labels`, a model gets that many training examples at random, and the figures are means of `draws` runs.
    """
    targets = np.vstack([test.targets for _, test in splits])
    figures = []
    for draw in range(draws if labels else 1):
        scores, predicted = zip(
            *(outputs(make(), split, labels, [draw, number]) for number, split in enumerate(splits)), strict=True
        )
        figures.append((macro_f1(targets, np.vstack(predicted)), mean_average_precision(targets, np.vstack(scores))))
    f1, precision = np.mean(figures, axis=0)
    return float(f1), float(precision)


class TfIdf:
    """Balanced logistic regressions on TF-IDF, with thresholds tuned as the product tunes its own.

    Whole texts are read as character 2- to 4-grams, other units as words and pairs of words.
    """

    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme
        characters = {"analyzer": "char_wb", "ngram_range": (2, 4)}
        words = {"token_pattern": r"\w+", "ngram_range": (1, 2)}
        terms = characters if scheme.unit == "text" else words
        self.vectoriser = TfidfVectorizer(sublinear_tf=True, min_df=2, **terms)

    def fit(self, data: Dataset) -> None:
        features = self.vectoriser.fit_transform([example.text for example in data.examples])
        fold_of = folds(data.groups, FOLDS)
        scores = np.zeros(data.targets.shape)
        for fold in np.unique(fold_of):
            held = fold_of == fold
            self._learn(features[~held], data.targets[~held])
            scores[held] = self._apply(features[held])
        self.thresholds = tune(scores, data.targets, self.scheme.multi)
        self._learn(features, data.targets)

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        return self._apply(self.vectoriser.transform([example.text for example in examples]))

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return decide(scores, self.thresholds, self.scheme.multi)

    def _learn(self, features: np.ndarray, targets: np.ndarray) -> None:
        self.regressions = {
            label: LogisticRegression(C=3, class_weight="balanced", solver="liblinear").fit(features, truth)
            for label, truth in enumerate(targets.T)
            if 0 < truth.sum() < len(truth)
        }

    def _apply(self, features: np.ndarray) -> np.ndarray:
        scores = np.zeros((features.shape[0], len(self.scheme.labels)))
        for label, regression in self.regressions.items():
            scores[:, label] = regression.predict_proba(features)[:, 1]
        return scores
