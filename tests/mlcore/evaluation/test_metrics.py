import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics

from mlcore.evaluation.metrics import summary

CODES = ["a", "b", "c"]


def sample(size=300, seed=0):
    random = np.random.default_rng(seed)
    targets = (random.random((size, 3)) < [0.5, 0.2, 0.1]).astype(float)
    scores = (0.3 * targets + 0.7 * random.random((size, 3))).round(1)  # with ties
    return targets, scores > 0.55, scores


def test_scores_agree_with_scikit_learn():
    targets, predicted, scores = sample()
    report = summary(targets, predicted, scores, np.arange(300) // 10, CODES, multi=True)
    assert report["macro_f1"] == pytest.approx(metrics.f1_score(targets, predicted, average="macro"))
    assert report["micro_f1"] == pytest.approx(metrics.f1_score(targets, predicted, average="micro"))
    assert report["accuracy"] == pytest.approx(metrics.accuracy_score(targets, predicted))
    assert report["mean_average_precision"] == pytest.approx(metrics.average_precision_score(targets, scores))
    always = metrics.f1_score(targets, np.ones_like(targets), average="macro")
    assert report["baseline"] == {"name": "every label", "macro_f1": pytest.approx(always)}


def test_an_unknown_target_is_left_out_for_its_label_alone():
    targets, predicted, scores = sample()
    targets[:100, 1] = np.nan
    report = summary(targets, predicted, scores, np.arange(300) // 10, CODES, multi=True)
    assert (report["n"], report["masked"]) == (300, 100)
    precisions = []
    for n, code in enumerate(CODES):
        known = ~np.isnan(targets[:, n])
        expected = [
            column[1] for column in metrics.precision_recall_fscore_support(targets[known, n], predicted[known, n])
        ]
        found = [report["labels"][code][name] for name in ("precision", "recall", "f1", "support")]
        assert found == pytest.approx(expected)
        precisions.append(metrics.average_precision_score(targets[known, n], scores[known, n]))
    assert report["mean_average_precision"] == pytest.approx(np.mean(precisions))


def test_the_baseline_for_one_label_is_the_most_frequent():
    truth = np.array([0, 1, 1, 1, 2])
    targets = np.eye(3)[truth]
    expected = metrics.f1_score(truth, np.ones(5), average="macro")
    report = summary(targets, targets == 1, targets, np.arange(5), CODES, multi=False)
    assert report["baseline"] == {"name": "most frequent label", "macro_f1": pytest.approx(expected)}


@pytest.mark.parametrize("targets", [np.zeros((0, 3)), np.zeros((2, 3)), np.full((2, 3), np.nan)])
def test_what_is_undefined_is_none(targets):
    nothing = np.zeros(targets.shape)
    report = summary(targets, nothing > 0, nothing, np.zeros(len(targets), int), CODES, multi=True)
    json.dumps(report, allow_nan=False)
    assert report["macro_f1"] is report["macro_f1_interval"] is report["labels"]["a"]["recall_interval"] is None


def test_intervals_cover_the_true_score():
    truth = summary(*sample(100_000), np.arange(100_000), CODES, multi=True)["macro_f1"]
    reports = [summary(*sample(400, seed), np.arange(400) // 10, CODES, multi=True) for seed in range(1, 101)]
    covered = [low <= truth <= high for low, high in (report["macro_f1_interval"] for report in reports)]
    assert 0.87 <= np.mean(covered) < 1


def test_copies_within_a_group_do_not_narrow_the_interval():
    copies = [np.repeat(part, 25, axis=0) for part in sample(60)]

    def width(groups):
        report = summary(*copies, groups, CODES, multi=True)
        return report["resampled"], np.ptp(report["macro_f1_interval"])

    (by, grouped), (otherwise, single) = width(np.arange(1500) // 25), width(np.zeros(1500, int))
    assert (by, otherwise) == ("groups", "units")
    assert grouped > 3 * single


def test_two_hits_out_of_two_are_not_certainty():
    targets = np.array([[1.0], [1], [0], [0], [0]])
    report = summary(targets, targets == 1, targets, np.arange(5), ["a"], multi=True)
    assert report["labels"]["a"]["precision_interval"] == pytest.approx([0.342, 1], abs=0.001)


def test_the_web_process_can_import_evaluation_without_heavy_libraries():
    code = "import sys; from mlcore.evaluation import confusion, metrics, splits, thresholds; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"scipy", "sklearn", "torch"} & set(loaded)
