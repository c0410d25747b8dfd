"""Keeping a restore and a running Klauza apart. A lock dies with its process, however that ends."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from django.conf import settings
from django.db import connection
from filelock import FileLock, Timeout

from annotator.backup.restoring import finish_restoring
from mlcore.problem import Problem

PLACES: Path = settings.HOME / "running"
SETUP: Path = settings.HOME / "setup.lock"


@contextmanager
def present() -> Iterator[None]:
    """Around the life of a server, a worker or a backup. Waits for a restore, and completes one that was cut short."""
    with FileLock(SETUP):
        finish_restoring()
        for number in count():
            with suppress(Timeout):
                place = FileLock(PLACES / f"{number}.lock").acquire(blocking=False)
                break
    with place:
        yield


@contextmanager
def alone() -> Iterator[None]:
    """Nothing is running, and nothing starts until this ends."""
    with FileLock(SETUP):
        if any(map(_taken, PLACES.glob("*.lock"))) or _others_are_connected():
            raise Problem("Klauza is running on this data. Stop the server and its workers, then restore.")
        yield


def _taken(place: Path) -> bool:
    with suppress(Timeout), FileLock(place, blocking=False):
        return False
    return True


def _others_are_connected() -> bool:
    """This also finds a server with another home folder."""
    if connection.vendor != "postgresql":
        return False
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND usename = current_user "
            "AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )
        return bool(cursor.fetchone())
