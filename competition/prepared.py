"""Queries that are built once, for the few that every upload, score and poll runs.

Django takes several times longer to turn a queryset into SQL than the database takes to answer it,
and in a rush that is most of the server's work. No result is kept: each call asks the database.
"""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet

P = ParamSpec("P")
Row = TypeVar("Row")


class _Slot(Expression):
    """Stands for an argument while the SQL is written."""

    def __init__(self, name: str) -> None:
        super().__init__(output_field=Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class _Statement:
    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        self.queryset = queryset
        self.compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.params = self.compiler.as_sql()
        converters = self.compiler.get_converters([column[0] for column in self.compiler.select])
        self.compiler.get_converters = lambda columns: converters

    def run(self, arguments: dict[str, Any]) -> list[Any]:
        adapt = self.compiler.connection.ops.adapt_datetimefield_value
        given = {name: adapt(v) if isinstance(v, datetime) else v for name, v in arguments.items()}
        params = [given[p.name] if isinstance(p, _Slot) else p for p in self.params]
        self.compiler.as_sql = lambda: (self.sql, params)
        fresh: Any = self.queryset.all()
        fresh.query.get_compiler = lambda using: self.compiler
        return list(fresh)


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Turn a function that returns a queryset into one that returns its rows.

    Its arguments are keyword-only ids, texts and times. It may use them only as a filter's values,
    since it is called just once for each thread, with stand-ins.
    """

    @wraps(build)
    def rows(*positional: P.args, **arguments: P.kwargs) -> list[Row]:
        statements = vars(connections[DEFAULT_DB_ALIAS]).setdefault("prepared_statements", {})
        if build not in statements:
            slots: Any = {name: _Slot(name) for name in arguments}
            statements[build] = _Statement(build(*positional, **slots))
        found: list[Row] = statements[build].run(arguments)
        return found

    return rows
