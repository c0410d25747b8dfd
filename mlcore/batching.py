"""Work in portions, so that memory does not depend on how much there is."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def by_size(items: Iterable[T], size: Callable[[T], int], limit: int, most: int | None = None) -> Iterator[list[T]]:
    """Runs of items. A run ends once its sizes reach the `limit`, or it has `most` items."""
    run, total = [], 0
    for item in items:
        run.append(item)
        total += size(item)
        if total >= limit or len(run) == most:
            yield run
            run, total = [], 0
    if run:
        yield run
