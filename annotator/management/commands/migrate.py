from typing import Any

from django.core.management.commands import migrate
from django.db import connection

LOCK = int.from_bytes(b"klauza")


class Command(migrate.Command):
    """Machines that start at once take turns, and all but the first find nothing left to do."""

    def handle(self, *args: Any, **options: Any) -> Any:
        if connection.vendor != "postgresql":
            return super().handle(*args, **options)
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [LOCK])
            try:
                return super().handle(*args, **options)
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [LOCK])
