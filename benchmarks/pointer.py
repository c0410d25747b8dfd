"""The pointer network beside two baselines on aspects.jsonl: `python -m benchmarks.pointer DATA_FOLDER`.

Every method is given a sentence's true labels and says which words carry each. Folds are by document.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.data import group_splits, load_corpus, run_parts
from mlcore.actions.paper import PaperModel
from mlcore.actions.pointer import within
from mlcore.actions.words import Words, words_of
from mlcore.active.quick import QuickModel
from mlcore.corpus import Dataset, Span

Division = list[list[Span]]


def all_tokens(test: Dataset) -> Division:
    return [
        [Span(start, end, label) for label in np.flatnonzero(labels).tolist() for start, end in example.pieces]
        for example, labels in zip(test.examples, test.targets, strict=True)
    ]


def nearest_marker(model: QuickModel, test: Dataset, units: list[Words]) -> Division:
    """A label's markers are the quick model's evidence for it. Each token goes to the labels of the nearest one."""
    columns = np.eye(test.targets.shape[1], dtype=bool)
    markers = [model.evidence(test.examples, np.tile(column, (len(test), 1))) for column in columns]
    division = []
    for row, words in enumerate(units):
        labels = np.flatnonzero(test.targets[row])
        distances = np.full((len(labels), len(words.places)), np.inf)
        for distance, label in zip(distances, labels, strict=True):
            for token in np.flatnonzero(within(words, [Span(*piece, 0) for piece in markers[label][row]], 0)):
                np.minimum(distance, np.abs(np.arange(len(distance)) - token), out=distance)
        nearest = (distances == distances.min(axis=0)) | np.isinf(distances)  # without a marker, a label takes all
        division.append([Span._make((*words.places[token], labels[n])) for n, token in np.argwhere(nearest)])
    return division


def counts(test: Dataset, units: list[Words], division: Division) -> np.ndarray:
    """Words rightly marked, marked by the method and marked by people: sentences × labels × 3."""
    table = np.zeros((*test.targets.shape, 3))
    for row, label in np.argwhere(test.targets == 1):
        words = units[row]
        ours, theirs = (
            within(words, spans, label) & ~words.punctuation
            for spans in (division[row], test.spans[test.examples[row]])
        )
        table[row, label] = (ours & theirs).sum(), ours.sum(), theirs.sum()
    return table


def token_f1(table: np.ndarray) -> str:
    """Over all labels together, and the mean of the labels'."""
    right, ours, theirs = table.sum(axis=0)[table.any(axis=(0, 2))].T
    return f"{2 * right.sum() / (ours + theirs).sum():.3f} / {np.mean(2 * right / (ours + theirs)):.3f}"


def aspects(folder: Path) -> None:
    scheme, data, _ = load_corpus(folder, "aspects")
    tables: dict[str, list[np.ndarray]] = defaultdict(list)
    several, groups = [], []
    for train, test in group_splits(data):
        test = test.take([row for row, example in enumerate(test.examples) if example in test.spans])
        quick, paper = QuickModel(scheme), PaperModel(scheme)
        quick.fit(train)
        paper.fit(replace(train, spans={}))
        units, labels = words_of(test.examples, paper.hints), test.targets == 1
        divisions = {"all tokens": all_tokens(test), "nearest marker": nearest_marker(quick, test, units)}
        divisions["pointer, labels alone"] = paper.spans(test.examples, labels)
        marked = list(train.spans)
        few = [marked[n] for n in np.random.default_rng(0).permutation(len(marked))[:50]]
        for name, examples in (("50 marked sentences", few), ("all marked spans", marked)):
            paper.fit_pointer(replace(train, spans={example: train.spans[example] for example in examples}))
            divisions[f"pointer, {name}"] = paper.spans(test.examples, labels)
        for name, division in divisions.items():
            tables[name].append(counts(test, units, division))
        several += list(labels.sum(axis=1) > 1)
        groups += list(test.groups)
    parts = {"labelled": np.ones(len(several), dtype=bool), "with several labels": np.array(several)}
    parts |= {f"{name}, odd groups": rows & (np.array(groups) % 2 == 1) for name, rows in parts.items()}
    print("| Token F1, micro / macro |", *(f"{rows.sum()} {name} |" for name, rows in parts.items()))
    for name, found in tables.items():
        print(f"| {name} |", *(f"{token_f1(np.concatenate(found)[rows])} |" for rows in parts.values()))


if __name__ == "__main__":
    run_parts(__doc__, aspects)
