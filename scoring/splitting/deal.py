"""Deals a table's labelled rows to train, public and private, and to folds."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Array
from scoring.resampling import Groups
from scoring.splitting import files, ids
from scoring.splitting.dealing import PRIVATE, PUBLIC, TRAIN
from scoring.splitting.examples import ExampleSteps
from scoring.splitting.layout import Layout, lay_out
from scoring.splitting.plan import Plan
from scoring.splitting.roles import Roles, assign_roles
from scoring.splitting.split_groups import SplitGroups
from scoring.tables import Table
from scoring.tables.cells import numbers
from scoring.tables.errors import InvalidFile
from scoring.tasks.disclosure import for_release
from scoring.tasks.labels import labelled, scored_truth, task_for
from scoring.tasks.task import Task


@dataclass(frozen=True)
class Deal:
    """The assignment of labelled rows to parts. Arrays are in released order: train, then test."""

    roles: Roles
    task: Task
    left_out: int
    source_rows: Array
    parts: Array
    truth: Array
    strata: Array
    units: Array | None
    folds: Array  # For the train rows only.

    def truths(self) -> dict[str, Array]:
        parts = {"train": TRAIN, "public": PUBLIC, "private": PRIVATE}
        return {name: self.truth[self.parts == part] for name, part in parts.items()}

    def together(self) -> SplitGroups | None:
        if self.units is None:
            return None
        train, test = np.split(self.units, [len(self.folds)])
        in_time = self.roles.plan.method == "time"
        return SplitGroups(Groups(test, in_time), Groups(train, in_time))


def make_deal(
    table: Table,
    plan: Plan,
    tested: Array | None,
    rng: np.random.Generator,
    examples: ExampleSteps | None,
    *,
    too_few: str,
) -> Deal:
    roles = assign_roles(table, plan)
    plan, among = roles.plan, labelled(table, roles.plan.targets, plan.missing_spellings)
    if plan.keep_ids and (problems := ids.id_problems(table, roles.released_id, among)):
        raise InvalidFile(*problems)
    if among.sum() < 3:
        raise InvalidFile(
            f"A split needs at least 3 rows with a target, and the table has {among.sum()}."
        )
    task = task_for(table, id_column=roles.released_id, targets=plan.targets, **plan.task_fields())
    rows = np.flatnonzero(among)
    scored = scored_truth(
        task,
        table.cells.select(task.scored_columns).filter(among),
        line=lambda n: table.line(rows[n]),
    )
    truth = task.labels(scored)
    layout = lay_out(table, among, plan, task, truth, roles.features)
    layout = examples.copies_together(layout, among, task) if examples else layout
    _require_units(layout, plan)
    if tested is None:
        parts = layout.parts(plan.shares, rng)
    else:
        parts = layout.parts_again(tested[among], plan.shares, rng, too_few=too_few)
    train, test = (rng.permutation(np.flatnonzero(side)) for side in (parts == 0, parts > 0))
    if task.query:  # Tools for ranking need a query's rows together, and the queries rising.
        queries = table.cells[plan.query].take(rows)
        train, test = _by_query(train, queries), _by_query(test, queries)
    order = np.concatenate([train, test])
    deal = Deal(
        roles=roles,
        task=task,
        left_out=int((~among).sum()),
        source_rows=rows[order],
        parts=parts[order],
        truth=truth[order],
        strata=layout.strata[order],
        units=None if layout.units is None else layout.units[order],
        folds=layout.folds(train, plan.folds, rng),
    )
    remedy = "Give the test parts a larger share, split another way, or choose another metric."
    tests = {"public": scored[parts == PUBLIC], "private": scored[parts == PRIVATE]}
    files.require_defined(task, tests, remedy)
    return replace(deal, task=for_release(task, deal.truths()))


def _by_query(rows: Array, queries: pa.ChunkedArray) -> Array:
    queries = queries.take(rows)
    keys = pa.table({"number": np.nan_to_num(numbers(queries)), "text": queries})
    order = pc.sort_indices(keys, [("number", "ascending"), ("text", "ascending")])
    return np.asarray(rows[order.to_numpy()])


def _require_units(layout: Layout, plan: Plan) -> None:
    if layout.units is None or (count := layout.units.max() + 1) >= 3:
        return
    need = "and train, public and private need one each"
    if plan.repeats_together and layout.method != "time":
        raise InvalidFile(
            f"With repeated rows kept together the rows form only {count} of the 3 groups, {need}. "
            "Let repeated rows be separated."
        )
    raise InvalidFile(
        f"“{plan.by or plan.query}” has only {count} distinct value{'s' * int(count > 1)}, {need}. "
        "Split by a finer column."
    )
