import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import silhouette_samples
from sklearn.preprocessing import StandardScaler

from analysis.layers.curves import curves
from mlcore.bert import layers
from mlcore.bert.layer_probes import STRENGTH, probe, probe_folds


def clouds(count, gaps, width=8, seed=0):
    """Layers in which the two classes lie so far apart, and the classes."""
    classes = np.arange(count) % 2
    noise = np.random.default_rng(seed).normal(size=(count, width))
    return np.array([noise + gap * classes[:, None] for gap in gaps], dtype=np.float32), classes


def test_silhouettes_agree_with_scikit_learn_and_skip_unknown_answers():
    [vectors], classes = clouds(40, [1])
    classes[:5], classes[5] = -1, 2
    found = layers.silhouettes(vectors, [classes, np.zeros(40, dtype=int), np.full(40, -1)])
    assert found[5:, 0] == pytest.approx(silhouette_samples(vectors[5:], classes[5:]), abs=1e-5)
    assert np.isnan(found[:5, 0]).all() and np.isnan(found[:, 1:]).all()


@pytest.mark.parametrize("width", [8, 90])
def test_probes_agree_with_scikit_learn(width):
    [vectors], classes = clouds(60, [0.7], width)
    targets = np.column_stack([classes, np.arange(60) % 7 == 0, np.zeros(60)]).astype(float)
    targets[:6, 1] = np.nan
    fold_of = probe_folds(np.arange(60) // 3)
    scores = probe(vectors, targets, fold_of)
    for label in (0, 1):
        rows = (fold_of != 0) & ~np.isnan(targets[:, label])
        standard = StandardScaler().fit(vectors[fold_of != 0]).transform(vectors)
        peer = LogisticRegression(C=STRENGTH, class_weight="balanced", tol=1e-8).fit(
            standard[rows], targets[rows, label]
        )
        assert scores[fold_of == 0, label] == pytest.approx(peer.predict_proba(standard[fold_of == 0])[:, 1], abs=5e-3)
    assert not scores[:, 2].any()


def test_a_probe_gains_nothing_from_recognising_a_group():
    random = np.random.default_rng(0)
    groups = np.arange(200) // 5
    vectors = random.normal(size=(40, 60))[groups] + 0.01 * random.normal(size=(200, 60))
    targets = (groups % 2)[:, None].astype(float)
    by_group, by_text = (probe(vectors, targets, probe_folds(names)) > 0.5 for names in (groups, np.zeros(200)))
    assert (by_group == targets).mean() < 0.65 < 0.9 < (by_text == targets).mean()


@pytest.mark.parametrize("multi", [False, True])
def test_curves_rise_where_the_labels_part_and_the_controls_do_not(multi):
    tuned, classes = clouds(120, [0, 3])
    found = curves(tuned, tuned[[0, 0]], 1, np.eye(2)[classes], np.arange(120) // 4, multi)
    for measure, chance, parted in (("f1", 0.65, 0.95), ("silhouette", 0.05, 0.4)):
        low = [found["tuned"][0], found["untuned"][1], found["shuffled"][1]]
        assert all(layer[measure][-1]["value"] < chance for layer in low)
        assert all(layer[measure][-1]["interval"][0] < layer[measure][-1]["value"] for layer in low)
        assert found["tuned"][1][measure][-1]["value"] > parted
    assert found["tuned"][1]["f1"][-1] == {"value": 1, "interval": None}


def test_four_texts_of_one_group_and_one_class_give_no_silhouette():
    tuned, _ = clouds(4, [0])
    found = curves(tuned, tuned, 0, np.ones((4, 1)), np.zeros(4, dtype=int), multi=True)
    assert (found["folds"], found["folded"], found["tuned"][0]["silhouette"][-1]["value"]) == (4, "units", None)
    assert np.isfinite(layers.maps(np.zeros((2, 4, 8), dtype=np.float32))).all()


def test_maps_keep_clusters_apart_and_in_place(monkeypatch):
    monkeypatch.setattr(layers, "FIRST_EPOCHS", 40)
    vectors, classes = clouds(36, [6, 6])
    vectors[1] = -vectors[1, :, ::-1]  # the same distances along other axes
    first, second = layers.maps(vectors)
    apart = first[classes == 1].mean(axis=0) - first[classes == 0].mean(axis=0)
    assert ((first @ apart > 0) == classes).all() and ((second @ apart > 0) == classes).all()
