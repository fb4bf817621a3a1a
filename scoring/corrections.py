"""Corrects hidden labels, or changes the metric, so that submitted files can be scored again."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring import metrics
from scoring.metrics import Array, Metric, Params
from scoring.splitting import files
from scoring.splitting.ids import id_problems
from scoring.splitting.origin import Origin
from scoring.splitting.sources.corrected import Original, corrected_table
from scoring.tables import MAX_TABLE_BYTES, Table, read_written
from scoring.tables.cells import canonical, positions
from scoring.tables.errors import InvalidFile
from scoring.tables.labelled import read_labelled
from scoring.tasks.class_codes import class_codes
from scoring.tasks.composite_ids import with_joined_ids
from scoring.tasks.disclosure import can_withhold
from scoring.tasks.kinds import kind_of
from scoring.tasks.labels import is_one_hot, labelled, scored_truth
from scoring.tasks.positives import require_positive_named
from scoring.tasks.reader import Reader
from scoring.tasks.solution import USAGE
from scoring.tasks.task import Task, make_task
from scoring.tasks.weights import read_weights

BY_RELEASED_IDS = "Or upload just the corrected rows, with the ids that they have in test.csv."


@dataclass(frozen=True)
class Revised:
    task: Task
    changed: int  # The number of scored test rows whose label has changed.


def revise(
    solution_path: Path | str,
    task: Task,
    *,
    metric: str,
    params: Params,
    corrections: Path | None,
    origin: Path | None,
    train: Path | None,
    out: Path,
    max_bytes: int = MAX_TABLE_BYTES,
    encoding: str | None = None,
    original: Original | None = None,
) -> Revised:
    """Write solution.csv into `out`, and with `train` a sample_submission.csv for the new metric.

    `corrections` holds released test ids with their right targets, or is the whole source table
    again. With the `original` that was split, it may be the whole data set in that form.
    InvalidFile is raised before anything is written, and shows no hidden label.
    """
    revised = _new_task(task, metrics.get(metric), params)
    if not (task.positives or task.terms):
        require_positive_named(revised)
    solution = with_joined_ids(Table(read_written(solution_path)), task.key).cells
    usage, changed = solution[USAGE], 0
    if corrections is not None:
        whole = corrected_table(corrections, original, max_bytes=max_bytes) if original else None
        table = whole or _read_labels(corrections, task, max_bytes, encoding)
        table, came_from = with_joined_ids(table, task.key), Origin.read(origin) if origin else None
        rows = _matching_rows(table, solution[task.id_column], task.id_column, came_from)
        rows = np.where(np.asarray(pc.equal(usage, "Ignored")), -1, rows)
        if (rows < 0).all():
            raise InvalidFile("All of these rows are ignored in scoring, so nothing would change.")
        revised = _with_new_answers(revised, _targets(table, revised))
        new_labels = _new_labels(solution, _targets(table, revised), rows)
        revised = replace(revised, **revised.kind.fields_after_correction(new_labels))
        solution, changed = _corrected(solution, table, rows, revised)
    truths = {
        part.lower(): scored_truth(revised, solution.filter(pc.equal(usage, part)))
        for part in ("Public", "Private")
    }
    files.require_defined(revised, truths, "Choose another metric, or check the labels.")
    if revised.one_hot and not is_one_hot(revised, revised.labels(np.vstack([*truths.values()]))):
        if revised.multiclass:
            raise InvalidFile(
                "The target columns are the classes, so each row needs exactly one of them. "
                "Some corrected rows have none, or several."
            )
        revised = replace(revised, one_hot=False)
    examples = _train_labels(train, task, max_bytes, encoding) if train else None
    out.mkdir(parents=True, exist_ok=True)
    files.write_solution(revised, solution, usage, out)
    if examples is not None:
        files.write_sample(revised, solution, examples, out)
    return Revised(revised, changed)


def unfit_metrics(task: Task) -> list[str]:
    """The metrics that cannot score the files which were submitted for this task."""
    unfit = []
    for metric in metrics.available():
        try:
            _new_task(task, metric, task.params if metric.name == task.metric_name else Params())
        except InvalidFile:
            unfit.append(metric.name)
    return unfit


def undefined_metrics(solution_path: Path | str, task: Task) -> list[str]:
    """The other metrics that would have no value on the public labels.

    The private labels are not looked at, so the result reveals nothing about them.
    """
    solution = with_joined_ids(Table(read_written(solution_path)), task.key).cells
    public = solution.filter(pc.equal(solution[USAGE], "Public"))
    skipped, truths, undefined = {task.metric_name, *unfit_metrics(task)}, {}, []
    for metric in (one for one in metrics.available() if one.name not in skipped):
        new = _new_task(task, metric, Params())
        with suppress(InvalidFile):
            if metric.accepts not in truths:
                truths[metric.accepts] = scored_truth(new, public)
            if not new.undefined(truths[metric.accepts]):
                continue
        undefined.append(metric.name)
    return undefined


def _read_labels(path: Path, task: Task, max_bytes: int, encoding: str | None) -> Table:
    """An organizer's table, with its targets read as they were for the split."""
    return read_labelled(
        path,
        task.targets,
        lists=task.kind.as_written and not task.decimal_items,
        numbers=task.kind.numeric,
        expect=task.targets,
        encoding=encoding,
        max_bytes=max_bytes,
        join=task.kind.join_lists,
    )


def _train_labels(path: Path, task: Task, max_bytes: int, encoding: str | None) -> pa.Table | None:
    table = _read_labels(path, task, max(max_bytes, path.stat().st_size), encoding)
    if not all(map(table.find, task.targets)):  # A ready split may keep them in another file.
        return None
    labels = _targets(table, task)
    cells = labels.cells
    if task.weight and (weights := table.find(task.weight)):
        cells = cells.append_column(task.weight, table.cells[weights])
    return cells.filter(labelled(labels, task.targets, task.missing)) or None


def _new_task(old: Task, metric: Metric, params: Params) -> Task:
    before, after = old.kind, kind_of(metric.name)
    if after.accepts not in (before.accepts, *before.widens_to):
        raise _cannot_read(metric, f"they hold {before.noun}, and it needs {after.noun}")
    params = params.changed(positive=params.positive or old.params.positive)
    new = make_task(
        metric.name,
        id_column=old.id_column,
        targets=old.targets,
        classes=old.classes,
        params=params,
        query=old.query,
        weight=old.weight,
        terms=old.terms,
    )
    new = replace(
        old,
        metric_name=new.metric_name,
        classes=new.classes,
        params=new.params,
        one_hot=old.one_hot and new.positives == old.positives,
        withheld=old.withheld if can_withhold(new) else (),
    )
    if new.columns != old.columns:
        raise _cannot_read(metric, "it needs other columns than they have")
    if reason := before.why_incompatible(new.kind):
        raise _cannot_read(metric, reason)
    return new


def _cannot_read(metric: Metric, reason: str) -> InvalidFile:
    return InvalidFile(
        f"“{metric.title}” cannot score the files already submitted: {reason}. "
        "Choose a metric that takes the same predictions, or start a new competition."
    )


def _matching_rows(table: Table, ids: pa.Array, id_column: str, origin: Origin | None) -> Array:
    """For each test row, the row of `table` that corrects it, or -1."""
    too_long = len(table.cells) > len(ids)
    name = table.find(id_column)
    if name is not None:
        unknown = _id_positions(table.cells[name], among=ids) < 0
        if not unknown.any():
            return _rows_by_id(table, name, ids)
    if origin and origin.id_column and (source_name := table.find(origin.id_column)):
        if too_long and (_id_positions(origin.ids, among=table.cells[source_name]) >= 0).all():
            return _rows_by_id(table, source_name, origin.ids)
        if too_long or name is None:
            raise InvalidFile(
                f"The file lacks some of the values that “{source_name}” had in the table that was "
                f"split. Upload that whole table. {BY_RELEASED_IDS}"
            )
    elif origin and too_long and not (origin.id_column and name):
        return _rows_by_position(table, origin)
    if name is None:
        raise InvalidFile(
            f"The file has no column “{id_column}”. Give each corrected row its id from test.csv"
            + (", or upload the whole table again." if origin else ".")
        )
    where = table.cells_on_lines(unknown, name)
    raise InvalidFile(
        f"“{name}” holds ids that are not in test.csv: {where}. Correct or remove those rows."
    )


def _id_positions(cells: pa.Array, *, among: pa.Array) -> Array:
    return positions(canonical(cells), canonical(among))


def _rows_by_id(table: Table, name: str, ids: pa.Array) -> Array:
    if problems := id_problems(table, name, _id_positions(table.cells[name], among=ids) >= 0):
        raise InvalidFile(*problems)
    return _id_positions(ids, among=table.cells[name])


def _rows_by_position(table: Table, origin: Origin) -> Array:
    """Match rows by position, for a source without ids, and verify that with some of the cells."""

    def unchanged(name: str, cells: pa.Array) -> bool:
        if (column := table.find(name)) is None:
            return False
        # A split that 0.2.0 stored has a list's items joined by spaces.
        spellings = (
            version.cells[column] for version in (table, table.with_lists_joined([column]))
        )
        return any(canonical(now.take(origin.rows)).equals(canonical(cells)) for now in spellings)

    long_enough = origin.rows.max() < len(table.cells)
    if long_enough and all(unchanged(*witness) for witness in origin.witnesses.items()):
        return origin.rows
    raise InvalidFile(
        "The rows cannot be matched with the table that was split, which had no ids. Upload it "
        f"with the same rows in the same order, and change only the target. {BY_RELEASED_IDS}"
    )


def _targets(table: Table, task: Task) -> Table:
    cells = table.cells.select(table.require(*task.targets))
    return replace(table, cells=cells.rename_columns(list(task.targets)))


def _new_labels(solution: pa.Table, targets: Table, rows: Array) -> pa.Table:
    """The corrected test rows' targets, with the unchanged cells empty."""
    given, before = targets.cells.take(rows[rows >= 0]), solution.filter(rows >= 0)
    names = given.column_names
    return pa.table({n: pc.if_else(pc.equal(given[n], before[n]), "", given[n]) for n in names})


def _with_new_answers(task: Task, table: Table) -> Task:
    """Add new answers as withheld classes. A target that accepts any answer may gain some."""
    classes, withheld = list(task.classes), list(task.withheld)
    filled = labelled(table, task.targets, task.missing)
    for place in filter(task.withholds, range(len(classes))):
        column = table.cells[task.targets[place]].filter(filled)
        unknown = column.filter(class_codes(column, classes[place]) < 0)
        new = tuple(sorted(pc.unique(canonical(unknown)).to_pylist()))
        classes[place] += new
        withheld[place] += new
    return replace(task, classes=tuple(classes), withheld=tuple(withheld))


def _corrected(solution: pa.Table, table: Table, rows: Array, task: Task) -> tuple[pa.Table, int]:
    # Check every row: reporting only test rows would show which rows those are.
    weights = table.find(task.weight) if task.weight else None
    weighed, table = table, _targets(table, task)
    filled, given = labelled(table, task.targets, task.missing), rows >= 0
    if not filled[rows[given]].all():
        raise InvalidFile(
            f"The target is missing on {table.on_lines(~filled)}. A test row cannot lose its "
            "label: fill in every target that was there before."
        )
    labels, before = task.kind.checked_labels(table, filled), solution
    if task.weight and weights:
        kept = np.flatnonzero(filled)
        reader = Reader(lambda row: table.line(int(kept[row])))
        read_weights(reader, weights, weighed.cells[weights].take(kept))
        reader.raise_problems()
        labels = labels.append_column(task.weight, weighed.cells[weights])
    for target in labels.column_names:
        column = labels[target]
        new = pc.if_else(given, column.take(rows.clip(min=0)), solution[target])
        solution = solution.set_column(solution.column_names.index(target), target, new)
    both = scored_truth(task, pa.concat_tables([before.filter(given), solution.filter(given)]))
    old, new = np.split(both, 2)
    return solution, int((old != new).any(axis=1).sum())
