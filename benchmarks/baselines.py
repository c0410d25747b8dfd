"""The stacking ensemble and the BiLSTM beside TF-IDF regression: `python -m benchmarks.baselines DATA_FOLDER`."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import metrics

from benchmarks.data import Learner, TfIdf, group_splits, load_corpus
from mlcore.model import model_class


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpus", default="reasoning")
    parser.add_argument("--label", help="score this label alone; by default the one named as the corpus, or all")
    parser.add_argument("--folds", action="store_true", help="five folds by group in place of the file's split")
    options = parser.parse_args()
    corpus = load_corpus(options.folder, options.corpus)
    splits = group_splits(corpus.data) if options.folds else [corpus.given_split()]
    codes, label = corpus.scheme.labels, options.label or options.corpus
    columns = [codes.index(label)] if label in codes else list(range(len(codes)))
    learners: dict[str, Callable[[], Learner]] = {"TF-IDF regression": partial(TfIdf, corpus.scheme)}
    learners |= {kind: partial(model_class(kind), corpus.scheme) for kind in ("stacking", "lstm")}
    truth = np.vstack([test.targets for _, test in splits])[:, columns]
    print(f"{len(splits[0][0])} to train on, {len(truth)} to test on; labels: {[codes[n] for n in columns]}")
    print("| Model | Accuracy | Precision | Recall | F1 | ROC AUC | PR AUC | Seconds to train | Of CPU |")
    show("always yes", truth, np.ones(truth.shape), np.ones(truth.shape), np.zeros(2))
    for name, make in learners.items():
        scores, predicted, seconds = [], [], np.zeros(2)
        for train, test in splits:
            model, began = make(), clocks()
            model.fit(train)
            seconds += (clocks() - began) / len(splits)
            scores.append(model.score(test.examples))
            predicted.append(model.decide(scores[-1]))
        show(name, truth, np.vstack(predicted)[:, columns], np.vstack(scores)[:, columns], seconds)


def clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


def show(name: str, truth: np.ndarray, predicted: np.ndarray, scores: np.ndarray, seconds: np.ndarray) -> None:
    by_label = [
        [
            metrics.accuracy_score(given, chosen),
            *metrics.precision_recall_fscore_support(given, chosen, average="binary", zero_division=0)[:3],
            metrics.roc_auc_score(given, score),
            metrics.average_precision_score(given, score),
        ]
        for given, chosen, score in zip(truth.T, predicted.T, scores.T, strict=True)
    ]
    cells = [name, *(f"{mean:.3f}" for mean in np.nanmean(by_label, axis=0)), *(f"{s:.0f}" for s in seconds)]
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
