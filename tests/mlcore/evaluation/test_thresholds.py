import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve

from mlcore.evaluation.calibration import calibrate, sigmoid
from mlcore.evaluation.metrics import macro_f1
from mlcore.evaluation.thresholds import decide_held_out, tune
from mlcore.model import decide


def rare_label(size, seed):
    random = np.random.default_rng(seed)
    margins = random.normal(-4, 2, (size, 1))
    return margins, (random.random((size, 1)) < sigmoid(margins)).astype(float)


def best_on(scores, targets):
    precision, recall, cuts = precision_recall_curve(targets[:, 0], scores[:, 0])
    return cuts[np.argmax(precision * recall / (precision + recall + 1e-9))]


def test_calibration_recovers_a_distortion():
    margins, targets = rare_label(30_000, 0)
    targets[::3] = np.nan
    assert np.ravel(calibrate(margins * 2 + 6, targets)) == pytest.approx([0.5, -3], rel=0.05)


@pytest.mark.parametrize("sharpness", [0.02, 1, 2])
def test_thresholds_are_near_the_best_for_timid_and_bold_models(sharpness):
    (margins, targets), (unseen, truth) = rare_label(2000, 0), rare_label(20_000, 1)
    scores = sigmoid(unseen * sharpness)
    tuned = macro_f1(truth, scores >= tune(sigmoid(margins * sharpness), targets, multi=True))
    assert tuned > macro_f1(truth, scores >= best_on(scores, truth)) - 0.025


def test_with_few_positives_it_beats_the_cut_that_fits_them_best():
    unseen, truth = rare_label(5000, 100)
    gains = []
    for margins, targets in (rare_label(80, seed) for seed in range(30)):
        cuts = tune(sigmoid(margins), targets, multi=True), best_on(sigmoid(margins), targets)
        ours, plain = (macro_f1(truth, sigmoid(unseen) >= cut) for cut in cuts)
        gains.append(ours - plain)
    assert np.mean(gains) > 0.02


def test_one_label_is_always_given_until_someone_answers_none():
    targets = np.eye(3)[[0, 1] * 10]
    doubtful = np.array([[0.0, 0.0, 1.0], [0.01, 0.3, 0.0]])
    predicted = decide(doubtful, tune(0.1 + 0.8 * targets, targets, multi=False), multi=False)
    assert predicted.sum(axis=1).tolist() == [1, 1]
    assert not predicted[:, 2].any()
    training = np.vstack([targets, np.zeros(3)])
    assert not decide(doubtful, tune(0.1 + 0.8 * targets, targets, False, training), multi=False).any()


def test_held_out_predictions_do_not_depend_on_their_own_answers():
    margins, targets = rare_label(600, 0)
    groups = np.arange(600) // 200
    changed = np.where(groups[:, None] == 0, 1.0, targets)
    before, after = (decide_held_out(sigmoid(margins), t, groups, multi=True) for t in (targets, changed))
    assert (before[:200] == after[:200]).all()
    assert (before[200:] != after[200:]).any()


def test_a_few_answers_cannot_make_an_unlikely_label_beat_a_likely_one():
    yes = np.r_[np.linspace(0.02, 0.6, 40), np.linspace(0.01, 0.05, 10)]
    truth = np.r_[np.ones(40), np.zeros(10)]
    thresholds = tune(np.column_stack([yes, 1 - yes]), np.column_stack([truth, 1 - truth]), multi=False)
    assert decide(np.array([[0.2, 0.8]]), thresholds, multi=False).tolist() == [[False, True]]
