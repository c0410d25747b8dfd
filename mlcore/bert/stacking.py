"""The third paper's first baseline: XGBoost, CatBoost and a random forest on TF-IDF, under a logistic regression."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import chi2
from sklearn.linear_model import LogisticRegression

from mlcore.actions.classifiers import FAMILIES, Arrays, Family, Setting, sample
from mlcore.active.verdicts import folds_or_passages
from mlcore.corpus import Dataset, Example
from mlcore.evaluation.calibration import logit, sigmoid
from mlcore.evaluation.thresholds import always_labelled, decide_held_out, learnable, tune
from mlcore.language.cleaning import clean
from mlcore.model import HeldOut, Model, Progress, silent

TOKEN = re.compile(r"\w+|[^\w\s]")
FOLDS = 4
MOST_TERMS = 50_000
CHOSEN_TERMS = 600  # for each label, by χ²
UNITS_AT_ONCE = 2000


def tokens_of(text: str) -> list[str]:
    return TOKEN.findall(clean(text).text.lower().replace("ё", "е"))


def terms_of(text: str) -> list[str]:
    """Words and marks, their pairs, and the beginnings and endings that stand in for lemmas and grammar."""
    tokens = tokens_of(text)
    stems = [f"{token[:5]}-" for token in tokens if len(token) > 5]
    endings = [f"-{token[-size:]}" for token in tokens for size in (2, 3) if len(token) > size + 1]
    return ["<unit>", *tokens, *map(" ".join, pairwise(tokens)), *stems, *endings]


def _train_catboost(features: np.ndarray, truth: np.ndarray, setting: Setting, seed: int) -> Arrays:
    from catboost import CatBoostClassifier

    quiet = {"thread_count": 1, "logging_level": "Silent", "allow_writing_files": False}
    booster = CatBoostClassifier(**setting, **quiet, border_count=16, auto_class_weights="Balanced", random_seed=seed)
    return catboost_arrays(booster.fit(features, truth))


def catboost_arrays(booster: Any) -> Arrays:
    """Its trees are oblivious: one cut a level, whose outcomes are the bits of the leaf's number."""
    with TemporaryDirectory() as folder:
        booster.save_model(path := str(Path(folder, "model.json")), format="json")
        stored = json.loads(Path(path).read_text(encoding="utf-8"))
    trees, (scale, (bias,)) = stored["oblivious_trees"], stored["scale_and_bias"]
    depth = max(len(tree["splits"] or ()) for tree in trees)
    features, cuts = np.zeros((len(trees), depth), dtype=np.int32), np.full((len(trees), depth), np.inf, np.float32)
    leaves = np.zeros((len(trees), 2**depth))
    for number, tree in enumerate(trees):
        for level, split in enumerate(tree["splits"] or ()):
            features[number, level], cuts[number, level] = split["float_feature_index"], split["border"]
        leaves[number, : len(tree["leaf_values"])] = tree["leaf_values"]
    return {"features": features, "cuts": cuts, "leaves": scale * leaves + bias / len(trees)}


def catboost_margins(trees: Arrays, features: np.ndarray) -> np.ndarray:
    leaf = (features[:, trees["features"]] > trees["cuts"]) @ (1 << np.arange(trees["cuts"].shape[1]))
    return trees["leaves"][np.arange(len(trees["leaves"])), leaf].sum(axis=1)


MEMBERS: dict[str, tuple[Family, Setting]] = {
    "xgboost": (FAMILIES["xgboost"], {"depth": 4}),
    "catboost": (Family(_train_catboost, catboost_margins, []), {"iterations": 200, "depth": 4, "learning_rate": 0.1}),
    "forest": (FAMILIES["forest"], {"leaf": 2}),
}
Ensemble = dict[str, Arrays]  # the members by name, and "terms": the columns that they read; empty if nothing is learnt


class StackingModel(Model):
    kind = "stacking"
    needs_parse = False
    retrain_share = 0.25

    vectoriser: TfidfVectorizer
    ensembles: dict[int, Ensemble]
    lines: np.ndarray  # labels × (the members' weights, then the intercept)

    def fit(self, data: Dataset, progress: Progress = silent) -> HeldOut | None:
        progress(0.0)
        targets, multi = data.targets, self.scheme.multi
        self.vectoriser = TfidfVectorizer(
            analyzer=terms_of, sublinear_tf=True, min_df=1 + (len(data) > 100), max_features=MOST_TERMS
        )
        features = self.vectoriser.fit_transform([example.text for example in data.examples]).astype(np.float32)
        fold_of = folds_or_passages(data.groups, FOLDS)
        # Of two labels that exclude each other, the second is the first's mirror.
        mirrored = targets.shape[1] == 2 and always_labelled(targets, multi) and not np.isnan(targets).any()
        self.settings |= {"mirrored": mirrored}
        columns = 1 if mirrored else targets.shape[1]
        scores = np.zeros((len(data), columns))
        self.ensembles, self.lines = {}, np.zeros((columns, len(MEMBERS) + 1))
        for label, truth in enumerate(targets.T[:columns]):
            margins = np.zeros((len(data), len(MEMBERS)))
            sides = [fold_of == fold for fold in np.unique(fold_of)]
            for number, held in enumerate(sides):
                progress((label + number / (len(sides) + 1)) / columns)
                margins[held] = _margins(self._ensemble(features, np.where(held, np.nan, truth)), features[held])
            for held in sides:
                scores[held, label] = _stacked(_line(margins, np.where(held, np.nan, truth)), margins[held])
            progress((label + len(sides) / (len(sides) + 1)) / columns)
            self.ensembles[label], self.lines[label] = self._ensemble(features, truth), _line(margins, truth)
        scores = self._with_mirror(scores)
        self.thresholds = tune(scores, targets, multi)
        weights = dict(zip(MEMBERS, self.lines.mean(axis=0).round(3).tolist(), strict=False))
        self.report = {"features": features.shape[1]} | {f"weight of {name}": w for name, w in weights.items()}
        if len(np.unique(data.groups)) < 2:
            return None
        predicted = decide_held_out(scores, targets, data.groups, multi)
        return HeldOut("cross-validation", np.arange(len(data)), scores, predicted)

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        scores = np.zeros((len(examples), len(self.lines)))
        for start in range(0, len(examples), UNITS_AT_ONCE):
            rows = slice(start, start + UNITS_AT_ONCE)
            features = self.vectoriser.transform([example.text for example in examples[rows]]).astype(np.float32)
            for label, line in enumerate(self.lines):
                scores[rows, label] = _stacked(line, _margins(self.ensembles.get(label, {}), features))
        return self._with_mirror(scores)

    def save_weights(self, folder: Path) -> None:
        (folder / "terms.json").write_text(json.dumps(self.vectoriser.get_feature_names_out().tolist()), "utf-8")
        arrays = {
            f"{label} {member} {name}": array
            for label, ensemble in self.ensembles.items()
            for member, kept in ensemble.items()
            for name, array in kept.items()
        }
        arrays |= {"idf": self.vectoriser.idf_, "lines": self.lines}
        np.savez_compressed(folder / "weights.npz", allow_pickle=False, **arrays)

    def load_weights(self, folder: Path) -> None:
        terms = json.loads((folder / "terms.json").read_text(encoding="utf-8"))
        self.vectoriser = TfidfVectorizer(analyzer=terms_of, sublinear_tf=True, vocabulary=terms)
        with np.load(folder / "weights.npz") as stored:
            arrays = dict(stored)
        self.vectoriser.idf_, self.lines, self.ensembles = arrays.pop("idf"), arrays.pop("lines"), {}
        for key, array in arrays.items():
            label, member, name = key.split()
            self.ensembles.setdefault(int(label), {}).setdefault(member, {})[name] = array

    def _with_mirror(self, scores: np.ndarray) -> np.ndarray:
        return np.hstack([scores, 1 - scores]) if self.settings["mirrored"] else scores

    def _ensemble(self, features: sparse.csr_matrix, truth: np.ndarray) -> Ensemble:
        """From the rows whose truth is known, which also choose the terms."""
        if not learnable(truth):
            return {}
        rows = sample(truth, self.seed)
        columns = np.argsort(-np.nan_to_num(chi2(features[rows], truth[rows])[0]), kind="stable")[:CHOSEN_TERMS]
        table = features[rows][:, columns].toarray()
        if not np.ptp(table, axis=0).any():
            return {}
        members = {name: f.train(table, truth[rows], setting, self.seed) for name, (f, setting) in MEMBERS.items()}
        return members | {"terms": {"columns": columns}}


def _margins(ensemble: Ensemble, features: sparse.csr_matrix) -> np.ndarray:
    if not ensemble:
        return np.zeros((features.shape[0], len(MEMBERS)))
    table = features[:, ensemble["terms"]["columns"]].toarray()
    return np.column_stack([family.margins(ensemble[name], table) for name, (family, _) in MEMBERS.items()])


def _line(margins: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The regression on top; with a handful of answers, the members' plain mean."""
    known = ~np.isnan(truth)
    if min((truth == 1).sum(), (truth == 0).sum()) < 2 * FOLDS:
        share = ((truth == 1).sum() + 0.5) / (known.sum() + 1)
        return np.append(np.full(len(MEMBERS), 1 / len(MEMBERS)), logit(share))
    regression = LogisticRegression(C=0.3).fit(margins[known], truth[known])
    return np.append(regression.coef_[0], regression.intercept_)


def _stacked(line: np.ndarray, margins: np.ndarray) -> np.ndarray:
    return sigmoid(margins @ line[:-1] + line[-1])
