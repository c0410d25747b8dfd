"""The quick model beside TF-IDF: `python -m benchmarks.quick DATA_FOLDER [quality|loop|growth]`, on one core."""

import time
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.data import TfIdf, group_splits, load_corpus, measure, read_records, run_parts
from mlcore.actions.notation import builtin_source
from mlcore.actions.parser import builtin_parser
from mlcore.active.features import features_of
from mlcore.active.hints import Hints
from mlcore.active.quick import QuickModel
from mlcore.active.selection import choose
from mlcore.corpus import Dataset, Document, Example, Scheme, examples_of, parse_all
from mlcore.evaluation.metrics import macro_f1, summary
from mlcore.records import documents_from


def quality(folder: Path) -> None:
    print("| Corpus | Labels | Quick: macro-F1 | mAP | TF-IDF: macro-F1 | mAP |\n|---|---|---|---|---|---|")
    for name in ("aspects", "reasoning"):
        corpus = load_corpus(folder, name)
        ways = {"test": [corpus.given_split()]} if corpus.in_test.any() else {}
        ways["folds"] = group_splits(corpus.data)
        for way, splits in ways.items():
            for labels in (None,) if way == "test" and len(ways) > 1 else (50, 200, 1000, None):
                ours = measure(partial(QuickModel, corpus.scheme), splits, labels)
                theirs = measure(partial(TfIdf, corpus.scheme), splits, labels)
                print(f"| {name}, {way} | {labels or 'all'} |", *(f"{figure:.3f} |" for figure in (*ours, *theirs)))
    relations = load_corpus(folder, "relations")
    confidence(relations.scheme, *relations.given_split())


def confidence(scheme: Scheme, train: Dataset, test: Dataset) -> None:
    model = QuickModel(scheme)
    held = model.fit(train)
    assert held
    print(f"Relations, cross-validation on the training documents: {macro_f1(train.targets, held.predicted):.3f}")
    scores = model.score(test.examples)
    predicted = model.decide(scores)
    report = summary(test.targets, predicted, scores, test.groups, scheme.labels, scheme.multi)
    print("Macro-F1 interval:", np.round(report["macro_f1_interval"], 3), "trivial baseline:", report["baseline"])
    bands = np.digitize(scores, [0.4, 0.6, 0.8])
    for shown in (predicted & (bands == band) for band in np.unique(bands[predicted])):
        print(f"{shown.sum()} suggestions: {scores[shown].mean():.0%} sure, {test.targets[shown].mean():.0%} right")


@contextmanager
def timed(name: str, times: dict[str, list[float]]) -> Iterator[None]:
    start = time.process_time()
    yield
    times.setdefault(name, []).append(time.process_time() - start)


def loop(folder: Path) -> None:
    """One retrain at 20,000 clauses with 2,000 labelled. With templates, the parser's labels stand in for answers."""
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
    for _ in range(5):
        with timed("retrain without templates", times):
            retrain(QuickModel(scheme), labelled, pool)
        with timed("TF-IDF, fit and score alone", times):
            baseline = TfIdf(scheme)
            baseline.fit(labelled)
            baseline.score(pool)
    with timed(f"fit on {len(data)} labels", times):
        QuickModel(scheme).fit(data)
    with timed(f"TF-IDF, fit on {len(data)} labels", times):
        TfIdf(scheme).fit(data)
    parser = builtin_parser()
    with timed("features of relations, matching included", times):
        features_of(data.examples, Hints(parser.scheme, builtin_source()))
    features_of(more, Hints(parser.scheme, builtin_source()))
    labelled = replace(labelled, targets=parser.decide(parser.score(labelled.examples)).astype(float))
    for _ in range(5):
        with timed("retrain with the built-in templates", times):
            size = retrain(QuickModel(parser.scheme, {"templates": builtin_source()}), labelled, pool)
    for name, seconds in times.items():
        print(f"{name}: {np.median(seconds):.3f} s")
    print(f"{len(pool) + len(labelled)} clauses; saved model: {size / 1000:.0f} kB")


def retrain(model: QuickModel, labelled: Dataset, pool: list[Example]) -> int:
    """What a worker does after an answer. Returns the size of the saved model."""
    held = model.fit(labelled)
    assert held
    scores = model.score(pool)
    rows = [choice.row for choice in choose(model, pool, scores, labelled, 70, seed=0)]
    model.evidence([pool[row] for row in rows], model.decide(scores[rows]))
    summary(labelled.targets, held.predicted, held.scores, labelled.groups, model.scheme.labels, model.scheme.multi)
    with TemporaryDirectory() as home:
        model.save(Path(home))
        return sum(file.stat().st_size for file in Path(home).iterdir())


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
        model, start = QuickModel(scheme), time.process_time()
        tracemalloc.start()
        model.fit(many)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{size} texts: fit {time.process_time() - start:.1f} s, {peak / 1e6:.0f} MB at the peak")


if __name__ == "__main__":
    run_parts(__doc__, quality, loop, growth)
