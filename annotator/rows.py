"""Many rows at once, without the cost of a model instance for each."""

from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

import orjson
from django.db import connection
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL


def insert(model: type[Model], fields: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Values are as the database takes them: see `json_text`. A boolean is best given as 0 or 1."""
    if not rows:
        return
    # Passing a NULL costs more than passing a value, and most of these columns hold nothing else.
    used = [n for n in range(len(fields)) if rows[0][n] is not None or set(map(itemgetter(n), rows)) != {None}]
    fields, rows = [fields[n] for n in used], list(map(itemgetter(*used), rows))
    quote, options = connection.ops.quote_name, model._meta
    column_of = {field.name: str(field.column) for field in options.fields}
    columns = ", ".join(quote(column_of[name]) for name in fields)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {quote(options.db_table)} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            places = ", ".join(["%s"] * len(fields))
            cursor.executemany(f"INSERT INTO {quote(options.db_table)} ({columns}) VALUES ({places})", rows)


def fetch(query: QuerySet[Any], *fields: str) -> list[tuple[Any, ...]]:
    """Like `values_list`, but JSON stays text, and a time may come without its zone, which is UTC."""
    with connection.cursor() as cursor:
        cursor.execute(*query.values_list(*fields).query.sql_with_params())
        return cursor.fetchall()


def id_list(ids: Iterable[int]) -> RawSQL:
    """For `__in`. It is one parameter, however many the ids are."""
    numbers = list(map(int, ids))
    if connection.vendor == "postgresql":
        return RawSQL("SELECT unnest(%s::bigint[])", [numbers])
    return RawSQL("SELECT value FROM json_each(%s)", [json_text(numbers)])


def json_text(value: Any) -> str | None:
    return None if value is None else orjson.dumps(value).decode()


def plain_value(value: Any) -> Any:
    """A field's value as `insert` takes it fastest."""
    if isinstance(value, str):
        return str(value)
    return int(value) if isinstance(value, int) else json_text(value)
