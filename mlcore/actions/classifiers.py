"""The first paper's three binary classifiers. Each is kept as plain arrays and gives rough log-odds."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Arrays = dict[str, np.ndarray]
Setting = dict[str, Any]

TREES = 60
DEEPEST = 12
ROUNDS = 60
MOST_POSITIVES = 1500
NEGATIVES = 4  # for each positive
LEAST_NEGATIVES = 600


class Family(NamedTuple):
    train: Callable[[np.ndarray, np.ndarray, Setting, int], Arrays]
    margins: Callable[[Arrays, np.ndarray], np.ndarray]
    grid: list[Setting]


def sample(truth: np.ndarray, seed: int) -> np.ndarray:
    """The rows that one label learns from: no unknown ones, and only so many that say no."""
    random = np.random.default_rng(seed)
    positives = random.permutation(np.flatnonzero(truth == 1))[:MOST_POSITIVES]
    negatives = random.permutation(np.flatnonzero(truth == 0))[: max(LEAST_NEGATIVES, NEGATIVES * len(positives))]
    return np.sort(np.append(positives, negatives))


def _train_svm(features: np.ndarray, truth: np.ndarray, setting: Setting, seed: int) -> Arrays:
    from sklearn.svm import LinearSVC

    svm = LinearSVC(penalty="l2", C=setting["C"], class_weight="balanced", dual=False, tol=1e-3, random_state=seed)
    svm.fit(features, truth)
    return {"weights": svm.coef_[0], "intercept": svm.intercept_}


def _svm_margins(svm: Arrays, features: np.ndarray) -> np.ndarray:
    return 2.5 * (features @ svm["weights"] + svm["intercept"])  # a margin of one is about this much in log-odds


def _train_forest(features: np.ndarray, truth: np.ndarray, setting: Setting, seed: int) -> Arrays:
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(
        TREES, max_depth=DEEPEST, min_samples_leaf=setting["leaf"], class_weight="balanced", random_state=seed
    )
    return forest_arrays(forest.fit(features, truth))


def forest_arrays(forest: Any) -> Arrays:
    """All the trees' nodes numbered through. Both children of a leaf are the leaf itself."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pairs < 0, np.arange(tree.node_count)[:, None], pairs))
    return {
        "roots": roots.astype(np.int32),
        "children": np.vstack(children).astype(np.int32),
        "features": np.concatenate([tree.feature.clip(min=0) for tree in trees]).astype(np.int32),
        "cuts": np.concatenate([tree.threshold for tree in trees]),
        "shares": np.concatenate([tree.value[:, 0, 1] for tree in trees]).astype(np.float32),
    }


def forest_votes(forest: Arrays, features: np.ndarray) -> np.ndarray:
    nodes = np.tile(forest["roots"], (len(features), 1))
    for _ in range(DEEPEST):
        right = np.take_along_axis(features, forest["features"][nodes], axis=1) > forest["cuts"][nodes]
        nodes = forest["children"].take(2 * nodes + right)
    return forest["shares"][nodes].mean(axis=1)


def _forest_margins(forest: Arrays, features: np.ndarray) -> np.ndarray:
    votes = forest_votes(forest, features)
    return 1.5 * np.log((votes + 0.02) / (1.02 - votes))  # votes are less sure than they should be


def _train_boosting(features: np.ndarray, truth: np.ndarray, setting: Setting, seed: int) -> Arrays:
    import xgboost

    # One thread: with more, XGBoost and torch can crash a process that holds both on macOS.
    options = {"objective": "binary:logistic", "max_depth": setting["depth"], "nthread": 1, "seed": seed}
    options |= {"eta": 0.12, "max_bin": 32, "subsample": 0.8, "colsample_bytree": 0.3, "base_score": 0.5}
    weights = np.where(truth == 1, 1 / truth.mean(), 1 / (1 - truth.mean())) / 2
    booster = xgboost.train(options, xgboost.DMatrix(features, truth, weight=weights, nthread=1), ROUNDS)
    return {"json": np.frombuffer(booster.save_raw("json"), dtype=np.uint8)}


def _boosting_margins(stored: Arrays, features: np.ndarray) -> np.ndarray:
    import xgboost

    booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(stored["json"]))
    return booster.inplace_predict(features, predict_type="margin")


FAMILIES = {
    "svm": Family(_train_svm, _svm_margins, [{"C": 0.003}, {"C": 0.02}, {"C": 0.15}]),
    "forest": Family(_train_forest, _forest_margins, [{"leaf": 3}]),
    "xgboost": Family(_train_boosting, _boosting_margins, [{"depth": 2}, {"depth": 4}]),
}
