"""Splits that keep a group on one side and do not change as data arrives."""

from hashlib import blake2b

import numpy as np

TEST_SHARE = 0.15
VALIDATION_SHARE = 0.2


def stable_hash(name: str) -> int:
    """The same on every machine; fits a signed 64-bit column."""
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), "big") >> 1


def in_test(group: int) -> bool:
    return group % 1000 < TEST_SHARE * 1000


def in_validation(groups: np.ndarray, share: float = VALIDATION_SHARE) -> np.ndarray:
    """Which rows are cut off for validation. A group's side depends on it alone, so one side may be empty."""
    names, members = np.unique(groups, return_inverse=True)
    return np.array([stable_hash(f"validation {name}") % 1000 < share * 1000 for name in names], dtype=bool)[members]


def folds(groups: np.ndarray, count: int) -> np.ndarray:
    """Each row's fold, from 0. Whole groups go, largest first, to the smallest fold; no fold is empty.

    With fewer groups than `count` there is one fold a group.
    """
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    filled = [0] * count
    fold_of = np.zeros(len(sizes), dtype=int)
    for group in np.argsort(-sizes, kind="stable"):
        fold_of[group] = fold = filled.index(min(filled))
        filled[fold] += int(sizes[group])
    return fold_of[members]
