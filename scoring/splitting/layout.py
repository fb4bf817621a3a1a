"""Assigns rows to parts and to folds by the plan's method, so that both follow the same rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from scoring.metrics import Array
from scoring.splitting.dealing import (
    FEW_CLASSES,
    PUBLIC,
    TRAIN,
    deal_folds,
    deal_rows,
    deal_test_rows,
)
from scoring.splitting.grouping import cut_in_order, deal_groups, merge_groupings
from scoring.splitting.plan import Plan
from scoring.splitting.times import time_order
from scoring.tables import Table
from scoring.tables.cells import canonical
from scoring.tables.errors import InvalidFile
from scoring.tables.repeats import distinct_cells, equal_rows, record_number_columns
from scoring.tasks.task import Task

QUANTILES = 10


@dataclass(frozen=True)
class Layout:
    """The constraints on where each labelled row may go. Codes count from 0 without gaps."""

    method: str
    classes: Array  # A column for each target that has classes.
    strata: Array  # Each row's stratum, to be spread evenly; the rarest is 0.
    units: Array | None  # Each row's unit, which stays whole; under a time split, in time order.

    def tied(self, codes: Array, *, time_of: np.ufunc = np.minimum) -> "Layout":
        """The layout in which rows with the same code share a part and a fold.

        Under a time split they all get one time, which `time_of` (minimum or maximum) picks.
        """
        codes = np.unique(codes, return_inverse=True)[1]
        if self.units is None:
            return replace(self, units=codes)
        if self.method != "time":
            return replace(self, units=merge_groupings(self.units, codes))
        times = np.empty(codes.max() + 1, self.units.dtype)
        times[codes] = self.units
        time_of.at(times, codes, self.units)
        return replace(self, units=np.unique(times, return_inverse=True)[1][codes])

    def parts(self, shares: Sequence[float], rng: np.random.Generator) -> Array:
        if self.units is None:
            return deal_rows(self.strata, self.classes, shares, rng)
        if self.method == "time":
            return cut_in_order(self.units, shares)
        return deal_groups(self.units, self.strata, self.classes, shares, rng)

    def parts_again(
        self, tested: Array, shares: Sequence[float], rng: np.random.Generator, *, too_few: str
    ) -> Array:
        """Each row's part, where only `tested` rows may be test rows.

        A row goes to train if it shares a unit with a train row or, under a time split, precedes
        one.
        """
        units = np.arange(len(tested)) if self.units is None else self.units
        if self.method == "time":
            rows = np.flatnonzero(units > units[~tested].max(initial=-1))
        else:
            rows = np.flatnonzero(~np.isin(units, units[~tested]))
        distinct, units = np.unique(units[rows], return_inverse=True)
        if len(distinct) < 2 or tested.all():
            raise InvalidFile(too_few)
        parts, shares = np.full(len(tested), TRAIN), shares[PUBLIC:]
        strata = np.unique(self.strata[rows], return_inverse=True)[1]
        if self.units is None:
            parts[rows] = deal_test_rows(strata, shares, rng)
        elif self.method == "time":
            parts[rows] = PUBLIC + cut_in_order(units, shares)
        else:
            # `deal_groups` reserves a group of each class for its first part, here the public one.
            # Skip targets with many classes, which would fill it.
            classes = self.classes[rows][:, self.classes.max(axis=0) < FEW_CLASSES]
            parts[rows] = PUBLIC + deal_groups(units, strata, classes, shares, rng)
        return parts

    def folds(self, rows: Array, count: int, rng: np.random.Generator) -> Array:
        """A fold for each of these rows. With too few units, there are fewer than `count` folds."""
        strata = self.strata[rows]
        if self.units is None:
            return deal_folds(strata, min(count, len(rows)), rng)
        units = np.unique(self.units[rows], return_inverse=True)[1]
        shares = [1.0] * min(count, units.max() + 1)
        if self.method == "time":
            return cut_in_order(units, shares)
        return deal_groups(units, strata, self.classes[rows, :0], shares, rng)


def lay_out(
    table: Table, among: Array, plan: Plan, task: Task, truth: Array, features: Sequence[str]
) -> Layout:
    """The layout of the rows in `among`, whose labels are `truth`."""
    method = plan.chosen_method
    classes = truth.astype(np.int64) if task.kind.has_classes else truth[:, :0]
    strata = np.zeros(len(truth), np.int64)
    if classes.size and method != "random":
        strata = rarest_classes(classes)
    elif method == "stratified":
        bins = min(QUANTILES, len(truth) // 5)
        edges = np.quantile(truth[:, 0], np.linspace(0, 1, bins + 1)[1:-1])
        strata = np.unique(np.searchsorted(edges, truth[:, 0]), return_inverse=True)[1]
    units = column_units(table, plan.by, among, method=method) if plan.by else None
    layout = Layout(method, classes, strata, units)
    if task.query and (query := table.find(task.query)):
        layout = layout.tied(_groups(table, query, among), time_of=np.maximum)
    # Under a time split, rows with different times are different events, and equal times already
    # stay together. Rows that name files are compared by those files.
    if plan.repeats_together and method != "time" and not plan.file_column:
        compared = table.cells.select(features)
        compared = compared if among.all() else compared.filter(among)
        repeats = equal_rows(
            compared.drop_columns(record_number_columns(compared)).columns, len(truth)
        )
        if repeats.max() + 1 < len(repeats):
            layout = layout.tied(repeats)
    return layout


def column_units(table: Table, name: str, among: Array, *, method: str) -> Array:
    """Number the groups, or the times, of the rows in `among` from 0."""
    return (time_order if method == "time" else _groups)(table, name, among)


def rarest_classes(classes: Array) -> Array:
    """Each row's stratum: the rarest class that it has in any target."""
    counts = [np.bincount(column) for column in classes.T]
    starts = np.cumsum([0, *map(len, counts[:-1])])
    rarity = np.concatenate(counts).argsort(kind="stable").argsort()
    rarest = rarity[classes + starts].min(axis=1)
    strata: Array = (np.bincount(rarest) > 0).cumsum()[rarest] - 1
    return strata


def _groups(table: Table, name: str, among: Array) -> Array:
    column = table.cells[name]
    if (empty := np.asarray(pc.equal(column, "")) & among).any():
        raise InvalidFile(
            f"“{name}” is empty on {table.on_lines(empty)}. Give every row a group, or remove "
            "those rows."
        )
    return distinct_cells(pc.utf8_lower(canonical(column.filter(among))))[1]
