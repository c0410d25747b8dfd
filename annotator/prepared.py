"""Queries that are compiled once. Django takes ten times as long to compile a query as the database takes to run it.

Only what runs for every answer is worth this.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from functools import lru_cache, wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.query import FlatValuesListIterable, ModelIterable

P = ParamSpec("P")
Row = TypeVar("Row")

NO_IDS = (-1,)  # SQL has no empty list


class Slot(NamedTuple):
    position: int


class Statement:
    def __init__(self, query: QuerySet[Any, Any]) -> None:
        self.compiler = query.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, given = self.compiler.as_sql()
        # SQLite plans a statement again at each run if a partial index depends on one of its parameters.
        self.sql = sql % tuple(value if type(value) is int else "%s" for value in given)
        self.parameters = [value for value in given if type(value) is not int]
        columns = [column for column, _, _ in self.compiler.select]
        self.converters = self.compiler.get_converters(columns)
        self.model = query.model if query._iterable_class is ModelIterable else None
        self.names = [column.target.attname for column in columns if self.model]
        self.flat = query._iterable_class is FlatValuesListIterable

    def rows(self, arguments: Sequence[Any]) -> list[Any]:
        connection, marks = connections[DEFAULT_DB_ALIAS], []
        values: list[Any] = []
        for parameter in self.parameters:
            value = arguments[parameter.position] if isinstance(parameter, Slot) else parameter
            if isinstance(value, datetime):
                value = connection.ops.adapt_datetimefield_value(value)
            listed = [value] if isinstance(value, int | str) or not isinstance(value, Collection) else value or NO_IDS
            marks.append(", ".join(["%s"] * len(listed)))
            values += listed
        with connection.cursor() as cursor:
            cursor.execute(self.sql % tuple(marks), values)
            rows = cursor.fetchall()
        if self.converters:
            rows = self.compiler.apply_converters(rows, self.converters)
        if self.model:
            return [self.model.from_db(DEFAULT_DB_ALIAS, self.names, row) for row in rows]
        return [row[0] if self.flat else tuple(row) for row in rows]


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Makes a function that builds a query, without `select_related`, into one that gives its rows.

    Positional arguments (numbers, strings, times, collections of ids) may only be passed on to the query's filters:
    `build` gets stand-ins for them. Keyword arguments may shape the query, which is compiled once for each value.
    """

    @lru_cache(maxsize=64)
    def statement(slots: int, /, **shape: Any) -> Statement:
        return Statement(build(*(RawSQL("%s", [Slot(n)]) for n in range(slots)), **shape))  # type: ignore[arg-type]

    @wraps(build)
    def rows(*arguments: P.args, **shape: P.kwargs) -> list[Row]:
        return statement(len(arguments), **shape).rows(arguments)  # type: ignore[arg-type]

    return rows


def save(row: Model, names: Sequence[str] = ()) -> None:
    """Like `row.save(update_fields=names)`, for a model with an automatic id. A new row is inserted whole."""
    connection, new = connections[DEFAULT_DB_ALIAS], row.pk is None
    sql, fields = _writing(type(row), None if new else tuple(names))
    values = [field.get_db_prep_save(field.pre_save(row, new), connection) for field in fields]
    with connection.cursor() as cursor:
        cursor.execute(sql, values if new else [*values, row.pk])
        if new:
            row.pk = cursor.fetchone()[0] if connection.vendor == "postgresql" else cursor.lastrowid
            row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@lru_cache
def _writing(model: type[Model], names: tuple[str, ...] | None) -> tuple[str, list[Any]]:
    connection = connections[DEFAULT_DB_ALIAS]
    fields = [f for f in model._meta.concrete_fields if (f.name in names if names else not f.primary_key)]
    table, *columns = map(connection.ops.quote_name, [model._meta.db_table, *(str(field.column) for field in fields)])
    if names is not None:
        return f"UPDATE {table} SET {', '.join(f'{column} = %s' for column in columns)} WHERE id = %s", fields
    returning = " RETURNING id" if connection.vendor == "postgresql" else ""
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(fields))}){returning}", fields
