"""Queries that are written with the ORM, compiled once in each process, and run with new values.

Django takes several times as long to build and compile a small query as the database takes to
answer it. So the few queries that run for every request are decorated functions:

    @compiled.rows
    def _teams_named(competition_id: int, name: str) -> QuerySet[Team]:
        return Team.objects.filter(competition=competition_id, name=name)

The function must depend on its arguments alone. What it gets for each depends on the type:

- For an int, float, str or datetime, a placeholder, which it can only pass to the ORM.
- For None, a bool, an enum, a range or a class, the value. Each value gets its own SQL.
- For anything else, the value, and that call's SQL is not kept.

Every use of Django's undocumented names is here, and tests/operations/test_libraries.py has them.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.models import Expression, Model, QuerySet, sql
from django.db.models import query as querysets
from django.db.models.constants import OnConflict

P = ParamSpec("P")
Row = TypeVar("Row")
# The rows to change, and the new values of their fields.
Change = tuple[QuerySet[Any], Mapping[str, object]]

_FIELDS: dict[type, Callable[[], "models.Field[Any, Any]"]] = {
    int: models.BigIntegerField,
    float: models.FloatField,
    str: models.TextField,
    datetime: models.DateTimeField,
}
_CONSTANTS = (type(None), bool, Enum, range, type)
_MOST_VARIANTS = 100


class _Placeholder(Expression):
    def __init__(self, place: int, kind: type) -> None:
        super().__init__(_FIELDS[kind]())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:  # type: ignore[override]
        return "%s", [self]


@dataclass(frozen=True)
class _Statement:
    # Empty if the ORM knows that no row can match.
    sql: str
    params: Sequence[object]
    # Turns the cursor that has run the statement into the result.
    read: Callable[[Any], Any]
    locks: bool = False

    def bind(self, values: Sequence[object], connection: Any) -> list[object]:
        adapt = connection.ops.adapt_datetimefield_value
        given = [adapt(value) if isinstance(value, datetime) else value for value in values]
        return [given[p.place] if isinstance(p, _Placeholder) else p for p in self.params]

    def run(self, values: Sequence[object]) -> Any:
        if not self.sql:
            return self.read(None)
        connection = connections[DEFAULT_DB_ALIAS]
        if self.locks and connection.get_autocommit():
            raise transaction.TransactionManagementError("A lock needs a transaction.")
        with connection.cursor() as cursor:
            cursor.execute(self.sql, self.bind(values, connection))  # type: ignore[arg-type]
            with connection.wrap_database_errors:
                return self.read(cursor.cursor)


def _variant(value: object) -> object:
    """What the SQL depends on in this argument. None if it cannot be kept for another call."""
    if type(value) in _FIELDS:
        # The ORM knows that a larger number matches nothing, and a database would raise an error.
        return None if isinstance(value, int) and abs(value) >= 2**63 else type(value)
    return (type(value), value) if isinstance(value, _CONSTANTS) else None


def _compiled_once(build: Callable[P, Any], translate: Callable[[Any], _Statement]) -> Any:
    kept: dict[Hashable, _Statement] = {}

    def statement_for(values: Sequence[Any], names: Sequence[str]) -> _Statement:
        unnamed = len(values) - len(names)
        return translate(
            build(*values[:unnamed], **dict(zip(names, values[unnamed:], strict=True)))
        )

    @wraps(build)
    def run(*arguments: Any, **named: Any) -> Any:
        values, names = (*arguments, *named.values()), tuple(named)
        variants = tuple(map(_variant, values))
        if statement := kept.get((variants, names)):
            return statement.run(values)
        statement = plain = statement_for(values, names)
        if None not in variants:
            stand_ins = [
                _Placeholder(place, type(value)) if type(value) in _FIELDS else value
                for place, value in enumerate(values)
            ]
            statement = statement_for(stand_ins, names)
            _require_same_values(statement, plain, values)
            if len(kept) >= _MOST_VARIANTS:
                kept.clear()
            kept[variants, names] = statement
        return statement.run(values)

    return run


def _require_same_values(kept: _Statement, plain: _Statement, values: Sequence[object]) -> None:
    """A placeholder's value is sent as it is, which is wrong for an encrypted or a JSON field."""
    bound = kept.bind(values, connections[DEFAULT_DB_ALIAS])
    for param, value in zip(kept.params, bound, strict=True):
        if isinstance(param, _Placeholder) and plain.sql and value not in plain.params:
            raise TypeError("A compiled query cannot convert an argument, or calculate with it.")


def _as_sql(compiler: Any) -> tuple[str, Sequence[object]]:
    try:
        text, params = compiler.as_sql()
    except EmptyResultSet:
        return "", ()
    return text, params


def _select(queryset: Any) -> _Statement:
    compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
    text, params = _as_sql(compiler)
    make = _row_maker(queryset, compiler)
    converters = compiler.get_converters([column for column, *_ in compiler.select])

    def read(cursor: Any) -> list[Any]:
        found = cursor.fetchall() if cursor else []
        if compiler.has_extra_select:
            found = [row[: compiler.col_count] for row in found]
        return list(map(make, compiler.apply_converters(found, converters)))

    locks = queryset.query.select_for_update and compiler.connection.features.has_select_for_update
    return _Statement(text, params, read, locks)


def _row_maker(queryset: Any, compiler: Any) -> Callable[[list[Any]], Any]:
    if queryset._iterable_class is querysets.ValuesListIterable:
        return tuple
    if queryset._iterable_class is querysets.FlatValuesListIterable:
        return lambda row: row[0]
    is_plain = not (compiler.annotation_col_map or queryset._prefetch_related_lookups)
    if not (queryset._iterable_class is querysets.ModelIterable and is_plain):
        raise TypeError("A compiled query gives plain instances, or the rows of values_list().")
    own = compiler.klass_info["select_fields"]
    names = [compiler.select[place][0].target.attname for place in own]
    related = querysets.get_related_populators(  # type: ignore[call-arg]
        compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS
    )

    def make(row: list[Any]) -> Any:
        instance = queryset.model.from_db(DEFAULT_DB_ALIAS, names, row[own[0] : own[-1] + 1])
        for populator in related:
            populator.populate(row, instance)
        return instance

    return make


def _count(queryset: QuerySet[Any]) -> _Statement:
    text, params = _as_sql(queryset.values("pk").query.get_compiler(DEFAULT_DB_ALIAS))
    counting = text and f"SELECT COUNT(*) FROM ({text}) counted"
    return _Statement(counting, params, lambda cursor: cursor.fetchone()[0] if cursor else 0)


def _update(change: Change) -> _Statement:
    queryset, values = change
    query: Any = queryset.query.chain(sql.UpdateQuery)
    query.add_update_values(values)
    text, params = _as_sql(query.get_compiler(DEFAULT_DB_ALIAS))
    return _Statement(text, params, lambda cursor: cursor.rowcount if cursor else 0)


def rows(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """The decorated function returns its queryset's rows."""
    return _compiled_once(build, _select)  # type: ignore[no-any-return]


def count(build: Callable[P, QuerySet[Any, Any]]) -> Callable[P, int]:
    """The decorated function returns the number of its queryset's rows."""
    return _compiled_once(build, _count)  # type: ignore[no-any-return]


def update(build: Callable[P, Change]) -> Callable[P, int]:
    """The decorated function makes its change, and returns the number of rows that matched."""
    return _compiled_once(build, _update)  # type: ignore[no-any-return]


def _stored_fields(model: Any) -> list[Any]:
    return [field for field in model._meta.concrete_fields if not field.primary_key]


@cache
def _insertion(model: type[Model], unique: tuple[str, ...]) -> tuple[str, Iterable[Any]]:
    fields = _stored_fields(model)
    query: Any = sql.InsertQuery(
        model,
        on_conflict=OnConflict.UPDATE if unique else None,
        unique_fields=[field for field in fields if field.name in unique],
        update_fields=[field for field in fields if field.name not in unique],
    )
    query.insert_values(fields, [model()])
    compiler = query.get_compiler(DEFAULT_DB_ALIAS)
    compiler.returning_fields = [model._meta.pk]
    [(text, _)] = compiler.as_sql()
    return text, fields


def _insert(row: Model, unique: tuple[str, ...]) -> None:
    text, fields = _insertion(type(row), unique)
    connection = connections[DEFAULT_DB_ALIAS]
    values = [field.get_db_prep_save(field.pre_save(row, True), connection) for field in fields]
    with connection.cursor() as cursor:
        cursor.execute(text, values)
        # SQLite before 3.35 returns no columns.
        row.pk = cursor.fetchall()[0][0] if cursor.description else cursor.lastrowid
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def insert(row: Model) -> None:
    """Store a new row and set its id."""
    _insert(row, ())


def upsert(new: Sequence[Model], *, unique: tuple[str, ...]) -> None:
    """Store rows, each in place of one with the same unique fields. Several go in batches."""
    if len(new) == 1:
        _insert(new[0], unique)
    elif new:
        model: Any = type(new[0])
        others = [field.name for field in _stored_fields(model) if field.name not in unique]
        model.objects.bulk_create(
            new, update_conflicts=True, unique_fields=unique, update_fields=others
        )
