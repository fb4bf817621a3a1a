"""Adopts a split that the organizer has made: a solution file, and files to release."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scoring import audit
from scoring.errors import InvalidFile
from scoring.labels import encode_truth, task_for
from scoring.metrics import Accepts, Array
from scoring.solution import USAGE, usages
from scoring.splitting import files, ids, report
from scoring.splitting.inspection import Hidden, read_released
from scoring.splitting.layout import lay_out
from scoring.splitting.places import cells_on_lines, on_lines
from scoring.splitting.plan import Plan
from scoring.summary import summarize
from scoring.tables import MAX_TABLE_BYTES, Table, read_table
from scoring.task import Task

# A Usage that cycles with a period up to this counts as given away by the order.
LONGEST_CYCLE = 10


def adopt(
    solution_path: Path | str,
    released: Mapping[str, Path],
    plan: Plan,
    *,
    out: Path,
    max_bytes: int = MAX_TABLE_BYTES,
) -> report.Split:
    """Write solution.csv, sample_submission.csv and, given a train table, folds.csv.

    The `released` files are checked, and left as they are. InvalidFile is raised before anything
    is written.
    """
    table = read_table(Path(solution_path), max_bytes=max_bytes, expect=[USAGE, *plan.targets])
    hidden = _read_solution(table, plan)
    train, test = _read_files(released, hidden, max_bytes)
    task = _task(replace(table, cells=hidden.cells), hidden, train, plan)
    usage = hidden.cells[USAGE]
    truths = {
        part.lower(): encode_truth(task, hidden.cells.filter(pc.equal(usage, part)))
        for part in ("Public", "Private")
    }
    files.require_defined(task, truths, f"Change “{USAGE}”, or choose another metric.")
    findings = [*_test_findings(task, hidden, test), *audit.small_test(task, truths)]
    findings += audit.similar_classes(task)
    examples, folds, left_out = None, None, 0
    if train is not None:
        among = files.labelled(train, task.targets)
        examples, left_out = train.cells.filter(among), int((~among).sum())
        truths = {"train": encode_truth(task, examples), **truths}
        folds = _folds(task, plan, train, among, truths["train"])
        findings += _train_findings(task, examples, truths["train"], test)

    out = Path(out)
    out.mkdir(parents=True, exist_ok=True)
    cells = hidden.cells.take(_safe_order(task, hidden))
    files.write_solution(task, cells, cells[USAGE], out)
    files.write_sample(task, cells[task.id_column], examples, out)
    if folds:
        files.write_folds(*folds, out)
    shown = pa.table({}) if train is None else train.cells
    columns = [summarize(name, shown[name]) for name in shown.column_names]
    distinct = list({(finding.kind, finding.column): finding for finding in findings}.values())
    parts = report.totals(task, truths)
    return report.Split(
        task, report.Report("ready", left_out, parts, distinct, columns, report.head(shown))
    )


def _read_solution(table: Table, plan: Plan) -> Hidden:
    cells = table.cells
    if (usage_column := table.find(USAGE)) is None:
        raise InvalidFile(
            f"The solution file has no column “{USAGE}”. Add one that says Public, Private or "
            "Ignored for each row."
        )
    targets = table.require(*plan.targets)
    others = [name for name in cells.column_names if name not in (usage_column, *targets)]
    named = [name for name in others if not ids.is_saved_index(name, cells[name])]
    id_column = (
        (plan.id_column and table.require(plan.id_column)[0])
        or ids.find_id(cells.select(named))
        or next(iter(named if len(named) + bool(targets) > 1 else others), None)
    )
    targets = targets or [name for name in named if name != id_column]
    if not id_column or not targets:
        raise InvalidFile(f"The solution file needs an id column, a target column and “{USAGE}”.")
    usage = usages(cells[usage_column])
    scored = np.asarray(pc.not_equal(usage, "Ignored").fill_null(False))
    problems = ids.id_problems(table, id_column)
    if (unknown := np.asarray(pc.is_null(usage))).any():
        where = cells_on_lines(table, unknown, usage_column)
        problems.append(f"“{usage_column}” must be Public, Private or Ignored, not {where}.")
    if (unlabelled := scored & ~files.labelled(table, targets)).any():
        where = on_lines(table, unlabelled)
        problems.append(f"The target is missing on {where}. Fill it in, or mark the row Ignored.")
    if problems:
        raise InvalidFile(*problems)
    # An ignored row's label is never read, so it may be any placeholder.
    labels = {name: pc.if_else(scored, cells[name], "") for name in targets}
    cells = pa.table({id_column: cells[id_column], **labels, USAGE: usage})
    return Hidden(cells, id_column, targets, scored)


def _read_files(
    released: Mapping[str, Path], hidden: Hidden, max_bytes: int
) -> tuple[Table | None, Table | None]:
    """The train and test tables, with the id and the targets named as in the solution."""
    train, test, problems = None, None, []
    for name in sorted(released, key=lambda name: (not name.lower().startswith("t"), name)):
        try:
            table = read_released(name, Path(released[name]), hidden, max_bytes=max_bytes)
        except InvalidFile as error:
            problems += error.problems
            continue
        if table is None or any(word in name.lower() for word in ("sample", "submission")):
            continue
        ours = {table.find(column): column for column in (hidden.id_column, *hidden.targets)}
        names = [ours.get(column, column) for column in table.cells.column_names]
        table = replace(table, cells=table.cells.rename_columns(names))
        positions = hidden.pair(table)
        if positions is not None and _is_test(name, table, positions, hidden):
            problems += _unmatched_ids(name, table, positions, hidden)
            test = test or table
        elif set(hidden.targets) <= set(names) and files.labelled(table, hidden.targets).any():
            train = train or table
    if problems:
        raise InvalidFile(*problems)
    return train, test


def _is_test(name: str, table: Table, positions: Array, hidden: Hidden) -> bool:
    unlabelled = not set(hidden.targets) & set(table.cells.column_names)
    return name.lower().startswith("test") or (unlabelled and bool((positions >= 0).all()))


def _unmatched_ids(name: str, test: Table, positions: Array, hidden: Hidden) -> Iterator[str]:
    if (positions < 0).any():
        where = cells_on_lines(test, positions < 0, hidden.id_column)
        yield (
            f"“{name}” has ids that the solution file lacks: {where}. Add them to the solution "
            "file, if need be as Ignored."
        )


def _task(solution: Table, hidden: Hidden, train: Table | None, plan: Plan) -> Task:
    """The task, whose classes are those of the solution and of train together."""

    def task_of(table: Table) -> Task:
        return task_for(
            table,
            metric=plan.metric,
            id_column=hidden.id_column,
            targets=hidden.targets,
            params=plan.params,
        )

    if train is None:
        return task_of(solution)
    both = pa.concat_tables(table.cells.select(hidden.targets) for table in (solution, train))
    try:
        return task_of(Table(both))
    except InvalidFile:
        # Only a single file's problems have the right line numbers.
        task_of(solution)
        try:
            task_of(train)
        except InvalidFile as error:
            raise InvalidFile("The train file cannot be used.", *error.problems) from None
        raise


def _folds(
    task: Task, plan: Plan, train: Table, among: Array, truth: Array
) -> tuple[str, pa.Array, Array]:
    if plan.by:
        plan = replace(plan, by=train.require(plan.by)[0])
    layout = lay_out(train, among, plan, task, truth, _features(task, train.cells))
    folds = layout.folds(np.arange(len(truth)), plan.folds, np.random.default_rng(0))
    if task.id_column in train.cells.column_names:
        return task.id_column, train.cells[task.id_column].filter(among), folds
    return "row", pa.array(np.flatnonzero(among)).cast(pa.string()), folds


def _features(task: Task, cells: pa.Table) -> list[str]:
    return [
        name
        for name in cells.column_names
        if name not in (task.id_column, *task.targets) and not ids.is_saved_index(name, cells[name])
    ]


def _answers(task: Task, cells: pa.Table) -> dict[str, audit.Answer]:
    numeric = task.metric.accepts is Accepts.NUMBER
    answers = {
        f"“{name}”": audit.Answer.of(name, cells[name], numeric=numeric) for name in task.targets
    }
    return {**answers, "which test rows are public": audit.Answer.of(USAGE, cells[USAGE])}


def _order_tells(answer: audit.Answer) -> bool:
    runs, kinds = np.count_nonzero(np.diff(answer.codes)) + 1, answer.codes.max() + 1
    in_blocks = 1 < kinds == runs < len(answer.codes)
    lags = range(1, LONGEST_CYCLE + 1)
    return bool(in_blocks) or any(audit.order_predicts(answer, lag=lag) for lag in lags)


def _safe_order(task: Task, hidden: Hidden) -> Array:
    """The solution's own order, or else one that follows from the ids alone."""
    if any(map(_order_tells, _answers(task, hidden.cells.filter(hidden.scored)).values())):
        return np.argsort(pd.util.hash_array(np.asarray(hidden.cells[task.id_column], object)))
    return np.arange(len(hidden.cells))


def _test_findings(task: Task, hidden: Hidden, test: Table | None) -> Iterator[audit.Finding]:
    scored = hidden.cells.filter(hidden.scored)
    sample = scored.take(audit.sample_rows(np.zeros(len(scored), np.int8)))
    answers = _answers(task, sample)
    if told := [
        what
        for what, answer in answers.items()
        if audit.names_predict(sample[task.id_column], answer)
    ]:
        remedy = "Give the rows random ids, in all your files, and upload them again."
        yield replace(audit.id_leak(task, task.id_column, " and ".join(told)), remedy=remedy)
    if test is None or (positions := hidden.pair(test)) is None:
        return
    rows = np.flatnonzero(hidden.scored[positions])
    rows = rows[np.sort(np.unique(positions[rows], return_index=True)[1])]
    if not len(rows):
        return
    secret = hidden.cells.take(positions[rows])
    if told := [what for what, answer in _answers(task, secret).items() if _order_tells(answer)]:
        text = f"The order of the rows in the test file predicts {' and '.join(told)}."
        yield audit.Finding("order_leak", text, "Shuffle its rows, and upload it again.")
    drawn = audit.sample_rows(np.zeros(len(rows), np.int8))
    sample = test.cells.select(_features(task, test.cells)).take(rows[drawn])
    for target in task.targets:
        sample = sample.append_column(target, secret[target].take(drawn))
    yield from audit.column_leaks(task, sample, ids=())


def _train_findings(
    task: Task, train: pa.Table, truth: Array, test: Table | None
) -> Iterator[audit.Finding]:
    yield from audit.unseen_classes(task, truth)
    if test is None:
        return
    if shared := [name for name in _features(task, train) if name in test.cells.column_names]:
        both = pa.concat_tables([train.select(shared), test.cells.select(shared)])
        remedy = "Remove those rows from the train file, or mark them Ignored in the solution file."
        yield from audit.repeated_rows(both.columns, np.arange(len(both)) < len(train), remedy)
