"""The paper's model, the quick model and TF-IDF side by side: `python -m benchmarks.actions DATA_FOLDER [CORPUS]`.

Models trained on actions.jsonl are scored on the parser's held-out articles, on which nothing was fitted.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.data import Learner, Split, TfIdf, load_corpus, outputs, run_parts
from benchmarks.parser_weights import read_articles
from mlcore.actions import paper
from mlcore.actions.notation import builtin_source
from mlcore.actions.parser import builtin_parser
from mlcore.active.quick import QuickModel
from mlcore.corpus import Dataset, Document, Example, Scheme, examples_of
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
    scheme, train, _ = load_corpus(folder, "actions")
    articles = [article for article in read_articles(folder) if article.test]
    documents = [
        Document(
            a.document.text, [((start, end),) for start, end in a.sentences.tolist()], known_parse=a.document.parse
        )
        for a in articles
    ]
    targets = np.vstack([article.targets for article in articles])
    split = train, Dataset(examples_of(documents), targets, np.zeros(len(targets), dtype=int))
    untrained = builtin_parser()
    print(f"The untrained parser: {macro_f1(targets, untrained.decide(untrained.score(split[1].examples))):.3f}")
    side_by_side(scheme, {"templates": builtin_source()}, split)


def relations(folder: Path) -> None:
    corpus = load_corpus(folder, "relations")
    side_by_side(corpus.scheme, {}, corpus.given_split())


def side_by_side(scheme: Scheme, settings: dict[str, str], split: Split) -> None:
    print("| Model | Labels | Macro-F1 on the test documents |")
    for name, make in rivals(scheme, settings):
        for size in SIZES:
            if name == "paper" and not size:
                model = timed(paper.PaperModel(scheme, settings), copied(split[0]))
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
