"""What active learning saves: `python -m benchmarks.simulation DATA_FOLDER [saving|peer|bert|speed]`.

The `peer` part needs `pip install small-text==1.4.1`. Uninstall it afterwards: its `tests` package hides ours.
"""

import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.data import Learner, TfIdf, read_records, run_parts
from mlcore.active.quick import QuickModel
from mlcore.active.selection import choose
from mlcore.active.simulation import BUDGET, Trial, labels_needed, replay, simulate, trial_from
from mlcore.active.strategies import STRATEGIES
from mlcore.corpus import Dataset
from mlcore.evaluation.calibration import sigmoid
from mlcore.evaluation.metrics import macro_f1, mean_average_precision
from mlcore.evaluation.splits import folds
from mlcore.evaluation.thresholds import FOLDS, learnable, tune

SEEDS = range(3)
PEER_BATCH = 50
BERT_LABELS = 400


@cache
def trial(folder: Path, name: str) -> Trial:
    return trial_from(read_records(folder, name))


@cache
def simulated(folder: Path, name: str) -> dict[str, Any]:
    pool, test, scheme, _ = trial(folder, name)
    return simulate(pool, test, scheme, {})


def figures(model: Learner, test: Dataset) -> tuple[float, float]:
    scores = model.score(test.examples)
    return macro_f1(test.targets, model.decide(scores)), mean_average_precision(test.targets, scores)


def saving(folder: Path) -> None:
    """What `klauza simulate` prints for each corpus."""
    for name in ("relations", "actions", "aspects", "reasoning"):
        began = time.process_time()
        report = simulated(folder, name)
        about = {key: value for key, value in report.items() if key not in ("curves", "selected")}
        print(name, about, f"{time.process_time() - began:.0f} s")
        for side, curve in report["curves"].items():
            means = zip(
                curve["labels"], curve["macro_f1"]["mean"], curve["mean_average_precision"]["mean"], strict=True
            )
            print(f"  {side}:", *(f"{size} {f1:.3f}/{precision:.3f};" for size, f1, precision in means), flush=True)


def peer(folder: Path) -> None:
    """small-text's SVM on TF-IDF, as it decides by itself and with thresholds tuned as ours are."""
    import small_text

    queries = {
        "random": small_text.RandomSampling(),
        "least confidence": small_text.LeastConfidence(),
        "breaking ties": small_text.BreakingTies(),
        "entropy": small_text.PredictionEntropy(),
        "category vectors": small_text.SubsamplingQueryStrategy(
            small_text.CategoryVectorInconsistencyAndRanking(pbar=None), 1000
        ),
    }
    best = 0.0
    for name, query in queries.items():
        own, tuned = np.mean([peer_run(trial(folder, "relations"), query, seed) for seed in SEEDS], axis=0)
        print(f"small-text, {name}, {BUDGET} labels: macro-F1 {own:.3f}, tuned {tuned:.3f}", flush=True)
        best = max(best, own, tuned)
    ours = simulated(folder, "relations")["curves"]["strategy"]
    print(
        f"Labels that Klauza needs for {best:.3f}:",
        labels_needed(ours["labels"], np.array(ours["macro_f1"]["mean"]), best),
    )


def peer_run(given: Trial, query: Any, seed: int) -> tuple[float, float]:
    """It starts from a random batch that has every label, which we have to find."""
    import small_text

    pool, test, scheme, _ = given
    vectoriser = TfIdf(scheme).vectoriser
    features = vectoriser.fit_transform([example.text for example in pool.examples])
    unseen = vectoriser.transform([example.text for example in test.examples])
    answers, columns = sparse.csr_matrix(pool.targets.astype(int)), np.arange(len(scheme.labels))
    factory = small_text.SklearnClassifierFactory(
        small_text.ConfidenceEnhancedLinearSVC(), len(columns), kwargs={"multi_label": True}
    )
    learner = small_text.PoolBasedActiveLearner(factory, query, small_text.SklearnDataset(features, answers, columns))
    np.random.seed(seed)  # small-text draws from the global generator
    rows = next(rows for rows in batches(len(pool)) if learnable(pool.targets[rows]).all())
    learner.initialize_data(rows, answers[rows])
    while len(learner.indices_labeled) < BUDGET:
        learner.update(answers[learner.query(PEER_BATCH)])

    def scored(rows: np.ndarray, others: sparse.csr_matrix) -> np.ndarray:
        classifier = factory.new()
        classifier.fit(learner.dataset[rows])
        return sigmoid(4 * classifier.model.decision_function(others))  # an SVM's margins are about a quarter as wide

    rows = learner.indices_labeled
    fold_of, held = folds(pool.groups[rows], FOLDS), np.zeros((len(rows), len(columns)))
    for fold in range(FOLDS):
        held[fold_of == fold] = scored(rows[fold_of != fold], features[rows[fold_of == fold]])
    scores = scored(rows, unseen)
    return macro_f1(test.targets, scores > 0.5), macro_f1(test.targets, scores >= tune(held, pool.targets[rows], True))


def batches(size: int) -> Iterator[np.ndarray]:
    while True:
        yield np.random.choice(size, PEER_BATCH, replace=False)


def bert(folder: Path) -> None:
    """The quick model chooses, and the small encoder learns."""
    from mlcore.bert.encoders import SMALL
    from mlcore.bert.model import BertModel

    pool, test, scheme, _ = trial(folder, "relations")
    for seed in SEEDS:
        for strategy in ("default", "random"):
            [(_, rows)] = replay(pool, QuickModel(scheme), [BERT_LABELS], seed, strategy)
            model = BertModel(scheme, {"encoder": SMALL}, seed)
            model.fit(pool.take(sorted(rows)))
            print(f"BERT, seed {seed}, {strategy}: macro-F1 and mAP", np.round(figures(model, test), 3), flush=True)


def speed(folder: Path) -> None:
    """A queue of 60 from 20,000 clauses: those of relations, repeated."""
    pool, _, scheme, _ = trial(folder, "relations")
    examples = (pool.examples * 3)[:20_000]
    for size in (100, 2000):
        labelled, model = pool.take(np.random.default_rng(0).permutation(len(pool))[:size]), QuickModel(scheme)
        model.fit(labelled)
        scores = model.score(examples)
        for strategy in STRATEGIES:
            began = time.process_time()
            choose(model, examples, scores, labelled, 60, 0, strategy)
            print(f"{size} answers, {strategy}: {time.process_time() - began:.3f} s")


if __name__ == "__main__":
    run_parts(__doc__, saving, peer, bert, speed)
