"""The quick model beside TF-IDF: `python -m benchmarks.quick DATA_FOLDER [quality|loop|growth]`, on one core."""

import argparse
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.data import TfIdf, group_splits, load_corpus, measure, read_records
from mlcore.active.features import features_of
from mlcore.active.hints import Hints
from mlcore.active.quick import QuickModel
from mlcore.active.selection import choose
from mlcore.corpus import Dataset, Document, Example, Scheme, examples_of, parse_all
from mlcore.evaluation.metrics import summary
from mlcore.records import documents_from


def quality(folder: Path) -> None:
    print("| Corpus | Labels | Quick: macro-F1 | mAP | TF-IDF: macro-F1 | mAP |\n|---|---|---|---|---|---|")
    for name in ("relations", "actions", "aspects", "reasoning"):
        corpus = load_corpus(folder, name)
        ways = {"test": [corpus.given_split()]} if corpus.in_test.any() else {}
        if name != "relations":
            ways["folds"] = group_splits(corpus.data)
        for way, splits in ways.items():
            for labels in (None,) if way == "test" and len(ways) > 1 else (50, 200, 1000, None):
                ours = measure(partial(QuickModel, corpus.scheme), splits, labels)
                theirs = measure(partial(TfIdf, corpus.scheme), splits, labels)
                print(f"| {name}, {way} | {labels or 'all'} |", *(f"{figure:.3f} |" for figure in (*ours, *theirs)))
        if name == "relations":
            confidence(corpus.scheme, *corpus.given_split())


def confidence(scheme: Scheme, train: Dataset, test: Dataset) -> None:
    model = QuickModel(scheme)
    model.fit(train)
    scores = model.score(test.examples)
    predicted = model.decide(scores)
    report = summary(test.targets, predicted, scores, test.groups, scheme.labels, scheme.multi)
    print("Macro-F1 interval:", np.round(report["macro_f1_interval"], 3), "trivial baseline:", report["baseline"])
    bands = np.digitize(scores, [0.4, 0.6, 0.8])
    for shown in (predicted & (bands == band) for band in np.unique(bands[predicted])):
        print(f"{shown.sum()} suggestions: {scores[shown].mean():.0%} sure, {test.targets[shown].mean():.0%} right")


@contextmanager
def timed(name: str, times: dict[str, list[float]]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    times.setdefault(name, []).append(time.perf_counter() - start)


def loop(folder: Path) -> None:
    """One retrain at 20,000 clauses with 2,000 labelled."""
    scheme, data, _ = load_corpus(folder, "relations")
    labelled = data.take(np.sort(np.random.default_rng(0).permutation(len(data))[:2000]))
    documents = list(dict.fromkeys(example.document for example in data.examples))
    more = examples_of(documents_from(read_records(folder, "articles"), "clause"))
    taken = set(labelled.examples)
    pool = [example for example in examples_of(documents) + more if example not in taken][:18_000]
    features_of(more, Hints(scheme, ""))
    times: dict[str, list[float]] = {}
    with timed("parsing relations", times):
        parse_all(documents)
    with timed("features of relations", times):
        features_of(data.examples, Hints(scheme, ""))
    for seed in range(5):
        with TemporaryDirectory() as home, timed(f"retrain, {len(pool) + len(labelled)} clauses", times):
            model = QuickModel(scheme)
            with timed("  fit", times):
                held = model.fit(labelled)
            assert held
            with timed("  score", times):
                scores = model.score(pool)
            with timed("  choose", times):
                rows = [choice.row for choice in choose(model, pool, scores, labelled, 70, seed)]
            with timed("  evidence", times):
                model.evidence([pool[row] for row in rows], model.decide(scores[rows]))
            with timed("  summary", times):
                summary(labelled.targets, held.predicted, held.scores, labelled.groups, scheme.labels, scheme.multi)
            with timed("  save", times):
                model.save(Path(home))
            size = sum(file.stat().st_size for file in Path(home).iterdir())
        with timed("TF-IDF, fit and score alone", times):
            baseline = TfIdf(scheme)
            baseline.fit(labelled)
            baseline.score(pool)
    with timed(f"fit on {len(data)} labels", times):
        QuickModel(scheme).fit(data)
    with timed(f"TF-IDF, fit on {len(data)} labels", times):
        TfIdf(scheme).fit(data)
    for name, seconds in times.items():
        print(f"{name}: {np.median(seconds):.3f} s")
    print(f"saved model: {size / 1000:.0f} kB")


def growth(folder: Path) -> None:
    """Up to 100,000 labelled short texts: the discourse units of relations.jsonl, repeated."""
    scheme, data, _ = load_corpus(folder, "relations")
    scheme = Scheme(scheme.labels, scheme.multi, "text")
    short = [Example(Document(example.text, [((0, len(example.text)),)]), 0) for example in data.examples]
    features = features_of(short, Hints(scheme, "")).values()
    print(f"features: {sum(array.nbytes for found in features for array in found) / len(short):.0f} bytes a text")
    for size in (10_000, 30_000, 100_000):
        rows = list(islice(cycle(range(len(data))), size))
        many = Dataset([short[row] for row in rows], data.targets[rows], data.groups[rows])
        model, start = QuickModel(scheme), time.perf_counter()
        tracemalloc.start()
        model.fit(many)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{size} texts: fit {time.perf_counter() - start:.1f} s, {peak / 1e6:.0f} MB at the peak")


PARTS: dict[str, Callable[[Path], None]] = {"quality": quality, "loop": loop, "growth": growth}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", nargs="?", choices=PARTS)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for part in [arguments.part] if arguments.part else PARTS:
            PARTS[part](arguments.folder)
