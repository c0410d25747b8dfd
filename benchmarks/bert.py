"""What BERT scores, beside TF-IDF: `python -m benchmarks.bert DATA_FOLDER [PART…]`.

The parts are split, paper, few, folds and relations; all of them by default.
"""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data import Learner, Split, TfIdf, group_splits, load_corpus
from mlcore.bert.encoders import MULTILINGUAL, SMALL
from mlcore.bert.model import BertModel
from mlcore.corpus import Scheme
from mlcore.evaluation.metrics import summary

FOLDS = 3
FEW = (200, 500)


def compare(title: str, scheme: Scheme, splits: Sequence[Split], **settings: Any) -> None:
    """Over all the test examples, each split with a model of its own."""
    print(title, flush=True)
    targets, groups = (np.concatenate([getattr(test, part) for _, test in splits]) for part in ("targets", "groups"))
    for name in ("TF-IDF", "BERT"):
        began, scores, predicted, epochs = time.perf_counter(), [], [], []
        for train, test in splits:
            model: Learner = (
                TfIdf(scheme) if name == "TF-IDF" else BertModel(scheme, {"encoder": MULTILINGUAL} | settings)
            )
            model.fit(train)
            scores.append(model.score(test.examples))
            predicted.append(model.decide(scores[-1]))
            if isinstance(model, BertModel):
                epochs.append((model.report["best_epoch"], model.report["tuned_say"]))
                print(f"  {model.report['curve']}", file=sys.stderr)
        got = summary(targets, np.vstack(predicted), np.vstack(scores), groups, scheme.labels, scheme.multi)
        low, high = got["macro_f1_interval"]
        print(
            f"  {name:7}macro-F1 {got['macro_f1']:.3f} ({low:.2f}-{high:.2f})",
            f"mean average precision {got['mean_average_precision']:.3f}",
            ", ".join(f"{code} {label['f1'] or 0:.3f}" for code, label in got["labels"].items()),
            f"{time.perf_counter() - began:.0f} s"
            + (f", best epoch and the tuned layers' say {epochs}" if epochs else ""),
            sep="; ",
            flush=True,
        )


def main(folder: Path, parts: list[str]) -> None:
    corpus = load_corpus(folder, "reasoning")
    train, test = corpus.given_split()
    if "split" in parts:
        compare("reasoning, the file's split", corpus.scheme, [(train, test)])
    if "paper" in parts:
        compare("reasoning, the file's split, the paper's recipe", corpus.scheme, [(train, test)], recipe="paper")
    for count in FEW if "few" in parts else ():
        few = train.take(np.sort(np.random.default_rng(0).permutation(len(train))[:count]))
        compare(f"reasoning, {count} labels", corpus.scheme, [(few, test)])
    if "folds" in parts:
        compare(f"reasoning, {FOLDS} folds by group", corpus.scheme, group_splits(corpus.data, FOLDS))
    if "relations" in parts:
        relations = load_corpus(folder, "relations")
        compare("relations, the small encoder", relations.scheme, [relations.given_split()], encoder=SMALL)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["split", "paper", "few", "folds", "relations"])
