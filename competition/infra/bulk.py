"""Updating thousands of rows, each with its own values, while a lock is held.

Django's `bulk_update` takes seconds to build its SQL, and django-fast-update needs a model object
for each row. Both also send one statement for many rows, which the database may apply in any order.
Renaming teams needs the given order, since their names are unique after every row.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model


def update(model: type[Model], names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row has the values of the named fields, and then the id. They are written in order."""
    database, by_name = connections[DEFAULT_DB_ALIAS], {f.name: f for f in model._meta.fields}
    fields, quoted = [by_name[name] for name in names], database.ops.quote_name
    assignments = ", ".join(f"{quoted(str(field.column))} = %s" for field in fields)
    statement = f"UPDATE {quoted(model._meta.db_table)} SET {assignments} WHERE id = %s"
    prepared = [
        [
            value if type(value) is int else field.get_db_prep_save(value, database)
            for field, value in zip([*fields, model._meta.pk], row, strict=True)
        ]
        for row in rows
    ]
    if prepared:
        with database.cursor() as cursor:
            cursor.executemany(statement, prepared)
