import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore.evaluation.splits import folds, in_test, in_validation, stable_hash

GROUPS = st.lists(st.integers(0, 12) | st.integers(0, 2**63 - 1), max_size=60).map(lambda g: np.array(g, np.int64))


@settings(derandomize=True, deadline=None)
@given(GROUPS, st.integers(2, 6))
def test_folds_keep_groups_whole_and_none_is_empty(groups, count):
    fold_of = folds(groups, count)
    assert len(set(zip(groups, fold_of, strict=True))) == len(set(groups))
    assert set(fold_of) == set(range(min(count, len(set(groups)))))
    assert (folds(groups[::-1], count) == fold_of[::-1]).all()


def test_one_large_group_gets_a_fold_to_itself():
    assert np.bincount(folds(np.array([7] * 20 + list(range(100, 120))), 3)).tolist() == [20, 10, 10]


@settings(derandomize=True, deadline=None)
@given(GROUPS, GROUPS)
def test_a_group_stays_on_its_side_of_validation_as_others_arrive(first, later):
    assert (in_validation(np.concatenate([later, first]))[len(later) :] == in_validation(first)).all()


def test_validation_takes_a_fifth_of_what_the_test_set_leaves():
    hashed = np.array([group for n in range(3000) if not in_test(group := stable_hash(str(n)))])
    for groups in (hashed, np.arange(2000)):
        assert 0.17 < in_validation(groups).mean() < 0.23
