from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore.actions.parser import TemplateModel
from mlcore.active.quick import QuickModel
from mlcore.active.selection import choose
from mlcore.active.strategies import STRATEGIES
from mlcore.corpus import Document, examples_of


def pool_of(texts):
    return examples_of([Document(text, [((0, len(text)),)]) for text in texts])


POOL = pool_of(f"текст номер {n}" for n in range(100))


def judging(scheme, thresholds, multi=True):
    model = QuickModel(replace(scheme, multi=multi))
    model.thresholds = np.array(thresholds)
    return model


def picked(choices, reason):
    return [choice.row for choice in choices if choice.reason == reason]


def first_uncertain(choices, label):
    return next(choice.row for choice in choices if choice.label == label)


def test_each_label_asks_about_what_is_nearest_its_own_threshold(scheme, data):
    scores = np.full((100, 3), 0.001)
    scores[[10, 11, 12], 0] = 0.5, 0.21, 0.9
    scores[[20, 21], 1] = 0.69, 0.5
    choices = choose(judging(scheme, [0.2, 0.7, 2]), POOL, scores, data, 12, 0, "uncertainty")
    assert [choice.row for choice in choices if choice.label == 0][:3] == [11, 10, 12]
    assert first_uncertain(choices, 1) == 20
    assert {choice.label for choice in choices if choice.reason == "uncertain"} == {0, 1}


def test_with_one_label_a_unit_it_asks_where_two_are_close(scheme, data):
    scores = np.tile([0.95, 0.05, 0], (100, 1))
    scores[42] = 0.49, 0.51, 0
    choices = choose(judging(scheme, [0, 0, 2], multi=False), POOL, scores, data, 5, 0, "margin")
    assert next(choice.row for choice in choices if choice.reason == "uncertain") == 42


def test_the_head_of_the_queue_varies_with_the_number_of_answers(scheme, data):
    model, scores = judging(scheme, [0.5, 0.5, 2]), np.random.default_rng(0).random((100, 3))
    heads = [choose(model, POOL, scores, data.take(range(size)), 2, 0, "uncertainty")[0] for size in range(40, 240)]
    seen = Counter((head.reason, head.label) for head in heads)
    assert set(seen) == {("uncertain", 0), ("uncertain", 1), ("random", None)}
    assert 10 <= seen["random", None] <= 35
    assert min(seen["uncertain", 0], seen["uncertain", 1]) > 50


@pytest.mark.parametrize("strategy", ["uncertainty", "margin", "entropy"])
def test_a_unit_that_surely_has_no_label_is_not_uncertain(scheme, data, strategy):
    scores = np.full((100, 3), 0.01)
    scores[7] = 0.5, 0.5, 0.01
    scores[8] = 0.99, 0.99, 0.01
    choices = choose(judging(scheme, [0.5, 0.5, 2]), POOL, scores, data, 3, 0, strategy)
    assert picked(choices, "uncertain")[0] == 7


def test_the_default_asks_between_a_labels_base_rate_and_its_threshold(scheme, data):
    scores = np.full((100, 3), 0.001)
    scores[[10, 11, 12, 13], 0] = 0.95, 0.5, 0.28, 0.03
    assert first_uncertain(choose(judging(scheme, [0.5, 0.5, 2]), POOL, scores, data, 6, 0), 0) == 12


def test_the_first_picks_cover_different_markers(scheme, data):
    choices = choose(judging(scheme, [2, 2, 2]), data.examples, np.zeros((240, 3)), data.take([]), 6, 0)
    rows = picked(choices, "markers")[:3]
    assert data.targets[rows].any(axis=0).tolist() == [True, True, False]


def test_before_any_answer_templates_offer_their_likeliest_units(scheme, data):
    scores = np.full((100, 3), 0.1)
    scores[30, 1] = 0.9
    model = TemplateModel(scheme, {"templates": ""})
    model.thresholds = np.full(3, 0.5)
    choices = choose(model, POOL, scores, data.take([]), 3, 0)
    assert next(choice for choice in choices if choice.reason != "random") == (30, "likely", 1)


def test_a_hunt_offers_the_likeliest_units_of_its_label(scheme, data):
    scores = np.random.default_rng(0).random((100, 3))
    choices = choose(judging(scheme, [0.5, 0.5, 2]), POOL, scores, data, 5, 0, hunt=1)
    assert picked(choices, "likely")[:2] == np.argsort(-scores[:, 1])[:2].tolist()
    never_given = choose(judging(scheme, [0.5, 0.5, 2]), POOL, scores, data, 5, 0, hunt=2)
    assert len(never_given) == 5
    assert not picked(never_given, "likely")


def test_a_committee_disputes_mixed_signs_sooner_than_a_familiar_unit(scheme, data):
    model = TemplateModel(scheme, {"templates": ""})  # any model but the quick one
    pool = pool_of(["и все разошлись."] * 20 + ["так как стемнело. чтобы помочь другу. и все разошлись."])
    choices = choose(model, pool, np.full((21, 3), 0.4), data, 3, 0, "committee")
    assert picked(choices, "disputed")[0] == 20


def test_with_nothing_learnt_whole_texts_are_unlike_the_answers(scheme, data):
    labelled = data.take([0])
    pool = pool_of([labelled.examples[0].text] * 50 + ["Совсем иные слова составляют эту длинную строку"])
    choices = choose(judging(replace(scheme, unit="text"), [2, 2, 2]), pool, np.zeros((51, 3)), labelled, 4, 0)
    assert picked(choices, "diverse")[0] == 50


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_keeps_a_random_share(scheme, data, strategy):
    scores = np.random.default_rng(0).random((100, 3))
    assert len(picked(choose(judging(scheme, [0.5, 0.5, 2]), POOL, scores, data, 60, 0, strategy), "random")) >= 3


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("multi", [True, False])
@settings(derandomize=True, deadline=None, max_examples=6)
@given(size=st.integers(0, 30), count=st.integers(0, 40), answers=st.integers(0, 12), seed=st.integers(0, 2**32))
def test_the_queue_is_full_repeatable_and_has_no_unit_twice(scheme, data, strategy, multi, size, count, answers, seed):
    model = judging(scheme, [0.3, 0.3, 2] if multi else [0, -0.1, 2], multi)
    scores = np.random.default_rng(seed).random((size, 3)).round(1)
    choices, again = (
        choose(model, POOL[:size], scores, data.take(range(answers)), count, seed, strategy) for _ in range(2)
    )
    assert choices == again
    assert len({choice.row for choice in choices} & set(range(size))) == len(choices) == min(size, count)
    assert all((choice.label is None) == (choice.reason in ("markers", "diverse", "random")) for choice in choices)
