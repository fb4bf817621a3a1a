"""Copying the whole database, SQLite or PostgreSQL, to and from an SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import Model

from competition.operations import upgrades

FILE = "file"
BATCH = 2000


@contextmanager
def opened(path: Path) -> Iterator[None]:
    """Connect to an SQLite file under the alias FILE, and migrate it to this version."""
    described = {DEFAULT_DB_ALIAS: {"ENGINE": "django.db.backends.sqlite3", "NAME": path}}
    connections.settings[FILE] = connections.configure_settings(described)[DEFAULT_DB_ALIAS]
    try:
        upgrades.upgrade(FILE)
        yield
    finally:
        connections[FILE].close()
        del connections[FILE], connections.settings[FILE]


def snapshot(path: Path) -> None:
    """Write the server's database as it is at one instant, without holding up its writers."""
    path.unlink(missing_ok=True)
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(path)) as file:
            connection.connection.backup(file)
        return
    with opened(path), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        replace(source=DEFAULT_DB_ALIAS, target=FILE)


def replace(*, source: str, target: str) -> None:
    """Replace all rows of the target database with the source's, in one transaction."""
    database = connections[target]
    models = [
        model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy
    ]
    with transaction.atomic(using=target), database.cursor() as cursor:
        tables = [model._meta.db_table for model in models]
        for statement in database.ops.sql_flush(no_style(), tables):
            cursor.execute(statement)
        for model in models:
            _copy(model, source=source, target=target)
        for statement in database.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _copy(model: type[Model], *, source: str, target: str) -> None:
    # Plain SQL, because saving through a model would reset the times that it keeps by itself.
    database, fields = connections[target], model._meta.concrete_fields
    quoted = database.ops.quote_name
    insert = (
        f"INSERT INTO {quoted(model._meta.db_table)} "
        f"({', '.join(quoted(str(field.column)) for field in fields)}) "
        f"VALUES ({', '.join(['%s'] * len(fields))})"
    )
    stored = model._base_manager.using(source).values_list(*(field.attname for field in fields))
    rows = (
        [f.get_db_prep_save(_storable(v), database) for f, v in zip(fields, row, strict=True)]
        for row in stored.iterator(BATCH)
    )
    with database.cursor() as cursor:
        while batch := list(islice(rows, BATCH)):
            cursor.executemany(insert, batch)


def _storable(value: Any) -> Any:
    """SQLite stores the NUL character, and PostgreSQL does not."""
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value
