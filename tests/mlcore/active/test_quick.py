from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from mlcore.active import logistic, storage
from mlcore.active.markers import find_markers
from mlcore.active.quick import QuickModel
from mlcore.corpus import Dataset, Document, Example, Scheme, examples_of
from mlcore.evaluation.calibration import logit, sigmoid
from mlcore.evaluation.metrics import macro_f1
from mlcore.model import load
from mlcore.problem import Problem


@pytest.fixture(scope="module")
def model(scheme, data):
    model = QuickModel(scheme)
    model.fit(data)
    return model


def second_clause(text):
    comma = text.index(",") + 1
    return Example(Document(text, [((0, comma),), ((comma + 1, len(text)),)]), 1)


def whole(*texts):
    return examples_of([Document(text, [((0, len(text)),)]) for text in texts])


def test_it_suggests_a_label_and_shows_the_marker_behind_it(model):
    examples = [second_clause(f"Лектор умолк, {end}.") for end in ("потому что погас свет", "чтобы выпить воды")]
    predicted = model.decide(model.score(examples))
    assert predicted.tolist() == [[True, False, False], [False, True, False]]
    words = model.evidence(examples, predicted)
    assert (14, 24) in words[0]
    assert (14, 19) in words[1]
    assert model.evidence(examples, np.zeros_like(predicted)) == [[], []]


def test_a_marker_teaches_the_others_of_its_class(model):
    reason, other = model.score([second_clause(f"Лектор умолк, {word} погас свет.") for word in ("ибо", "едва")])[:, 0]
    assert reason > 2 * other


def test_the_longest_marker_wins_across_a_comma():
    words = ["потому", ",", "что", "т", ".", "е", ".", "потому", "приводит", "к"]
    found = list(find_markers(words, [*words[:8], "приводить", "к"]))
    assert found == [("reason", 0, 2), ("restating", 3, 5), ("consequence", 7, 7), ("causing", 8, 9)]


def test_a_label_can_depend_on_the_next_clause(scheme, data):
    shifted = replace(data, targets=np.roll(data.targets, -1, axis=0))
    assert macro_f1(shifted.targets, QuickModel(scheme).fit(shifted).predicted) > 0.9


def test_held_out_scores_have_not_seen_their_own_answers(scheme, data):
    noise = replace(data, targets=(np.random.default_rng(1).random(data.targets.shape) < 0.3).astype(float))
    model = QuickModel(scheme)
    held = model.fit(noise)

    def gap(scores):
        return scores[noise.targets == 1].mean() - scores[noise.targets == 0].mean()

    assert gap(held.scores) < 0.04 < gap(model.score(noise.examples))
    assert held.scores.mean() == pytest.approx(noise.targets.mean(), abs=0.02)


@pytest.mark.parametrize("multi", [True, False])
@pytest.mark.parametrize("rows", [[], [0], [1], [1, 3], [0, 1, 2, 3], [1, 21], [0, 20, 40]])
@pytest.mark.filterwarnings("error")
def test_it_works_from_the_first_answer_and_never_suggests_an_unseen_label(scheme, data, rows, multi):
    few, model = data.take(rows), QuickModel(replace(scheme, multi=multi))
    held = model.fit(few)
    scores = model.score(data.examples)
    assert (held is None) == (len(set(few.groups)) < 2)
    assert ((scores >= 0) & (scores <= 1)).all()
    assert not model.decide(scores)[:, ~few.targets.any(axis=0)].any()


def test_one_document_is_enough_for_good_suggestions(scheme, data):
    model = QuickModel(scheme)
    model.fit(data.take(range(20)))
    assert macro_f1(data.targets[20:], model.decide(model.score(data.examples[20:]))) > 0.8


def test_unknown_is_not_taken_for_no(scheme, data):
    targets = data.targets.copy()
    targets[:180, 0] = np.nan
    model = QuickModel(scheme)
    model.fit(replace(data, targets=targets))
    assert model.score(data.examples)[data.targets[:, 0] == 1, 0].mean() > 0.7


def test_whole_texts_get_exactly_one_label_even_from_glued_words():
    texts = [
        f"{who} {what}." for who in ("Кот", "Пёс", "Ёж", "Уж") for what in ("спит потому долго", "бежит очень быстро")
    ]
    model = QuickModel(Scheme(("yes", "no"), multi=False, unit="text"))
    model.fit(Dataset(whole(*texts), np.eye(2)[[0, 1] * 4], np.arange(8)))
    scores = model.score(whole("спитпотомудолго", "бежиточеньбыстро", "", "?"))
    assert scores.sum(axis=1) == pytest.approx(1)
    assert model.decide(scores).sum(axis=1).tolist() == [1, 1, 1, 1]
    assert scores[0, 0] > scores[1, 0] + 0.1


def test_training_is_repeatable_and_survives_saving(model, scheme, data, tmp_path):
    again = QuickModel(scheme)
    again.fit(data)
    again.save(tmp_path)
    loaded = load(tmp_path)
    assert (loaded.score(data.examples) == model.score(data.examples)).all()
    assert (loaded.thresholds == model.thresholds).all()
    assert loaded.score([]).shape == (0, 3)
    assert loaded.evidence([], np.zeros((0, 3), bool)) == []


def test_weights_for_other_features_are_refused(model, tmp_path, monkeypatch):
    model.save(tmp_path)
    monkeypatch.setattr(storage, "VERSION", storage.VERSION + 1)
    with pytest.raises(Problem, match="Train it again"):
        load(tmp_path)


def test_a_stored_parse_is_read_once_and_again_only_when_units_change(model, data):
    original, loads = data.examples[0].document, []
    document = Document(original.text, list(original.units), load_parse=lambda: loads.append(1) or original.parse)
    examples = examples_of([document])
    predicted = model.decide(model.score(examples))
    QuickModel(model.scheme).fit(replace(data.take(range(20)), examples=examples))
    model.evidence(examples, predicted)
    assert (len(loads), document.known_parse) == (1, None)
    document.units = document.units[1:]
    assert (model.decide(model.score(examples[:-1])) == predicted[1:]).all()
    assert len(loads) == 2


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(0, 70), min_size=4, max_size=12, unique=True).map(sorted))
def test_units_may_cut_through_tokens_and_sentences(model, cuts):
    text = "😀 Он ушёл, потому что устал.   \n\n… Мы остались, чтобы ждать — и ждали."
    pieces = list(zip(cuts[::2], cuts[1::2], strict=False))
    examples = examples_of([Document(text, [(pieces[0], pieces[-1]), *((piece,) for piece in pieces[1:-1])])])
    assert np.isfinite(model.score(examples)).all()
    for example, words in zip(examples, model.evidence(examples, np.ones((len(examples), 3), bool)), strict=True):
        assert all(any(left <= start < end <= right for left, right in example.pieces) for start, end in words)


def test_the_solver_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    dense = (random.random((400, 60)) < 0.2).astype(np.float32)
    targets = (random.random((400, 2)) < sigmoid(3 * dense[:, :2] - [1, 4])).astype(np.float32)
    known = (random.random((400, 2)) < 0.8).astype(np.float32)
    base, variances = logit(logistic.base_rate(targets, known)), np.full((60, 2), 0.3, np.float32)
    weights, intercepts = logistic.solve(sparse.csr_array(dense), targets, known, variances, base)
    ours = sigmoid(dense @ weights + intercepts + base)
    for n in range(2):
        peer = LogisticRegression(C=0.3, tol=1e-8).fit(dense, targets[:, n], sample_weight=known[:, n])
        assert ours[:, n] == pytest.approx(peer.predict_proba(dense)[:, 1], abs=0.015)
