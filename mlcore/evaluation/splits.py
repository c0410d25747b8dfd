"""Splits that keep a group on one side and do not change as data arrives."""

from hashlib import blake2b

TEST_SHARE = 0.15


def stable_hash(name: str) -> int:
    """The same on every machine; fits a signed 64-bit column."""
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), "big") >> 1


def in_test(group: int) -> bool:
    return group % 1000 < TEST_SHARE * 1000
