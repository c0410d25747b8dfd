"""The review queue beside cleanlab, on flipped labels: `python -m benchmarks.review DATA_FOLDER`.

It needs `pip install --no-deps cleanlab termcolor`, which the product does not.
"""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from benchmarks.data import Corpus, TfIdf, load_corpus, run_parts
from mlcore.active.quick import QuickModel
from mlcore.active.review import doubts, second_opinions, twins

FLIPPED = 0.05


def flips(folder: Path) -> None:
    compare(load_corpus(folder, "reasoning"), range(10, 15))


def compare(corpus: Corpus, seeds: range) -> None:
    """Lists as long as the number of flips, twice that, and as long as the list that cleanlab itself would make."""
    scheme, data = corpus.scheme, corpus.data.take(np.flatnonzero(~corpus.in_test))
    texts, count = [example.text for example in data.examples], round(FLIPPED * len(data))
    features = TfIdf(scheme).vectoriser.fit_transform(texts)
    found: dict[str, list[list[int]]] = {}
    for seed in seeds:
        random = np.random.default_rng(seed)
        flipped = random.permutation(len(data)) < count
        noisy = replace(data, targets=np.where(flipped[:, None], 1 - data.targets, data.targets))
        given = noisy.targets.argmax(axis=1)
        began = time.process_time()
        scores = second_opinions(QuickModel(scheme), noisy)
        seconds = time.process_time() - began
        held_out = QuickModel(scheme).fit(replace(noisy, groups=random.permutation(len(data))))
        assert held_out and scores is not None
        rows = random.permutation(len(data))
        folds = [(np.setdiff1d(rows, held), held) for held in np.array_split(rows, 5)]
        regression = LogisticRegression(C=3, solver="liblinear")
        theirs = {
            "TF-IDF": cross_val_predict(regression, features, given, cv=folds, method="predict_proba"),
            "the quick model": held_out.scores,
        }
        orders = {"Klauza": np.argsort(-doubts(noisy.targets, scores))}
        orders |= {f"cleanlab on {name}": np.argsort(get_label_quality_scores(given, p)) for name, p in theirs.items()}
        lengths = [count, 2 * count, int(find_label_issues(given, held_out.scores, n_jobs=1).sum())]
        for name, order in (orders | {"at random": rows}).items():
            found.setdefault(name, []).append([int(flipped[order[:length]].sum()) for length in lengths])
        began = time.process_time()
        paired = [twin.row for twin in twins(texts, noisy.targets)]
        print(
            f"Seed {seed}: lists of {lengths} in {seconds:.1f} s;",
            f"{len(paired)} twins, {flipped[paired].sum()} of them flipped, in {time.process_time() - began:.1f} s",
        )
    print(f"Found of {count} flips in {len(data)} training texts: the mean, then each seed")
    for name, runs in found.items():
        print(f"| {name} |", *(f"{hits.mean():.1f} {hits.tolist()} |" for hits in np.array(runs).T))


if __name__ == "__main__":
    run_parts(str(__doc__), flips)
