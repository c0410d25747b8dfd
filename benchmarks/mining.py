"""What accepting every mined template gains on relations.jsonl: `python -m benchmarks.mining DATA_FOLDER [PART]`.

Markers are mined on the file's training side, and everything is scored on its test side.
"""

import time
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.data import Corpus, load_corpus, run_parts
from mlcore.actions.matching import TemplateSet
from mlcore.actions.mining import mine
from mlcore.bert.encoders import SMALL
from mlcore.corpus import Dataset
from mlcore.evaluation.metrics import macro_f1, mean_average_precision
from mlcore.model import Model, model_class

FEW = 1000


@cache
def relations(folder: Path) -> Corpus:
    return load_corpus(folder, "relations")


def trained(corpus: Corpus, kind: str, train: Dataset, **settings: str) -> Model:
    model = model_class(kind)(corpus.scheme, settings)
    model.fit(train)
    return model


def scored(model: Model, test: Dataset) -> tuple[float, float]:
    scores = model.score(test.examples)
    return macro_f1(test.targets, model.decide(scores)), mean_average_precision(test.targets, scores)


def gains(corpus: Corpus, train: Dataset, miner: Model, kinds: list[str]) -> None:
    test, began = corpus.given_split()[1], time.process_time()
    drafts = mine(miner, train)
    print(f"{len(drafts)} drafts from {miner.kind} on {len(train)} labels, in {time.process_time() - began:.0f} s")
    for label, code in enumerate(corpus.scheme.labels):
        print(f"  {code}:", "; ".join(f"{d.pattern} {d.precision:.2f}" for d in drafts if d.label == label))
    source = "\n\n".join(draft.text for draft in drafts)
    speaks = np.eye(len(corpus.scheme.labels), dtype=bool)[[draft.label for draft in drafts]]
    everywhere = macro_f1(test.targets, np.ones(test.targets.shape, dtype=bool))
    matched = macro_f1(test.targets, TemplateSet(source).matrix(test.examples) @ speaks)
    print(f"  every label on every unit: macro-F1 {everywhere:.3f}; a label wherever a draft matches: {matched:.3f}")
    for kind in kinds:
        plain = miner if kind == miner.kind else trained(corpus, kind, train, templates="")
        before, after = scored(plain, test), scored(trained(corpus, kind, train, templates=source), test)
        print(f"  {kind}: macro-F1 {before[0]:.3f} → {after[0]:.3f}; mAP {before[1]:.3f} → {after[1]:.3f}", flush=True)


def quick(folder: Path) -> None:
    corpus = relations(folder)
    train = corpus.given_split()[0]
    gains(corpus, train, trained(corpus, "quick", train), ["templates", "quick", "paper"])


def few_labels(corpus: Corpus) -> Dataset:
    train = corpus.given_split()[0]
    return train.take(np.sort(np.random.default_rng(0).permutation(len(train))[:FEW]))


def few(folder: Path) -> None:
    corpus = relations(folder)
    train = few_labels(corpus)
    gains(corpus, train, trained(corpus, "quick", train), ["templates", "quick", "paper"])


def bert(folder: Path) -> None:
    corpus = relations(folder)
    train = few_labels(corpus)
    gains(corpus, train, trained(corpus, "bert", train, encoder=SMALL), ["templates", "quick"])


if __name__ == "__main__":
    run_parts(__doc__, quick, few, bert)
