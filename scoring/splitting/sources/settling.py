"""Joins a source and the organizer's plan, and asks what the source's own split means."""

from dataclasses import replace

import numpy as np

from scoring import metrics
from scoring.formats.paths import some_paths
from scoring.metrics import Array
from scoring.splitting.plan import OPTIONS, Plan
from scoring.splitting.sources import folders
from scoring.splitting.sources.source import FILE, Source
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import quoted
from scoring.tasks.composite_ids import find_key, with_joined_ids
from scoring.tasks.labels import labelled
from scoring.tasks.questions import Choice, OpenQuestion, Question


def settle(source: Source, plan: Plan) -> tuple[Source, Plan]:
    """The source with the plan's names for its columns, and the plan with what it has settled."""
    chosen = metrics.get(plan.metric)
    if source.accepts and chosen.accepts not in source.accepts:
        fitting = f", such as “{metrics.get(source.metric).title}”" if source.metric else ""
        raise InvalidFile(
            f"The upload is {source.form}, which “{chosen.title}” cannot score. Choose a metric "
            f"for what it holds{fitting}."
        )
    options = {name: value for name, value in source.settled.items() if name in OPTIONS}
    params = {name: value for name, value in source.settled.items() if name in chosen.params}
    if source.group and plan.method == "auto":
        options |= {"method": "group", "by": source.group}
    if source.examples:
        options["file_column"] = source.examples.column
    elif plan.file_column:
        raise no_files(plan)
    plan = replace(plan, **options, params=plan.params.changed(**params))
    if source.made:
        source, plan = _with_named_ids(*_with_named_targets(source, plan))
    key = find_key(source.table, plan.id_column, plan.query)
    return replace(source, table=with_joined_ids(source.table, key)), plan


def no_files(plan: Plan) -> InvalidFile:
    return InvalidFile(
        f"“{plan.file_column}” is to name files, but the upload is only a table. "
        "Put the table and the files into one zip."
    )


def _with_named_targets(source: Source, plan: Plan) -> tuple[Source, Plan]:
    others = [name for name in source.table.cells.column_names if name not in source.made]
    taken = {name.casefold() for name in (*others, *plan.id_columns, FILE)}
    if len(plan.targets) != 1 or plan.targets[0].casefold() in taken:
        raise InvalidFile(
            f"The upload is {source.form}, so the target is a new column. Give one name for it, "
            f"such as {quoted(suggested_name(source))}, which no other column has."
        )
    names = target_names(source, plan.targets[0])
    return _renamed(source, names), replace(plan, targets=tuple(names.values()))


def target_names(source: Source, name: str) -> dict[str, str]:
    """The new name of each column that the source has made."""
    return {old: f"{name}_{old}" if source.made[1:] else name for old in source.made}


def suggested_name(source: Source) -> str:
    """A name for the columns that the source has made."""
    return source.target or source.made[0]


def _with_named_ids(source: Source, plan: Plan) -> tuple[Source, Plan]:
    """Examples are known by their paths, so a new name for the ids is given to that column."""
    if not source.examples:
        return source, plan
    if plan.keep_ids or plan.id_columns[1:] or (plan.by and not source.table.find(plan.by)):
        raise InvalidFile(
            f"The upload is {source.form}, with no groups, times or ids. For those, put a table in "
            "the zip that has them, beside each file's path and target."
        )
    name = next(iter(plan.id_columns), FILE)
    if name.casefold() == FILE:
        return source, replace(plan, id_column=None)
    if source.table.find(name):
        raise InvalidFile(f"{quoted(name)} is a column already. Give the ids another name.")
    return _renamed(source, {source.examples.column: name}), replace(plan, file_column=name)


def _renamed(source: Source, names: dict[str, str]) -> Source:
    table = source.table
    cells = table.cells.rename_columns([names.get(old, old) for old in table.cells.column_names])
    lists = tuple(names.get(old, old) for old in table.list_columns)
    return replace(source, table=replace(table, cells=cells, list_columns=lists))


def own_parts(source: Source, among: Array | None = None) -> list[str]:
    """The names of the source's own parts, if these rows lie in several."""
    parts = np.asarray(source.parts or (), object)
    names = sorted({*(parts if among is None or not len(parts) else parts[among])} - {""})
    return names if len(names) > 1 else []


def tested_rows(source: Source, plan: Plan) -> Array | None:
    """A mask of the rows in the source's own test part, if its split is kept; else None."""
    table = source.table
    parts = own_parts(source, labelled(table, table.require(*plan.targets), plan.missing_spellings))
    if parts and not plan.part_folders:
        text = f"The upload has the parts {some_paths(parts)}. What do they mean?"
        choices = (
            Choice("keep", "Release the train files, and deal only the test files"),
            Choice("pool", "Split all files afresh"),
        )
        raise OpenQuestion(Question("part_folders", text, choices))
    if plan.part_folders != "keep":
        return None
    held_out = list(filter(folders.is_test, parts)) or list(filter(folders.is_validation, parts))
    if len(held_out) in (0, len(parts)):
        raise InvalidFile(
            "The upload has no labelled test folder beside a train folder, so there is no split "
            "to keep. Choose “pool”, which splits all labelled files afresh."
        )
    return np.isin(np.asarray(source.parts), held_out)
