from hypothesis import given
from hypothesis import strategies as st

from mlcore.batching import by_size


@given(st.lists(st.integers(0, 9)), st.integers(1, 20), st.integers(1, 6))
def test_runs_keep_every_item_and_end_as_soon_as_they_are_full(sizes, limit, most):
    runs = list(by_size(iter(sizes), int, limit, most))
    assert [size for run in runs for size in run] == sizes
    assert all(0 < len(run) <= most and sum(run[:-1]) < limit for run in runs)
    assert all(sum(run) >= limit or len(run) == most for run in runs[:-1])
