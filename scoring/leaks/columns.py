"""Searches the columns of a table for those that give a target away."""

from collections.abc import Callable, Collection, Iterator
from functools import cache

import numpy as np
import pyarrow as pa

from scoring.leaks.findings import Finding
from scoring.leaks.formulas import MOST_PAIRS, formulas_for, may_be_computed, quantities
from scoring.leaks.order import holds_file_names, id_leak, names_predict
from scoring.leaks.sample import CLASS_ROWS, SAMPLE_ROWS, Answer, sample_rows
from scoring.leaks.shapes import repeats_shapes
from scoring.leaks.texts import copies_text
from scoring.leaks.values import gaps, gives_away
from scoring.metrics import Array
from scoring.tables.cells import numbers, unchunked
from scoring.tables.repeats import pair_codes
from scoring.tasks.kinds.text import Text
from scoring.tasks.shapes import Shapes
from scoring.tasks.task import Task


def column_leaks(
    task: Task,
    cells: pa.Table,
    *,
    ids: Collection[str],
    strata: Array | None = None,
    groups: Array | None = None,
) -> list[Finding]:
    """At most one finding for each column, from a sample of the labelled rows in `cells`."""
    drawn = sample_rows(np.zeros(len(cells), np.int8) if strata is None else strata)
    sampled = _sampler(cells, drawn)
    features = [name for name in cells.column_names if name not in task.targets]
    named = {name for name in features if name in ids or holds_file_names(sampled(name))}
    sparse = dict(_sparse_columns(cells, sampled, features)) if len(drawn) < len(cells) else {}
    amounts = cache(lambda name: quantities(sampled(name)))
    found: dict[str, Finding] = {}
    # In an extraction task, the answer is meant to occur in the input text.
    is_text = isinstance(task.kind, Text)

    def answer_on(target: str, rows: Array) -> tuple[Array, Answer]:
        """The positions within `rows` that count, and their answers."""
        numeric = task.kind.numeric
        answer = Answer.from_column(target, unchunked(cells[target].take(rows)), numeric=numeric)
        places = np.arange(len(rows))
        if groups is not None:
            # What is learned about one group is of no use on another, so each counts once.
            places = np.unique(pair_codes(groups[rows], answer.codes), return_index=True)[1]
            places = np.random.default_rng(0).permutation(places)
        return places, answer.take(places)

    for target in task.targets:
        places, answer = answer_on(target, drawn)
        for name in [name for name in features if name not in found]:
            column = sampled(name) if groups is None else sampled(name).take(places)
            if name in named and names_predict(column, answer):
                found[name] = id_leak(task, name, f"“{target}”")
                continue
            how = None if name == task.id_column else gives_away(column, answer, words=not is_text)
            if not how and is_text:
                how = copies_text(task, column, answer)
            if not how and isinstance(task.kind, Shapes) and repeats_shapes(column, answer.cells):
                how = f"repeats numbers of “{target}” in nearly every row that it fills"
            if not how and name in sparse:
                more, answers = answer_on(target, sparse[name])
                how = gives_away(cells[name].take(sparse[name][more]), answers, words=not is_text)
            if how:
                found[name] = _target_leak(
                    f"“{name}” {how}. Teams can read the answers from it.", name
                )
        if not may_be_computed(truth := numbers(sampled(target))):
            continue
        left = (name for name in features if name not in named and name not in found)
        usable = {name: amounts(name) for name in left if np.isfinite(amounts(name)).any()}
        most_pairs = MOST_PAIRS // len(task.targets)
        for formula in formulas_for(truth, usable, most_pairs=most_pairs):
            text = f"“{target}” is {formula.text}. Teams can work the answers out."
            found[formula.columns[0]] = _target_leak(text, *formula.columns)
    return list(found.values())


def _sampler(cells: pa.Table, rows: Array) -> Callable[[str], pa.Array]:
    """A function that takes these rows of a column. It keeps no second copy of a short table."""
    chosen = pa.array(rows)

    def sampled(name: str) -> pa.Array:
        return unchunked(cells[name]).take(chosen)

    return cache(sampled) if 4 * len(rows) < len(cells) else sampled


def _sparse_columns(
    cells: pa.Table, sampled: Callable[[str], pa.Array], names: list[str]
) -> Iterator[tuple[str, Array]]:
    """The columns with few filled cells in the sample, each with rows that have more."""
    rng = np.random.default_rng(0)
    for name in names:
        if (~gaps(sampled(name))).sum() < CLASS_ROWS:
            filled = rng.permutation(np.flatnonzero(~gaps(cells[name])))[:CLASS_ROWS]
            others = rng.choice(len(cells), SAMPLE_ROWS, replace=False)
            yield name, rng.permutation(np.union1d(filled, others))


def _target_leak(text: str, column: str, other: str | None = None) -> Finding:
    if other:
        remedy = (
            f"Leave “{column}” and “{other}” out. Keep one only if you know that it was not worked "
            "out from the answer."
        )
        return Finding("target_leak", text, remedy, column, other)
    remedy = f"Leave “{column}” out, unless it would truly be known before the answer is."
    return Finding("target_leak", text, remedy, column)
