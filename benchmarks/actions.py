"""The paper's model, the quick model and TF-IDF side by side: `python -m benchmarks.actions DATA_FOLDER [CORPUS]`.

The parser's shipped weights were fitted on actions.jsonl, so there each fold gets weights fitted without its articles.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.data import Learner, TfIdf, group_splits, load_corpus, outputs, run_parts
from benchmarks.parser import UNREAD
from benchmarks.parser_weights import fit, read_articles, rows_of
from mlcore.actions import paper, parser
from mlcore.actions.notation import builtin_source
from mlcore.active.quick import QuickModel
from mlcore.corpus import Dataset, Document, Example, Scheme
from mlcore.evaluation.metrics import macro_f1
from mlcore.model import Progress, silent

SIZES = (200, 1000, None)


class Classifiers(paper.PaperModel):
    """The paper's model without its pointer network, which changes no label."""

    def fit_pointer(self, data: Dataset, progress: Progress = silent) -> None:
        """Nothing to train."""


def copied(data: Dataset) -> Dataset:
    """Without the parser's scores that the documents keep."""
    documents = {
        document: Document(document.text, document.units, known_parse=document.parse)
        for document in {example.document for example in data.examples}
    }
    return replace(data, examples=[Example(documents[document], position) for document, position in data.examples])


def actions(folder: Path) -> None:
    scheme, data, _ = load_corpus(folder, "actions")
    articles = read_articles(folder)
    rows = [rows_of(article) for article in articles]
    unread = {article.document.text for article in articles if article.name in UNREAD}
    templates = {"templates": builtin_source()}
    runs: dict[tuple[str, int | None], Callable[[], Learner]] = {("parser", 0): partial(parser.TemplateModel, scheme)}
    runs |= {("quick", size): partial(QuickModel, scheme, templates) for size in (10, 50)}
    runs |= {(name, size): make for name, make in rivals(scheme, templates) for size in SIZES}
    runs["paper, classifiers alone", None] = partial(Classifiers, scheme, templates)
    predicted: dict[tuple[str, int | None], list[np.ndarray]] = {run: [] for run in runs}
    splits = group_splits(data)
    for number, (train, test) in enumerate(splits):
        held = {example.document.text for example in test.examples}
        weights = fit([part for part, article in zip(rows, articles, strict=True) if article.document.text not in held])
        with patch.object(parser, "fitted_weights", return_value=weights):
            split = copied(train), copied(test)
            for (name, size), make in runs.items():
                with patch.object(paper, "PATIENCE", 1e-9) if name.endswith("alone") else nullcontext():
                    predicted[name, size].append(outputs(make(), split, size, [0, number])[1])
    targets = np.vstack([test.targets for _, test in splits])
    unseen = np.array([example.document.text in unread for _, test in splits for example in test.examples])
    print("| Model | Labels | Macro-F1 | On the unread articles |")
    for (name, size), tables in predicted.items():
        table = np.vstack(tables)
        scores = macro_f1(targets, table), macro_f1(targets[unseen], table[unseen])
        print(f"| {name} | {'all' if size is None else size} |", *(f"{score:.3f} |" for score in scores))
    timed(paper.PaperModel(scheme, templates), copied(data))


def relations(folder: Path) -> None:
    corpus = load_corpus(folder, "relations")
    split = corpus.given_split()
    print("| Model | Labels | Macro-F1 on the test documents |")
    for name, make in rivals(corpus.scheme, {}):
        for size in SIZES:
            if name == "paper" and not size:
                model = timed(paper.PaperModel(corpus.scheme), copied(split[0]))
                tables = [model.decide(model.score(split[1].examples))]
            else:
                tables = [outputs(make(), split, size, [draw, 0])[1] for draw in range(3 if size else 1)]
            score = np.mean([macro_f1(split[1].targets, table) for table in tables])
            print(f"| {name} | {size or 'all'} | {score:.3f} |", flush=True)


def rivals(scheme: Scheme, settings: dict[str, str]) -> Iterator[tuple[str, Callable[[], Learner]]]:
    yield "paper", partial(Classifiers, scheme, settings)
    yield "quick", partial(QuickModel, scheme, settings)
    yield "TF-IDF", partial(TfIdf, scheme)


def timed(model: paper.PaperModel, data: Dataset) -> paper.PaperModel:
    start = time.process_time()
    model.fit(data)
    seconds = time.process_time() - start
    print(f"The paper's model on {len(data)} parsed units, pointer included: {seconds:.0f} s, chose {model.chosen}")
    return model


if __name__ == "__main__":
    run_parts(__doc__, actions, relations)
