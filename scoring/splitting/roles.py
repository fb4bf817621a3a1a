"""Decides the role of each column of the organizer's table: target, id, feature or left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from scoring.leaks import misreading
from scoring.leaks.findings import Finding
from scoring.splitting import ids
from scoring.splitting.plan import Plan
from scoring.tables import FilePath, Table
from scoring.tables.errors import InvalidFile
from scoring.tables.labelled import read_labelled
from scoring.tables.odd_rows import without_odd_rows
from scoring.tasks.composite_ids import find_key, key_name, with_joined_ids
from scoring.tasks.kinds import kind_of
from scoring.tasks.solution import USAGE


@dataclass(frozen=True)
class Roles:
    plan: Plan  # With names spelt as in the table, and the source id if one was found.
    source_id: str | None  # The id column; for a composite id, the joined one.
    released_id: str
    features: tuple[str, ...]
    findings: tuple[Finding, ...]


def named_columns(plan: Plan) -> list[str]:
    single = filter(None, [plan.by, plan.query, plan.weight, plan.file_column])
    return [*plan.targets, *plan.id_columns, *single, *plan.drop]


def read_source(
    path: FilePath, plan: Plan, *, max_bytes: int, expect: Sequence[str] | None = None
) -> Table:
    """The organizer's table, with its targets read as the plan's metric needs them."""
    kind = kind_of(plan.metric)
    table = read_labelled(
        path,
        plan.targets,
        lists=kind.as_written,
        numbers=kind.numeric,
        expect=named_columns(plan) if expect is None else expect,
        encoding=plan.encoding,
        max_bytes=max_bytes,
        join=kind.join_labels,
    )
    return with_joined_ids(table, find_key(table, plan.id_column, plan.query))


def assign_roles(table: Table, plan: Plan) -> Roles:
    if not plan.targets:
        raise InvalidFile("Choose the target column: the one that teams are to predict.")
    cells, names = without_odd_rows(table), named_columns(plan)
    spelled = dict(zip(names, table.require(*names), strict=True))
    targets = tuple(spelled[name] for name in plan.targets)
    key = find_key(table, plan.id_column, plan.query)
    given_id = key_name(key or [spelled[name] for name in plan.id_columns]) or None
    by, query, weight = (spelled.get(name or "") for name in (plan.by, plan.query, plan.weight))
    file_column = spelled.get(plan.file_column or "")
    kept = [*key, *filter(None, [query])]
    # Dates are a feature, even where pandas saved them as the index.
    dates = [by] if by and plan.method == "time" and not ids.whole_numbers(cells[by]) else []
    groups = [by] if by and plan.method == "group" and not ids.identifies(cells[by]) else []
    skipped = [*targets, *dates, *groups, *kept, *filter(None, [weight, file_column])]
    source_id = given_id or ids.find_id(cells, skip=skipped) or file_column
    plan = replace(
        plan,
        targets=targets,
        id_column=tuple(key) or source_id,
        keep_ids=plan.keep_ids or bool(key),
        by=by,
        query=query,
        weight=weight,
        file_column=file_column,
        drop=tuple(spelled[name] for name in plan.drop),
    )
    others = [
        name
        for name in cells.column_names
        if name not in (*targets, source_id, weight, file_column, *plan.drop)
        and (name in (*dates, *kept) or not ids.is_saved_index(name, cells[name]))
    ]
    counters = [name for name in others if name not in (by, *kept) and ids.counts_rows(cells[name])]
    # A row counter stays a feature if there is no other.
    if counters == others and not (plan.keep_ids or file_column):
        counters = []
    features = tuple(name for name in others if name not in counters)
    if problems := list(_problems(plan, features)):
        raise InvalidFile(*problems)
    own_name = source_id if plan.keep_ids else given_id
    released_id = own_name or ids.fresh_name([*features, *skipped])
    hidden = {*cells.column_names} - {*features}
    findings = (
        *misreading.encoding_findings(table, hidden=hidden),
        *misreading.row_findings(table, targets),
        *map(_counter_finding, counters),
    )
    return Roles(plan, source_id, released_id, features, findings)


def _problems(plan: Plan, features: tuple[str, ...]) -> Iterator[str]:
    for name in plan.targets:
        if name in plan.drop:
            yield f"“{name}” is a target, so it cannot be left out."
        if name == plan.by:
            yield f"“{name}” is a target. Split by another column."
    for name in [name for name in plan.drop if name in (plan.query, plan.weight)]:
        yield f"“{name}” is needed for the score, so it cannot be left out."
    for name in filter(None, (*plan.targets, *plan.id_columns, plan.query, plan.weight)):
        if name.casefold() == USAGE.casefold():
            yield f"The solution file needs the name “{name}” for itself. Rename that column."
    if plan.keep_ids and plan.id_column is None:
        yield "To keep the ids, name the id column."
    if plan.keep_ids and (both := {*plan.id_columns} & {*plan.drop}):
        yield f"“{min(both)}” cannot be both kept as the ids and left out."
    if not (features or plan.keep_ids or plan.file_column):
        yield (
            "No column is left to predict from, once the target and the ids are set aside. "
            "If the ids name files, such as images, keep the ids."
        )
    if not features and plan.repeats_together and not plan.file_column:
        yield "Repeated rows cannot be kept together, as there are no features to compare."


def _counter_finding(name: str) -> Finding:
    return Finding(
        "row_number",
        f"“{name}” only counts the rows, so it is not released: it would show the table's order.",
        "If it is a time that teams need, split by time on it. Otherwise there is nothing to do.",
        name,
    )
