"""Tables as lines of JSON, each a list of rows, in a form that both databases take.

They are described by the migrations that made them, not by today's models, so a database of any age can be copied.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import chain, product
from typing import IO, Any
from uuid import UUID

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader

from annotator.backup.layout import Table
from mlcore.problem import Problem

Migration = tuple[str, str]  # its app and its name
LEFT_EMPTY = {"django_session", "annotator_worker"}  # a stolen backup signs nobody in, and no worker outlives one
PREFIXES = ("annotator_", "analysis_", "auth_", "django_")


def own_tables() -> list[str]:
    return [table for table in connection.introspection.table_names() if table.startswith(PREFIXES)]


def models_after(migrations: list[Migration]) -> dict[str, type[models.Model]]:
    """By table."""
    loader = MigrationLoader(None)
    if unknown := [name for app, name in migrations if (app, name) not in loader.graph.nodes]:
        raise Problem("This data comes from a newer Klauza (migration {name}). Upgrade first.", name=unknown[0])
    made = loader.project_state(migrations).apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in made}


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query sees the database as the first did. Unlike `atomic`, it holds up no writer on SQLite."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump(model: type[models.Model], file: IO[bytes]) -> Table:
    fields = model._meta.concrete_fields
    table: Table = {"columns": [str(field.column) for field in fields], "rows": 0, "last_id": _last_id(model)}
    if model._meta.db_table in LEFT_EMPTY:
        return table
    at_once = 50 if any(isinstance(field, models.TextField | models.BinaryField) for field in fields) else 2000
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {_quoted(table['columns'])} FROM {_quoted([model._meta.db_table])}")
        while rows := cursor.fetchmany(at_once):
            file.write(json.dumps(rows, default=_as_text, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")
            table["rows"] += len(rows)
    return table


def load(model: type[models.Model], table: Table, lines: Iterable[bytes]) -> None:
    """Raises ValueError or LookupError if the lines are not what `table` describes."""
    fields = {field.column: field for field in model._meta.concrete_fields}
    binary = [n for n, column in enumerate(table["columns"]) if isinstance(fields[column], models.BinaryField)]

    def rows_in(line: bytes) -> list[list[Any]]:
        rows = json.loads(line)
        for row, n in product(rows, binary):
            row[n] = None if row[n] is None else b64decode(row[n])
        return rows

    name, last_id = model._meta.db_table, table["last_id"]
    target = f"{_quoted([name])} ({_quoted(table['columns'])})"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for line in lines:  # Django would keep every row of a single call in memory
                cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})", rows_in(line))
            if last_id:
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [name])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [name, last_id])
        else:
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in chain.from_iterable(map(rows_in, lines)):
                    copy.write_row(row)
            if last_id:
                cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [name, last_id])
            cursor.execute(f"ANALYZE {_quoted([name])}")
    if model._base_manager.count() != table["rows"]:
        raise ValueError(name)


def _last_id(model: type[models.Model]) -> int | None:
    if not model._meta.auto_field:
        return None
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT max(seq) FROM sqlite_sequence WHERE name = %s"
            if connection.vendor == "sqlite"
            else "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))",
            [model._meta.db_table],
        )
        return cursor.fetchone()[0]


def _quoted(names: list[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, names))


def _as_text(value: Any) -> str:
    """Times and UUIDs are written as Django keeps them in SQLite, which PostgreSQL reads too."""
    if isinstance(value, datetime):
        return str(value.replace(tzinfo=None))  # both give UTC
    return value.hex if isinstance(value, UUID) else b64encode(value).decode()
