import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import calibration_curve

from analysis.comparison.curves import calibration, curves
from analysis.comparison.measures import estimate, measured, samples
from annotator.models import Job, Unit
from annotator.scoring import evaluation

PAGE, API = "/projects/why/models/comparison/", "/api/projects/why/comparison/"


def case(seed, labels=3):
    """Scores with ties."""
    random = np.random.default_rng(seed)
    targets = np.vstack([np.ones(labels), np.zeros(labels), random.random((38, labels)) < 0.3])
    scores = (0.3 * targets + 0.7 * random.random(targets.shape)).round(1)
    return targets, scores > random.random(labels) + 0.2, scores


def by_sklearn(truth, predicted, scores, weight, average):
    return [
        metrics.accuracy_score(truth, predicted, sample_weight=weight),
        *metrics.precision_recall_fscore_support(
            truth, predicted, average=average, sample_weight=weight, zero_division=0
        )[:3],
        metrics.roc_auc_score(truth, scores, sample_weight=weight),
        metrics.average_precision_score(truth, scores, sample_weight=weight),
    ]


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_the_measures_agree_with_scikit_learn_on_any_resample(seed):
    targets, predicted, scores = case(seed)
    weight = np.append([1, 1], np.random.default_rng(seed).integers(3, size=38)).astype(float)
    together = measured(targets, predicted, scores, weight[None])[:, -1, 0]
    assert together == pytest.approx(by_sklearn(targets, predicted, scores, weight, "macro"))
    targets[30:, 0] = np.nan
    first = np.nan_to_num(measured(targets, predicted, scores, weight[None])[:, 0, 0])
    assert first == pytest.approx(by_sklearn(targets[:30, 0], predicted[:30, 0], scores[:30, 0], weight[:30], "binary"))


def test_the_curves_agree_with_scikit_learn():
    targets, _, scores = case(0, labels=1)
    found = curves(targets, scores)
    assert np.allclose(found["roc"], metrics.roc_curve(targets, scores, drop_intermediate=False)[:2])
    precision, recall, _ = metrics.precision_recall_curve(targets, scores)
    assert np.allclose(np.array(found["pr"])[:, 1:], [recall[-2::-1], precision[-2::-1]])
    shares, means = calibration_curve(targets[:, 0], scores[:, 0], n_bins=3)
    assert np.allclose(np.array(calibration(targets, scores))[:, :2].T, [means, shares])


def test_copies_of_a_text_within_its_group_do_not_narrow_the_interval():
    def width(copies, groups):
        arrays = [np.repeat(array, copies, axis=0) for array in case(1)]
        drawn = np.concatenate([measured(*arrays, weights) for weights in samples(groups)], axis=2)
        return np.ptp(estimate(drawn[3, -1])["interval"])

    assert width(4, np.arange(160) // 4) == pytest.approx(width(1, np.arange(40)))
    assert width(4, np.arange(160)) < 0.75 * width(1, np.arange(40))


@pytest.fixture
def compare(researcher, work):
    def run_comparison():
        url = researcher.post(API).json()["url"]
        work()
        return researcher.get(url).json()

    return run_comparison


def test_models_are_rescored_on_the_present_test_answers(add, train, tiny, compare, researcher, annotator):
    add(40)
    train("bert", encoder=tiny, recipe="paper", epochs=1)
    add(50, "test")
    assert compare()["state"] == "done"
    found = researcher.get(API).json()["comparison"]
    assert (found["method"], found["n"], found["label"], found["stale"]) == ("test", 50, "reasoning", False)
    quick, bert = (model["measures"]["accuracy"]["value"] for model in found["models"])
    assert quick > 0.9 > bert and found["baselines"][-1]["measures"]["f1"]["value"] == pytest.approx(2 / 3)
    assert all(low < high for low, high in (m["interval"] for m in list(found["models"][0]["measures"].values())[:4]))
    difference, right = found["difference"]["measures"]["accuracy"], found["difference"]["right"]
    assert difference["value"] == pytest.approx((right["first"]["count"] - right["second"]["count"]) / 50)
    assert difference["value"] == pytest.approx(quick - bert) and difference["interval"][0] > 0
    assert [len(researcher.get(PAGE, {"label": ""}).context[name]) for name in ("curves", "confusions")] == [3, 2]
    assert researcher.get(f"{PAGE}texts/?model=quick&true=0&guessed=0").context["page"].paginator.count > 20

    differing = f"{PAGE}texts/?right=first"
    assert researcher.get(differing).context["page"].paginator.count == right["first"]["count"]
    Unit.objects.filter(split="test").update(free=1)  # each waits for a second annotator
    assert researcher.get(differing).context["texts"] == []
    assert researcher.get(API).json()["comparison"]["difference"]["right"]["first"]["units"] == []
    assert {annotator.get(url).status_code for url in (PAGE, API, differing)} == {403}
    assert {researcher.get(url).status_code for url in (f"{PAGE}?label=x", f"{API}?first=x", f"{PAGE}texts/")} == {404}
    add(2, "test")
    assert researcher.get(API).json()["comparison"]["stale"]


def test_with_few_test_answers_only_answers_that_every_model_held_out_count(add, train, tiny, compare, researcher):
    add(130)
    held = evaluation(train("bert", encoder=tiny, epochs=1)).unit_ids
    compare()
    found = researcher.get(API).json()["comparison"]
    assert (found["method"], found["n"], len(found["models"])) == ("held-out", len(held), 2)
    assert "held-out training answers" in researcher.get(PAGE).text


def test_with_too_few_answers_it_says_what_is_needed(add, compare, researcher):
    add(10)
    add(4, "test")
    assert researcher.post(API).json()["id"] == researcher.post(API).json()["id"]
    assert "Label 46 more units of the test set" in compare()["error"]
    assert researcher.get(API).json() == {"comparison": None}
    assert researcher.get(PAGE).context["job"] == Job.objects.get(task="compare")
