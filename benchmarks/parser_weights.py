"""Fits mlcore/actions/weights.json: `python -m benchmarks.parser_weights DATA_FOLDER`.

It learns from the model-labelled sentences of actions.jsonl, and from the articles of articles.jsonl,
relations.jsonl and styles.jsonl whose model-labelled stretches are in parser_labels.jsonl. A record there with "judged"
was labelled only in those sentences, each for one action. One with "split": "test" is never learnt from.
"""

import json
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.data import read_records
from mlcore.actions.parser import ACTIONS, WEIGHTS, builtin_parser
from mlcore.corpus import Document
from mlcore.evaluation.calibration import logit, sigmoid
from mlcore.records import documents_from

Weights = dict[str, dict[str, float]]

MATCH_PRIOR = 4.5  # log-odds that a certain match adds before any fitting
GROUP_PRIOR = 0.5  # and that any match adds
NEIGHBOUR_PRIOR = 1.0
RUNNING = ("1.1", "3.2", "3.3", "3.4")  # actions that go on for several sentences
MARKED = ("2.2", "2.3")  # actions that their markers alone decide as well
BORROWED_FINDINGS = {"1.1": 3.0, "3.3": -2.0}  # findings in an introduction are other people's
# Too rare to learn from the data, and conclusions wherever they stand.
VERDICTS = {"3.4 template подтверждает-гипотезу": 2.5, "3.4 template гипотеза-подтвердилась": 2.5}
SPREADS = {"own": 0.5, "own around": 1.5, "other": 0.9, "group": 0.5, "template": 0.5, "cue": 0.5, "around": 0.9}
EXTRA_WEIGHT = 0.6  # of a sentence from parser_labels.jsonl
LOCAL = 0.4  # what is left of the spreads of context for an action that does not run on
LEAN = 0.3  # log-odds; a new article scores lower than those fitted, so the cut is lowered
STEPS = 9


class Article(NamedTuple):
    name: str
    document: Document  # cut into clauses
    sentences: np.ndarray  # rows of start and end, as labelled
    targets: np.ndarray  # those sentences × actions; NaN where nobody judged
    extra: bool
    test: bool


def read_articles(folder: Path) -> list[Article]:
    records = read_records(folder, "actions")
    texts = {
        record["id"]: record["text"]
        for name in ("articles", "relations", "styles")
        for record in read_records(folder, name)
    }
    extras = [
        {**record, "text": texts[record["id"]]} for record in read_records(Path(__file__).parent, "parser_labels")
    ]
    documents = documents_from([{"text": record["text"]} for record in records + extras], "clause")
    articles = []
    for record, document in zip(records + extras, documents, strict=True):
        if extra := "stretches" in record:
            sentences = np.array([(sentence.start, sentence.end) for sentence in document.parse])
            targets = covered(sentences, record["stretches"]).astype(float)
            if "judged" in record:
                targets[~covered(sentences, record["judged"])] = np.nan
        else:
            sentences = np.array([(clause["start"], clause["end"]) for clause in record["clauses"]])
            targets = np.array([[code in clause["labels"] for code in ACTIONS] for clause in record["clauses"]])
        articles.append(
            Article(record["id"], document, sentences, targets, extra, record.get("split") == "test" and extra)
        )
    return articles


def covered(sentences: np.ndarray, stretches: dict[str, list[list[int]]]) -> np.ndarray:
    """Sentences × actions."""
    spans = [np.array(stretches.get(code, [])).reshape(-1, 2) for code in ACTIONS]
    return np.array([holding(of_action, sentences).any(axis=0) for of_action in spans]).T


def holding(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """Outer spans × inner spans: whether the one holds the other's middle."""
    middles = inner.mean(axis=1)
    return (outer[:, :1] <= middles) & (middles < outer[:, 1:])


class Rows(NamedTuple):
    """An article's judged sentences as the parser cuts them. Targets and weights have a column for each action."""

    names: list[str]
    features: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


def rows_of(article: Article) -> Rows:
    features = builtin_parser().features(article.document)
    spans = np.array([(sentence.start, sentence.end) for sentence in article.document.parse])
    same = holding(article.sentences, spans).T | holding(spans, article.sentences)
    targets = same @ (article.targets == 1)
    weights = (same @ ~np.isnan(article.targets)) * (EXTRA_WEIGHT if article.extra else 1.0)
    judged = weights.any(axis=1)
    return Rows(list(features), np.column_stack(list(features.values()))[judged], targets[judged], weights[judged])


def prior(name: str, action: str) -> tuple[float, float]:
    """The mean and spread of a weight before the data. No spread leaves the feature out."""
    label, _, view = name.partition(" ")
    if name == "base":
        return -3.5, 3.0
    if name == "findings in the introduction":
        return BORROWED_FINDINGS.get(action, 0), SPREADS["own"]
    if name in VERDICTS and label == action:
        return VERDICTS[name], SPREADS["template"]
    reach = 1 if action in RUNNING else LOCAL
    if label not in ACTIONS:
        around = name.endswith("around") or name.startswith(("section", "clos"))
        return 0, reach * SPREADS["around"] if around else SPREADS["cue"]
    if view.startswith(("group", "template")):
        return GROUP_PRIOR * view.startswith("group"), SPREADS[view.split()[0]] * (label == action)
    if label != action:
        return 0, SPREADS["other"] * (1 if view == "here" else reach)
    if view == "here":
        return MATCH_PRIOR, SPREADS["own"]
    return NEIGHBOUR_PRIOR * (action in RUNNING), reach * SPREADS["own around"]


def fit(parts: list[Rows]) -> Weights:
    """A logistic regression for each action, by Newton's method, shifted so that its cut falls at one half."""
    names = parts[0].names
    features, targets, all_shares = (np.concatenate([part[n] for part in parts]).astype(float) for n in (1, 2, 3))
    fitted = {}
    judged_in_full = all_shares.all(axis=1)  # candidates for a rare action would pull the cut up
    for action, truth, shares in zip(ACTIONS, targets.T, all_shares.T, strict=True):
        if action in MARKED:
            continue
        means, spreads = np.array([prior(name, action) for name in names]).T
        used = np.flatnonzero(spreads)
        columns, means, precisions = features[:, used], means[used], spreads[used] ** -2
        weights = np.zeros(len(used))
        for _ in range(STEPS):
            scores = sigmoid(columns @ weights)
            gradient = columns.T @ (shares * (scores - truth)) + precisions * (weights - means)
            curvature = (columns.T * (shares * scores * (1 - scores))) @ columns + np.diag(precisions)
            weights -= np.linalg.solve(curvature, gradient)
        weights[0] += LEAN - logit(best_cut(sigmoid(columns[judged_in_full] @ weights)))
        fitted[action] = {names[n]: round(float(w), 2) for n, w in zip(used, weights, strict=True) if abs(w) >= 0.01}
    return fitted


def best_cut(scores: np.ndarray) -> np.ndarray:
    """The cut with the best F1 that the probabilities themselves expect, which few positives cannot mislead."""
    ranked = np.sort(scores)[::-1]
    return ranked[np.argmax(ranked.cumsum() / (np.arange(1, len(ranked) + 1) + ranked.sum()))]


def main(folder: Path) -> None:
    weights = fit([rows_of(article) for article in read_articles(folder) if not article.test])
    WEIGHTS.write_text(json.dumps(weights, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
