"""The answer key: ids, labels, and a Usage column that says Public, Private or Ignored."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring import metrics
from scoring.metrics import Array, Params
from scoring.tables import MAX_SUBMISSION_BYTES, FilePath, Table, read_table
from scoring.tables.amounts import with_plain_numbers
from scoring.tables.cells import flags
from scoring.tables.cells import missing as is_missing
from scoring.tables.errors import InvalidFile
from scoring.tables.reading import require_valid
from scoring.tables.table import folded
from scoring.tasks.checker import Checker
from scoring.tasks.composite_ids import find_key, key_name, with_joined_ids
from scoring.tasks.disclosure import apply_disclosure_rules
from scoring.tasks.field_forms.released import beside
from scoring.tasks.id_names import is_id_name, require_unambiguous_id
from scoring.tasks.ids import require_distinct
from scoring.tasks.kind import Kind
from scoring.tasks.kinds import kind_of
from scoring.tasks.labels import (
    labelled,
    require_whole_queries,
    scored_truth,
    task_for,
)
from scoring.tasks.questions import OpenQuestion
from scoring.tasks.reader import Reader
from scoring.tasks.shapes import Shapes
from scoring.tasks.task import Task
from scoring.tasks.terms import columns_of, read_terms

USAGE = "Usage"
ROW = "row"
_USAGES = {
    "public": "Public",
    "publictest": "Public",
    "private": "Private",
    "privatetest": "Private",
    "ignored": "Ignored",
}


@dataclass(frozen=True)
class KeyPart:
    """The labels of the public rows, or of the private ones."""

    task: Task
    rows: NDArray[np.intp]
    """The positions of its rows in released order."""
    truth: Array

    def score(self, predicted_for_all_rows: Array) -> float:
        return self.task.score(self.truth, predicted_for_all_rows.take(self.rows, axis=0))


class Key:
    """A solution, held in memory to score many submissions. `load_solution` makes one."""

    def __init__(self, checker: Checker, parts: dict[str, KeyPart]) -> None:
        self.task = checker.task
        self.checker = checker
        self._parts = parts
        self._unscorable = {name: _why_unscorable(name, part) for name, part in parts.items()}

    def part(self, name: str) -> KeyPart:
        """The "public" or "private" part, or InvalidFile if the metric has no value on it."""
        _require_part(name)
        if fault := self._unscorable[name]:
            raise InvalidFile(fault)
        return self._parts[name]

    def score(
        self,
        submission_path: FilePath,
        part: str = "public",
        *,
        max_bytes: int = MAX_SUBMISSION_BYTES,
    ) -> float:
        """The unrounded score, or InvalidFile with all the submission's problems."""
        return self.part(part).score(self.checker.read(submission_path, max_bytes=max_bytes))


def usages(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Public, Private or Ignored for each cell, however it is spelt, and null for anything else."""
    indices = pc.index_in(pc.utf8_lower(column), value_set=pa.array(list(_USAGES)))
    return pa.array(list(_USAGES.values())).take(indices)


def is_solution(table: Table) -> bool:
    """Whether the table has a Usage column that assigns rows to parts, allowing for some typos."""
    if (name := table.find(USAGE)) is None:
        return False
    cells = pc.utf8_lower(table.cells[name]).to_pylist()
    meant = {cell: get_close_matches(cell, _USAGES, n=1, cutoff=0.75) for cell in set(cells)}
    parts = {_USAGES[close[0]] for close in meant.values() if close}
    strays = sum(not meant[cell] for cell in cells)
    # A table of cars may well have a Usage that is Private or Commercial.
    return not strays or ({"Public", "Private"} <= parts and strays <= len(cells) / 4)


def with_row_numbers(table: Table, targets: Sequence[str]) -> Table:
    """A solution that has only targets and Usage gets the id `row`, counted from 0."""
    names = set(table.cells.column_names) - {table.find(USAGE)}
    has_no_id = names == set(map(table.find, targets)) if targets else len(names) == 1
    if not has_no_id or table.find(ROW) or any(map(is_id_name, names)):
        return table
    numbers = pa.array(np.arange(len(table.cells))).cast(pa.string())
    return replace(table, cells=table.cells.add_column(0, ROW, numbers))


def load_part(solution_path: FilePath, task: Task, part: str) -> KeyPart:
    """One part of a solution. The other rows are dropped before a label is looked at."""
    _require_part(part)
    table = read_table(solution_path, expect=(*task.solution_columns, USAGE))
    table = table.with_lists_joined(task.targets, task.kind.join_lists)
    return _part(table, task, _rows(_usage(table), part), quote=False)


def load_solution(
    path: FilePath,
    metric: str,
    *,
    id_column: str | Sequence[str] | None = None,
    targets: Sequence[str] | None = None,
    train: FilePath | None = None,
    missing: Sequence[str] | None = None,
    encoding: str | None = None,
    runs: str = "pairs",
    pixel_order: str | None = None,
    any_form: bool = False,
    query: str | None = None,
    weight: str | None = None,
    lines: bool = False,
    terms: Any = (),
    offset: float = 0.0,
    **parameters: Any,
) -> Key:
    """Read a solution. By default the id is the column `id` or the first, and the rest are targets.

    The classes are those that the solution holds, and those of the `train` table if one is given.
    `missing` replaces the usual spellings of a missing target. `encoding` is that of both
    tables, where it is not Unicode. The keywords from `runs` to `offset` are those of a `Plan`.
    Further ones are the metric's parameters. OpenQuestion names one that the labels leave open.
    """
    if unknown := set(parameters) - set(metrics.all_parameters()):
        raise TypeError(f"No metric has the parameter {min(unknown)!r}.")
    targets = [targets] if isinstance(targets, str) else list(targets or ())
    missing = [missing] if isinstance(missing, str) else missing
    terms = read_terms(terms)
    targets = targets or list(columns_of(terms))
    named = [id_column] if isinstance(id_column, str) else list(id_column or ())
    expect = [USAGE, *targets, *named]
    kind = kind_of(metric)
    table = read_table(path, expect=expect, encoding=encoding, lists=kind.as_written)
    table, usage = with_row_numbers(table, targets), _usage(table)
    query, weight = (name and table.require(name)[0] for name in (query, weight))
    named, targets = _id_and_target_columns(table, named, targets, others=[query, weight])
    table = table.with_lists_joined(targets, kind.join_labels)
    key = find_key(table, named, query)
    table, id_column = with_joined_ids(table, key), key_name(key or named)
    require_distinct(table, id_column)
    if kind.numeric:
        table = require_valid(with_plain_numbers(table, targets))
    task_of = partial(
        task_for,
        metric=metric,
        id_column=id_column,
        targets=targets,
        params=Params(**parameters),
        missing=missing,
        runs=runs,
        pixel_order=pixel_order,
        any_form=any_form,
        key=tuple(key),
        query=query,
        weight=weight,
        lines=lines,
        terms=terms,
        offset=float(offset),
    )
    spellings = kind.missing_spellings(missing)
    has_classes = kind.has_classes or any(kind_of(term.metric).has_classes for term in terms)
    labels, train_labels = _without_placeholders(table, targets, usage), None
    if train is not None and (has_classes or issubclass(kind, Shapes)):
        train_labels = _train_labels(train, targets, spellings, encoding, kind)
    if train_labels is None:
        task, truths = task_of(labels), {}
    else:
        with suppress(OpenQuestion):  # Only a single file's problems have the right line numbers.
            task_of(labels)
        # A rare class may stand in train alone, and predicting it is no fault.
        task = task_of(Table(pa.concat_tables([labels.cells, train_labels])))
        truths = {"train": task.kind.truth_of(train_labels)}
    parts = _parts(table, task, usage)
    require_whole_queries(task, parts["public"].truth, parts["private"].truth)
    truths |= {name: task.labels(part.truth) for name, part in parts.items()}
    task = apply_disclosure_rules(task, truths)
    parts = {name: replace(part, task=task) for name, part in parts.items()}
    return Key(Checker(task, table.cells[id_column], beside(path)), parts)


def _without_placeholders(table: Table, targets: list[str], usage: pa.ChunkedArray) -> Table:
    """The target columns, with NA and the like emptied in the Ignored rows."""
    ignored, columns = flags(pc.equal(usage, "Ignored")), table.cells.select(targets).columns
    emptied = [pc.if_else(ignored & is_missing(column), "", column) for column in columns]
    return replace(table, cells=pa.table(emptied, names=targets))


def _train_labels(
    path: FilePath,
    targets: list[str],
    missing: Sequence[str],
    encoding: str | None,
    kind: type[Kind],
) -> pa.Table | None:
    train = read_table(path, expect=targets, encoding=encoding, lists=kind.as_written)
    train = train.with_lists_joined(targets, kind.join_labels)
    names = [name for target in targets if (name := train.find(target))]
    if len(names) < len(targets):
        return None
    return train.cells.select(names).filter(labelled(train, names, missing)).rename_columns(targets)


def _parts(table: Table, task: Task, usage: pa.ChunkedArray) -> dict[str, KeyPart]:
    parts, problems = {}, []
    for name in ("public", "private"):
        try:
            parts[name] = _part(table, task, _rows(usage, name), quote=True)
        except InvalidFile as error:
            problems += error.problems
    if problems:
        raise InvalidFile(*problems)
    return parts


def _require_part(name: str) -> None:
    if name not in ("public", "private"):
        raise ValueError(f'The part is "public" or "private", not {name!r}.')


def _usage(table: Table) -> pa.ChunkedArray:
    (name,) = table.require(USAGE)
    column = table.cells[name]
    usage = usages(column)
    reader, unknown = Reader(table.line), np.asarray(pc.is_null(usage))
    reader.report(name, column, unknown, "that cannot be used", "Write Public, Private or Ignored.")
    reader.raise_problems()
    return usage


def _rows(usage: pa.ChunkedArray, part: str) -> NDArray[np.intp]:
    return np.flatnonzero(pc.equal(usage, _USAGES[part]))


def _id_and_target_columns(
    table: Table, ids: list[str], targets: list[str], *, others: Sequence[str | None]
) -> tuple[list[str], list[str]]:
    ids, targets = table.require(*ids), table.require(*targets)
    taken = {*table.require(USAGE), *targets, *others}
    rest = [name for name in table.cells.column_names if name not in taken]
    rest = [name for name in rest if name not in table.unnamed and folded(name) != "unnamed:0"]
    if rest and not ids:
        require_unambiguous_id(rest, has_targets=bool(targets))
        ids = [next((name for name in rest if folded(name) == "id"), rest[0])]
    targets = targets or [name for name in rest if name not in ids]
    if not ids or not targets:
        raise InvalidFile("A solution needs a named id column, a target column and Usage.")
    return ids, targets


def _part(table: Table, task: Task, rows: NDArray[np.intp], *, quote: bool) -> KeyPart:
    names = list(task.scored_columns)
    cells = table.cells.select(table.require(*names)).take(rows)
    line = (lambda row: table.line(int(rows[row]))) if quote else None
    truth = scored_truth(task, cells.rename_columns(names), line=line)
    return KeyPart(task, rows, truth)


def _why_unscorable(name: str, part: KeyPart) -> str | None:
    if not len(part.rows):
        return f"The solution has no {name} rows. Mark some as {name.title()} under {USAGE}."
    if reason := part.task.undefined(part.truth):
        return f"“{part.task.metric.title}” has no value on the {name} rows: {reason}."
    return None
