import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import confusion_matrix

from mlcore.evaluation.confusion import cell_rows, confusion


def test_with_one_label_a_unit_it_is_the_usual_matrix():
    truth, guess = np.random.default_rng(0).integers(4, size=(2, 200))
    assert (confusion(np.eye(4)[truth, :3], np.eye(4)[guess, :3] == 1) == confusion_matrix(truth, guess)).all()


@pytest.mark.parametrize(
    ("given_labels", "guessed", "cells"),
    [
        ([1, 0, 0], [0, 1, 1], {(0, 1): 0.5, (0, 2): 0.5}),
        ([1, 1, 0], [1, 0, 0], {(0, 0): 1, (1, 3): 1}),
        ([1, 0, 0], [1, 1, 1], {(0, 0): 1, (3, 1): 1, (3, 2): 1}),
        ([1, 1, 0], [0, 0, 1], {(0, 2): 1, (1, 2): 1}),
        ([1, np.nan, 0], [0, 1, 0], {(0, 3): 1}),
        ([np.nan, 0, 0], [0, 0, 0], {}),
    ],
)
def test_several_labels_follow_the_rule(given_labels, guessed, cells):
    matrix = confusion(np.array([given_labels], float), np.array([guessed], bool))
    assert {cell: weight for cell, weight in np.ndenumerate(matrix) if weight} == cells


@settings(derandomize=True, deadline=None, max_examples=40)
@given(arrays(float, (6, 3), elements=st.sampled_from([0, 1, np.nan])), arrays(bool, (6, 3)))
def test_rows_sum_to_support_and_each_cell_lists_what_made_it(targets, predicted):
    assert confusion(targets, predicted)[:3].sum(axis=1) == pytest.approx((targets == 1).sum(axis=0))
    alone = np.array([confusion(targets[[row]], predicted[[row]]) for row in range(6)])
    for true, guessed in np.ndindex(4, 4):
        assert cell_rows(targets, predicted, true, guessed).tolist() == np.flatnonzero(alone[:, true, guessed]).tolist()
