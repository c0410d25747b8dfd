import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from mlcore.actions import classifiers, paper
from mlcore.actions.notation import builtin_source
from mlcore.actions.paper import PaperModel
from mlcore.actions.parser import builtin_parser
from mlcore.corpus import Dataset, Document, Scheme, examples_of
from mlcore.evaluation.metrics import macro_f1
from mlcore.model import load


@pytest.fixture(autouse=True)
def small(monkeypatch):
    """Few trees, and no pointer network, which has tests of its own."""
    monkeypatch.setattr(classifiers, "TREES", 5)
    monkeypatch.setattr(classifiers, "ROUNDS", 12)
    monkeypatch.setattr(PaperModel, "fit_pointer", lambda *_: None)


@pytest.fixture
def only(monkeypatch):
    return lambda name: monkeypatch.setattr(paper, "FAMILIES", {name: classifiers.FAMILIES[name]})


def test_the_search_tries_three_families_and_keeps_the_best(scheme, data):
    model, steps = PaperModel(scheme), []
    held = model.fit(data, lambda done: steps.append(done))
    search = json.loads(json.dumps(model.report, allow_nan=False))["search"]
    assert {(row["classifier"], row["window"]) for row in search} == {
        (name, window) for name in ("svm", "forest", "xgboost") for window in (1, 3, 5)
    }
    assert [row["macro_f1"] for row in search if row["chosen"]] == [max(row["macro_f1"] for row in search)]
    assert macro_f1(data.targets, held.predicted) > 0.9
    assert steps == sorted(steps)


@pytest.mark.parametrize("family", classifiers.FAMILIES)
def test_each_family_learns_and_survives_saving_without_pickle(scheme, data, only, family, tmp_path):
    only(family)
    model = PaperModel(scheme)
    model.fit(data.take(range(180)))
    model.save(tmp_path)
    loaded, unseen = load(tmp_path), data.take(range(180, 240))
    scores = loaded.score(unseen.examples)
    assert (scores == model.score(unseen.examples)).all()
    assert macro_f1(unseen.targets, loaded.decide(scores)) > 0.9
    assert {file.suffix for file in tmp_path.iterdir()} == {".json", ".npz", ".safetensors"}
    assert loaded.score([]).shape == (0, 3)


def test_the_window_sees_a_template_two_units_away(data, only):
    only("svm")
    template = "template aim\n  label: after\n  match: чтобы\n"
    shifted = replace(data, targets=np.roll(data.targets[:, 1:2], 2, axis=0))
    model = PaperModel(Scheme(("after",), multi=True, unit="clause"), {"templates": template})
    held = model.fit(shifted)
    assert model.chosen["window"] == 5
    assert macro_f1(shifted.targets, held.predicted) > 0.8


def test_held_out_scores_are_not_flattered_by_markers_or_the_search(scheme, data, only):
    only("svm")
    noise = replace(data, targets=(np.random.default_rng(1).random(data.targets.shape) < 0.3).astype(float))
    model = PaperModel(scheme)
    held = model.fit(noise)

    def gap(scores):
        return scores[noise.targets == 1].mean() - scores[noise.targets == 0].mean()

    assert gap(held.scores) < 0.04 < gap(model.score(noise.examples))
    assert macro_f1(noise.targets, held.predicted) < max(row["macro_f1"] for row in model.report["search"])


def test_its_evidence_is_the_marker(scheme, data, only):
    only("svm")
    model = PaperModel(scheme)
    model.fit(data)
    examples = examples_of([Document("Лектор умолк, чтобы выпить воды.", [((0, 13),), ((14, 32),)])])
    first, second = model.evidence(examples, model.decide(model.score(examples)))
    assert first == []
    assert (14, 19) in second


def test_unknown_is_not_taken_for_no(scheme, data, only):
    only("svm")
    targets = data.targets.copy()
    targets[:160, 0] = np.nan
    model = PaperModel(scheme)
    model.fit(replace(data, targets=targets))
    assert model.score(data.examples)[data.targets[:, 0] == 1, 0].mean() > 0.6


@pytest.mark.parametrize(("rows", "multi"), [([0], True), ([1], False), ([0, 1, 2, 3], True), ([1, 20, 41], False)])
@pytest.mark.filterwarnings("error")
def test_it_works_from_the_first_answer_and_never_suggests_an_unseen_label(scheme, data, rows, multi):
    few, model = data.take(rows), PaperModel(replace(scheme, multi=multi))
    held = model.fit(few)
    scores = model.score(data.examples)
    assert (held is None) == (len(set(few.groups)) < 2)
    assert ((scores >= 0) & (scores <= 1)).all()
    assert not model.decide(scores)[:, ~few.targets.any(axis=0)].any()


def test_it_suggests_an_action_that_nobody_has_used(data):
    parser = builtin_parser()
    model = PaperModel(parser.scheme, {"templates": builtin_source()})
    model.fit(Dataset(data.examples[:6], np.zeros((6, 9)), data.groups[:6]))
    text = "Клитика — это безударное слово при ударном соседе."
    examples = examples_of([Document(text, [((0, len(text)),)])])
    assert model.decide(model.score(examples))[0].tolist() == [code == "2.1" for code in parser.scheme.labels]


def test_a_forest_as_arrays_votes_as_scikit_learn_does():
    random = np.random.default_rng(0)
    features = random.normal(size=(400, 6)).astype(np.float32)
    truth = features[:, 0] * features[:, 1] + random.normal(size=400) > 0
    forest = RandomForestClassifier(7, max_depth=classifiers.DEEPEST, class_weight="balanced", random_state=0)
    forest.fit(features[:300], truth[:300])
    votes = classifiers.forest_votes(classifiers.forest_arrays(forest), features[300:])
    assert votes == pytest.approx(forest.predict_proba(features[300:])[:, 1], abs=1e-6)
