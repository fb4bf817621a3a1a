"""Adopts a split that the organizer has made: a solution file, and files to release."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scoring.leaks.columns import column_leaks
from scoring.leaks.findings import Finding
from scoring.leaks.gate import Hidden
from scoring.leaks.misreading import encoding_findings
from scoring.leaks.order import id_leak, names_predict, naming_columns, order_predicts
from scoring.leaks.parts import label_findings, repeated_images, repeated_rows
from scoring.leaks.sample import Answer, sample_rows
from scoring.metrics import Array
from scoring.splitting import files, ids, report
from scoring.splitting.earlier import EarlierSplit
from scoring.splitting.layout import lay_out
from scoring.splitting.plan import Plan
from scoring.splitting.ready_examples import FILE_NAMES
from scoring.splitting.ready_files import file_findings
from scoring.splitting.ready_groups import groups_in, solution_groups
from scoring.splitting.ready_order import order_beats_constant, order_of_test_data
from scoring.splitting.ready_places import require_enough_lines
from scoring.splitting.ready_sentences import sentence_lengths, tag_each_word
from scoring.splitting.released import Released
from scoring.splitting.roles import read_source
from scoring.splitting.split_groups import SplitGroups
from scoring.tables import MAX_TABLE_BYTES, Table
from scoring.tables.amounts import with_plain_numbers
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import some
from scoring.tables.reading import require_valid
from scoring.tables.repeats import value_codes
from scoring.tasks.composite_ids import find_key, key_name, with_joined_ids
from scoring.tasks.disclosure import for_release
from scoring.tasks.id_names import require_unambiguous_id
from scoring.tasks.kinds import kind_of
from scoring.tasks.labels import labelled, require_whole_queries, scored_truth, task_for
from scoring.tasks.missing_targets import require_no_doubtful_missing
from scoring.tasks.questions import OpenQuestion
from scoring.tasks.solution import USAGE, usages, with_row_numbers
from scoring.tasks.task import Task

# The longest period with which the order of rows is checked for cycling labels or Usage.
LONGEST_CYCLE = 10


def adopt(
    solution_path: Path | str,
    released: Mapping[str, Path],
    plan: Plan,
    *,
    out: Path,
    max_bytes: int = MAX_TABLE_BYTES,
    earlier: EarlierSplit | None = None,
    keeps_test: bool = False,
) -> report.Split:
    """Write solution.csv, sample_submission.csv and, where they apply, folds.csv and groups.npz.

    The `released` files are checked, and left as they are. InvalidFile is raised before anything is
    written. It is `released.Withheld` if some files give away the answers or, with `keeps_test`,
    repeat the rows of the test table.
    """
    table = read_source(
        Path(solution_path), plan, max_bytes=max_bytes, expect=[USAGE, *plan.targets]
    )
    table = with_row_numbers(table, plan.targets)
    if earlier:
        table, _ = earlier.apply(table)
    hidden = replace(_read_solution(table, plan), keeps_test=keeps_test)
    offered = Released(released, hidden, max_bytes=max_bytes)
    verdicts = offered.verdicts()
    kind = kind_of(plan.metric)
    join = partial(kind.join_labels, beside=hidden.cells[hidden.targets[0]])
    train = offered.train and offered.train.with_lists_joined(hidden.targets, join)
    if train is not None and kind.numeric:
        train = require_valid(with_plain_numbers(train, hidden.targets))
    task = _task(replace(table, cells=hidden.cells), hidden, train, plan)
    truths = _test_labels(task, table, hidden)
    offered.require_test_ids()
    if offered.test is None and offered.by_place:
        require_enough_lines(offered.parts, hidden)
    lengths = sentence_lengths(task, hidden, offered)
    groups = solution_groups(table, hidden, offered, plan)
    examples, folds, train_groups, left_out = None, None, None, 0
    if train is not None:
        among = labelled(train, task.targets, plan.missing_spellings)
        examples, left_out = train.cells.filter(among), int((~among).sum())
        truths = {"train": task.kind.truth_of(examples), **truths}
        folds = _folds(task, plan, train, among, truths["train"])
        train_groups = groups_in(train, plan, among)
    task = for_release(task, truths)
    findings = [*_test_findings(task, hidden, offered), *label_findings(task, truths)]
    tagged = bool(earlier and earlier.tags_shown)
    findings += _example_findings(task, plan, offered, examples, tags_were_released=tagged)
    findings += encoding_findings(table, hidden=task.targets, file="the solution file")
    for name, released_table in {"the train file": train, "the test file": offered.test}.items():
        if released_table is not None:
            findings += encoding_findings(released_table, hidden=(), file=name)

    out = Path(out)
    out.mkdir(parents=True, exist_ok=True)
    order = _released_order(task, hidden, offered)
    cells = hidden.cells.take(order)
    together = SplitGroups(groups.take(order), train_groups) if groups else None
    if together:
        together.write(out)
    files.write_solution(task, cells, cells[USAGE], out)
    files.write_sample(task, cells, examples, out)
    if lengths is not None and not keeps_test:
        tag_each_word(out / "sample_submission.csv", lengths[order])
    if folds:
        files.write_folds(*folds, out)
    distinct = list({(finding.kind, finding.column): finding for finding in findings}.values())
    shown = pa.table({}) if train is None else train.cells
    made = report.describe(task, shown, truths, together, method="ready", left_out=left_out)
    return report.Split(task, replace(made, findings=distinct), verdicts)


def _test_labels(task: Task, table: Table, hidden: Hidden) -> dict[str, Array]:
    """The labels of the public and the private rows, or InvalidFile if they cannot be scored."""

    def truth_of(part: str) -> Array:
        rows = np.flatnonzero(pc.equal(hidden.cells[USAGE], part))
        return scored_truth(task, hidden.cells.take(rows), line=lambda n: table.line(rows[n]))

    truths = {"public": truth_of("Public"), "private": truth_of("Private")}
    require_whole_queries(task, *truths.values())
    files.require_defined(task, truths, f"Change “{USAGE}”, or choose another metric.")
    return {name: task.labels(truth) for name, truth in truths.items()}


def _read_solution(table: Table, plan: Plan) -> Hidden:
    cells = table.cells
    if (usage_column := table.find(USAGE)) is None:
        raise InvalidFile(
            f"The solution file has no column “{USAGE}”. Add one that says Public, Private or "
            "Ignored for each row."
        )
    targets = table.require(*plan.targets)
    query, weight = (name and table.require(name)[0] for name in (plan.query, plan.weight))
    given, taken = table.require(*plan.id_columns), (usage_column, *targets, query, weight)
    joined = key_name(find_key(table, given, query))
    others = [name for name in cells.column_names if name not in (*taken, joined)]
    # The group or time column is never a target, and is the id only if nothing else can be.
    if plan.by and len(others) > (1 if targets else 2):
        others = [name for name in others if name != table.find(plan.by)]
    named = [name for name in others if not ids.is_saved_index(name, cells[name])]
    if not plan.id_column:
        require_unambiguous_id(named, has_targets=bool(targets))
    id_column = (
        key_name(given)
        or ids.find_id(cells.select(named))
        or next(iter(named if len(named) + bool(targets) > 1 else others), None)
    )
    targets = targets or [name for name in named if name not in (id_column, *given)]
    if not id_column or not targets:
        raise InvalidFile(f"The solution file needs an id column, a target column and “{USAGE}”.")
    if key := find_key(table, given or id_column, query):
        table, id_column = with_joined_ids(table, key), key_name(key)
    usage = usages(cells[usage_column])
    scored = np.asarray(pc.not_equal(usage, "Ignored").fill_null(False))
    problems = ids.id_problems(table, id_column)
    if (unknown := np.asarray(pc.is_null(usage))).any():
        where = table.cells_on_lines(unknown, usage_column)
        problems.append(f"“{usage_column}” must be Public, Private or Ignored, not {where}.")
    if plan.missing is None:
        require_no_doubtful_missing(kind_of(plan.metric), cells.select(targets).filter(scored))
    if (unlabelled := scored & ~labelled(table, targets, plan.missing_spellings)).any():
        where = table.on_lines(unlabelled)
        problems.append(f"The target is missing on {where}. Fill it in, or mark the row Ignored.")
    if problems:
        raise InvalidFile(*problems)
    # An ignored row's label is never read, so it may be any placeholder.
    labels = {name: pc.if_else(scored, cells[name], "") for name in targets}
    lists = targets if kind_of(plan.metric).as_written else ()
    plain = {name: table.cells[name] for name in filter(None, [id_column, *key, query, weight])}
    cells = pa.table({**plain, **labels, USAGE: usage})
    return Hidden(cells, id_column, targets, scored, plan.encoding, lists, key=key, weight=weight)


def _task(solution: Table, hidden: Hidden, train: Table | None, plan: Plan) -> Task:
    """The task, whose classes are those of the solution and of train together."""

    def task_of(table: Table) -> Task:
        query = plan.query and solution.find(plan.query)
        spelt: dict[str, Any] = {"key": tuple(hidden.key), "query": query, "weight": hidden.weight}
        fields = plan.task_fields() | spelt
        return task_for(table, id_column=hidden.id_column, targets=hidden.targets, **fields)

    if train is None:
        return task_of(solution)
    both = pa.concat_tables(table.cells.select(hidden.targets) for table in (solution, train))
    try:
        return task_of(Table(both))
    except OpenQuestion:
        raise
    except InvalidFile:
        # Only a single file's problems have the right line numbers.
        with suppress(OpenQuestion):
            task_of(solution)
        try:
            with suppress(OpenQuestion):
                task_of(train)
        except InvalidFile as error:
            raise InvalidFile("The train file cannot be used.", *error.problems) from None
        raise


def _folds(
    task: Task, plan: Plan, train: Table, among: Array, truth: Array
) -> tuple[pa.Table, Array]:
    if plan.by:
        by = train.find(plan.by)
        plan = replace(plan, by=by, method=plan.method if by else "auto")
    layout = lay_out(train, among, plan, task, truth, _features(task, train.cells))
    folds = layout.folds(np.arange(len(truth)), plan.folds, np.random.default_rng(0))
    if task.id_column in train.cells.column_names:
        return train.cells.select(task.id_columns).filter(among), folds
    return pa.table({"row": pa.array(np.flatnonzero(among)).cast(pa.string())}), folds


def _features(task: Task, cells: pa.Table) -> list[str]:
    return [
        name
        for name in cells.column_names
        if name not in (task.id_column, *task.targets) and not ids.is_saved_index(name, cells[name])
    ]


def _secrets(task: Task, cells: pa.Table) -> dict[str, Answer]:
    """The secrets that must not be predictable (labels and Usage), by their wording in messages."""
    # A query's rows share their Usage, and `order_beats_constant` checks their grades.
    if task.query:
        firsts = np.sort(np.unique(value_codes(cells[task.query]), return_index=True)[1])
        return {"which queries are public": Answer.from_column(USAGE, cells[USAGE].take(firsts))}
    numeric = task.kind.numeric
    answers = {
        f"“{name}”": Answer.from_column(name, cells[name], numeric=numeric) for name in task.targets
    }
    return {**answers, "which test rows are public": Answer.from_column(USAGE, cells[USAGE])}


def _order_leaks(answer: Answer) -> bool:
    runs, kinds = np.count_nonzero(np.diff(answer.codes)) + 1, answer.codes.max() + 1
    in_blocks = 1 < kinds == runs < len(answer.codes)
    lags = range(1, LONGEST_CYCLE + 1)
    return bool(in_blocks) or any(order_predicts(answer, lag=lag) for lag in lags)


def _released_order(task: Task, hidden: Hidden, offered: Released) -> Array:
    """The test data's order, or else the solution's, or by hashed id if that gives answers away.

    Where only the order ties predictions to rows, it stays, and a telling one is a finding.
    """
    order = order_of_test_data(hidden, offered, lines=task.lines)
    if order is None:
        order = np.arange(len(hidden.cells))
        answers = _secrets(task, hidden.cells.filter(hidden.scored))
        tells = bool(task.query) or any(map(_order_leaks, answers.values()))
    elif task.lines or offered.by_place:
        tells = False
    else:
        tells = any(_order_findings(task, hidden.cells.take(order[hidden.scored[order]])))
    if tells:
        return np.argsort(pd.util.hash_array(np.asarray(hidden.cells[task.id_column], object)))
    return order


def _test_findings(task: Task, hidden: Hidden, offered: Released) -> Iterator[Finding]:
    scored = hidden.cells.filter(hidden.scored)
    sample = scored.take(sample_rows(np.zeros(len(scored), np.int8)))
    answers = {} if task.key or task.query else _secrets(task, sample)
    if leaked := [
        what for what, answer in answers.items() if names_predict(sample[task.id_column], answer)
    ]:
        remedy = "Give the rows random ids, in all your files, and upload them again."
        if offered.by_place:
            remedy = "Shuffle the test data and the solution file alike, and number the rows anew."
        yield replace(id_leak(task, task.id_column, " and ".join(leaked)), remedy=remedy)
    if (test := offered.test) is None or (paired := offered.pair(test)) is None:
        if task.lines or offered.by_place:  # The solution's order is then that of the test data.
            yield from _order_findings(task, scored)
        return
    rows = np.flatnonzero(hidden.scored[paired])
    rows = rows[np.sort(np.unique(paired[rows], return_index=True)[1])]
    if not len(rows):
        return
    test_rows = hidden.cells.take(paired[rows])
    yield from _order_findings(task, test_rows)
    shown = {name: test.cells[name].take(rows) for name in _features(task, test.cells)}
    sample = pa.table(shown | {target: test_rows[target] for target in task.targets})
    strata = value_codes(test_rows[task.targets[0]])
    for finding in column_leaks(task, sample, ids=(), strata=strata):
        which = some([name for name in (finding.column, finding.other_column) if name])
        remedy = f"Remove {which} from your files, and attach them again."
        if finding.column == FILE_NAMES:
            text = "The names of the test files predict their labels."
            remedy = "Rename the files at random, and put the solution file in their new order."
            finding = replace(finding, text=text, column=None)
        yield replace(finding, remedy=remedy)


def _order_findings(task: Task, test_rows: pa.Table) -> Iterator[Finding]:
    leaked = [what for what, answer in _secrets(task, test_rows).items() if _order_leaks(answer)]
    if task.query and order_beats_constant(task, test_rows):
        leaked.append(f"“{task.targets[0]}” within each query")
    if leaked:
        text = f"The order of the rows in the test file predicts {' and '.join(leaked)}."
        yield Finding("order_leak", text, "Shuffle its rows, and upload it again.")


def _example_findings(
    task: Task, plan: Plan, offered: Released, train: pa.Table | None, *, tags_were_released: bool
) -> Iterator[Finding]:
    """Findings for test examples that train also has, and for tags that give away labels."""
    key = offered.key()
    test = key.cells.select([task.id_column, *task.targets])
    if offered.test is not None:
        if train is not None:
            yield from _repeats(task, train, offered.test.cells)
        for name in _features(task, offered.test.cells):
            if key.test is not None and name in key.test.column_names:
                test = test.append_column(name, key.test[name])
    test = test.filter(key.scored)
    yield from _repeated_images(task, train, test)
    yield from file_findings(
        offered,
        test_names=naming_columns(test, task.id_column),
        train_names=() if train is None else naming_columns(train, task.id_column),
        answers={} if task.query else _secrets(task, key.cells.filter(key.scored)),
        stripped=plan.strip_tags,
        tags_were_released=tags_were_released,
    )


def _repeated_images(task: Task, train: pa.Table | None, test: pa.Table) -> list[Finding]:
    tables = [test] if train is None else [train, test]
    shared = [name for name in test.column_names if name in tables[0].column_names]
    both = pa.concat_tables(table.select(shared) for table in tables)
    found = repeated_images(task, both, np.arange(len(both)) < len(both) - len(test), by_id=True)
    remedy = "Give each image one row, in train or in the test set, and upload the files again."
    return [replace(finding, remedy=remedy) for finding in found]


def _repeats(task: Task, train: pa.Table, test: pa.Table) -> list[Finding]:
    if not (shared := [name for name in _features(task, train) if name in test.column_names]):
        return []
    both = pa.concat_tables([train.select(shared), test.select(shared)])
    remedy = "Remove those rows from the train file, or mark them Ignored in the solution file."
    return repeated_rows(both, np.arange(len(both)) < len(train), remedy)
