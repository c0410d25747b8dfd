"""The short transactions that labelling is made of."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.db import connection, transaction

# SQLite's writers wait for each other by sleeping, ever longer. The server's threads queue here instead.
_one_at_a_time = threading.Lock()


@contextmanager
def writing(durable: bool = True) -> Iterator[None]:
    """A transaction that is not `durable` does not wait for the disk, and so may be undone by a power cut."""
    outermost, sqlite = not connection.in_atomic_block, connection.vendor == "sqlite"
    with ExitStack() as stack:
        if outermost and sqlite:
            stack.enter_context(_one_at_a_time)
            if not durable:
                stack.callback(_execute, "PRAGMA synchronous=FULL")
                _execute("PRAGMA synchronous=NORMAL")
        stack.enter_context(transaction.atomic())
        if outermost and not sqlite and not durable:
            _execute("SET LOCAL synchronous_commit = off")
        yield


def _execute(sql: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql)
