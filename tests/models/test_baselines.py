import numpy as np
import pytest
from catboost import CatBoostClassifier

from mlcore.bert.stacking import catboost_arrays, catboost_margins
from mlcore.corpus import Dataset, Scheme
from mlcore.evaluation.metrics import macro_f1
from mlcore.model import load, model_class
from tests.mlcore.bert.tiny import REASONING, texts, whole

KINDS = pytest.mark.parametrize("kind", ["stacking", "lstm"])


def test_stored_catboost_trees_give_catboosts_own_margins():
    features = np.random.default_rng(0).random((80, 5), dtype=np.float32)
    booster = CatBoostClassifier(20, depth=3, thread_count=1, logging_level="Silent", allow_writing_files=False)
    booster.fit(features, features[:, 1] + features[:, 3] > 1)
    expected = booster.predict(features, prediction_type="RawFormulaVal")
    assert catboost_margins(catboost_arrays(booster), features) == pytest.approx(expected)


@KINDS
def test_a_baseline_learns_and_scores_the_same_once_loaded(kind, tmp_path):
    model, test = model_class(kind)(REASONING), texts(40, seed=1)
    held = model.fit(data := texts(120))
    assert macro_f1(data.targets[held.rows], held.predicted) > 0.9
    examples = [*test.examples, whole(""), whole("снег " * 600)]
    scores = model.score(examples)
    assert macro_f1(test.targets, model.decide(scores[:40])) > 0.9
    model.save(tmp_path)
    assert load(tmp_path).score(examples) == pytest.approx(scores, abs=1e-5)
    assert model.score(examples[:1]) == pytest.approx(scores[:1], abs=1e-5)


@KINDS
def test_an_unknown_answer_is_not_a_no_and_a_label_never_given_is_never_predicted(kind):
    data = texts(120)
    targets = np.column_stack([data.targets[:, 0], np.zeros(120), np.full(120, np.nan)])
    targets[(targets[:, 0] == 1) & (np.arange(120) % 8 > 0), 0] = np.nan
    model = model_class(kind)(Scheme(("a", "b", "c"), multi=True, unit="clause"))
    model.fit(Dataset(data.examples, targets, data.groups))
    scores = model.score(data.examples)
    assert scores[np.isnan(targets[:, 0]), 0].mean() > 0.5 > scores[targets[:, 0] == 0, 0].mean()
    assert not model.decide(scores)[:, 1:].any()


@KINDS
def test_one_answer_is_enough_to_train_and_progress_can_cancel(kind):
    def cancel(done, **details):
        if done > 0:
            raise InterruptedError

    model = model_class(kind)(REASONING)
    assert model.fit(texts(1)) is None
    assert np.isfinite(model.score(texts(2).examples)).all()
    with pytest.raises(InterruptedError):
        model_class(kind)(REASONING).fit(texts(20), cancel)
