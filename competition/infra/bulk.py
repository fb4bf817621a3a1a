"""Writing thousands of rows while a lock is held. `bulk_update` takes seconds to build its SQL."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model

Rows = Iterable[Sequence[Any]]


def update(model: type[Model], names: Sequence[str], rows: Rows) -> None:
    """Each row has the values of the named fields, and then the id."""
    fields = _fields(model, names)
    assignments = ", ".join(f"{_quoted(field.column)} = %s" for field in fields)
    statement = f"UPDATE {_quoted(model._meta.db_table)} SET {assignments} WHERE id = %s"
    _run(statement, [*fields, model._meta.pk], rows)


def insert(model: type[Model], names: Sequence[str], rows: Rows) -> None:
    fields = _fields(model, names)
    columns = ", ".join(_quoted(field.column) for field in fields)
    values = ", ".join(["%s"] * len(fields))
    _run(f"INSERT INTO {_quoted(model._meta.db_table)} ({columns}) VALUES ({values})", fields, rows)


def _fields(model: type[Model], names: Sequence[str]) -> "list[Field[Any, Any]]":
    by_name = {field.name: field for field in model._meta.concrete_fields}
    return [by_name[name] for name in names]


def _quoted(name: str | None) -> str:
    return connections[DEFAULT_DB_ALIAS].ops.quote_name(str(name))


def _run(statement: str, fields: "Sequence[Field[Any, Any]]", rows: Rows) -> None:
    database = connections[DEFAULT_DB_ALIAS]
    prepared = [
        [
            value if type(value) is int else field.get_db_prep_save(value, database)
            for field, value in zip(fields, row, strict=True)
        ]
        for row in rows
    ]
    if prepared:
        with database.cursor() as cursor:
            cursor.executemany(statement, prepared)
