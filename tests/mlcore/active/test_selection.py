from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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


def test_with_nothing_learnt_it_looks_for_what_is_unlike_the_answers(scheme, data):
    labelled = data.take([0])
    pool = pool_of([labelled.examples[0].text] * 50 + ["Совсем иные слова составляют эту длинную строку", "и"])
    choices = choose(judging(scheme, [2, 2, 2]), pool, np.zeros((52, 3)), labelled, 4, seed=0)
    assert next(choice.row for choice in choices if choice.reason == "diverse") == 50


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("multi", [True, False])
@settings(derandomize=True, deadline=None, max_examples=8)
@given(size=st.integers(0, 30), count=st.integers(0, 40), answers=st.integers(0, 12), seed=st.integers(0, 2**32))
def test_the_queue_is_full_repeatable_and_has_no_unit_twice(scheme, data, strategy, multi, size, count, answers, seed):
    model = judging(scheme, [0.3, 0.3, 2] if multi else [0, -0.1, 2], multi)
    scores = np.random.default_rng(seed).random((size, 3)).round(1)
    choices, again = (
        choose(model, POOL[:size], scores, data.take(range(answers)), count, seed, strategy) for _ in range(2)
    )
    assert choices == again
    assert len({choice.row for choice in choices} & set(range(size))) == len(choices) == min(size, count)
    assert all((choice.label is None) == (choice.reason in ("diverse", "random")) for choice in choices)
