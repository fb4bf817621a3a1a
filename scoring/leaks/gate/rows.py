"""Checks that each row of a table is a train row, or a test row without its label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scoring.leaks.gate.guesses import are_guesses
from scoring.leaks.gate.pairing import Hidden, value_keys
from scoring.leaks.order import holds_file_names, order_predicts
from scoring.leaks.ranks import ranks, text_ranks
from scoring.leaks.sample import FEW_CLASSES, Answer
from scoring.metrics import Array
from scoring.tables import Table
from scoring.tables.cells import missing, numbers, only_numbers
from scoring.tables.messages import counted
from scoring.tasks.solution import USAGE

# A subset of the columns identifies rows only if at least this share of them is distinct in it.
DISTINCT_SHARE = 0.9
SIGMAS = 4
_MAY_BE_LABELS = "has test rows with values that may be labels"


@dataclass(frozen=True)
class Account:
    """The test rows in a table, or the reason why its rows are not all recognised."""

    doubt: str = ""
    """That reason, as a clause. The names in `columns` complete it."""
    columns: Sequence[str] = ()
    tested: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    """The indices of the table's test rows, in its order."""
    constants: str = ""
    """The names and values of its extra columns, which are constant."""


class _RowIndex:
    """The train rows or the test rows, to be looked up by any of their columns."""

    def __init__(self, cells: pa.Table, hidden: Hidden) -> None:
        self.table, self._hidden = Table(cells), hidden
        self._indexes: dict[tuple[str, ...], tuple[pd.Index, Array] | None] = {}

    def find(self, columns: dict[str, pa.Array], length: int) -> Array:
        """For each row, the first known row with the same cells, or -1."""
        ours = [self.table.find(name) for name in columns]
        names = tuple(filter(None, ours))
        if names and len(names) == len(ours) and names not in self._indexes:
            self._indexes[names] = self._index(names)
        if len(names) < len(ours) or not (found := self._indexes.get(names)):
            return np.full(length, -1)
        index, rows = found
        return np.asarray(np.append(rows, -1)[index.get_indexer(pd.Index(_keys(columns.values())))])

    def _index(self, names: tuple[str, ...]) -> tuple[pd.Index, Array] | None:
        hidden, cells = self._hidden, self.table.cells
        naming = [name for name in names if name not in hidden.targets]
        if not naming or not len(cells):
            return None
        features = () if hidden.test is None else hidden.test.column_names
        is_whole = bool(features) and set(features) <= {*names, *hidden.key}
        if not is_whole and len(pd.unique(self._keys(naming))) < DISTINCT_SHARE * len(cells):
            return None
        keys, rows = np.unique(self._keys(names), return_index=True)
        return pd.Index(keys), rows

    def _keys(self, names: Sequence[str]) -> Array:
        return _keys(self.table.cells[name] for name in names)


def _keys(columns: Iterable[pa.Array]) -> Array:
    """A hash of each row. An empty cell equals NA, since pandas writes NA as empty."""
    keys: Array = np.zeros(1, np.int64)
    for column in columns:
        keys = keys * np.int64(1_000_003) + np.where(missing(column), 0, value_keys(column))
    return np.asarray(keys)


class ReleasedRows:
    """Recognises released rows, and checks that their selection and order reveal nothing."""

    def __init__(self, hidden: Hidden) -> None:
        self._hidden = hidden
        secret = (*hidden.targets, hidden.weight, USAGE)
        shown = {n: hidden.cells[n] for n in hidden.cells.column_names if n not in secret}
        if hidden.test is not None:
            shown |= dict(zip(hidden.test.column_names, hidden.test.columns, strict=True))
        self._test = _RowIndex(pa.table(shown), hidden)
        self._train = _RowIndex(pa.table({}) if hidden.train is None else hidden.train, hidden)

    def account(self, table: Table) -> Account:
        cells, length = table.cells, len(table.cells)
        columns = dict(zip(cells.column_names, cells.columns, strict=True))
        labels = [name for name in map(table.find, self._hidden.targets) if name]
        others = [n for n in columns if not (self._test.table.find(n) or self._train.table.find(n))]
        others = [name for name in others if name not in labels]
        if extra := [
            n for n in others if not _is_constant(columns[n]) and not _is_saved_index(columns[n])
        ]:
            noun = counted(len(extra), "column")
            return Account(f"has {noun} that neither train nor test has", extra)
        constants = "\n".join(f"{name} {columns.pop(name)[0]}" for name in others)
        left = self._train.find(columns, length) < 0
        unlabelled = {name: column for name, column in columns.items() if name not in labels}
        tested = self._test.find(unlabelled, length)[left] if left.any() else np.flatnonzero(left)
        if unknown := int((tested < 0).sum()):
            return Account(f"has {counted(unknown, 'row')} that neither train nor test has")
        if filled := [n for n in labels if self._may_be_labels(columns[n].filter(left), tested)]:
            return Account(_MAY_BE_LABELS, filled)
        if self.selection_leaks(tested):
            return Account("has a choice of test rows that may tell their labels or their part")
        return Account(tested=tested, constants=constants)

    def _may_be_labels(self, values: pa.Array, rows: Array) -> bool:
        """Whether these could be labels: neither constant, nor a guess for every test row."""
        hidden, scored = self._hidden, self._hidden.scored[rows]
        if _is_constant(values):
            return False
        rows = rows[scored]
        if not len(rows) == len(np.unique(rows)) == hidden.scored.sum():
            return True
        features = [] if hidden.test is None else hidden.test.take(rows).columns
        answers = [answer.take(rows) for answer in self._answers]
        return not are_guesses(values.filter(scored), answers, features)

    def account_of_test_table(self, table: Table) -> Account:
        """Check a ready split's own test table, which defines the test rows.

        A column that train lacks is suspect, since no model could use it.
        """
        hidden, cells = self._hidden, table.cells
        varying = [name for name in cells.column_names if not _is_constant(cells[name])]
        if filled := [name for name in varying if name in map(table.find, hidden.targets)]:
            return Account(_MAY_BE_LABELS, filled)
        extra = [
            name
            for name in varying
            if not (self._train.table.find(name) or Table(hidden.cells).find(name))
            and not (_is_saved_index(cells[name]) or holds_file_names(cells[name]))
        ]
        if extra and hidden.train is not None:
            return Account(f"has {counted(len(extra), 'column')} that train lacks", extra)
        return Account()

    @cached_property
    def _labelled_train(self) -> _RowIndex:
        """The train rows with a label: a train table may end with unlabelled test rows."""
        cells = self._train.table.cells
        labels = [name for name in self._hidden.targets if name in cells.column_names]
        return _RowIndex(
            cells.filter(~missing(cells[labels[0]])) if labels else cells, self._hidden
        )

    def test_rows_in(self, table: Table) -> int:
        """How many test rows the table has that train lacks, matched on most of their features."""
        features = [] if self._hidden.test is None else self._hidden.test.column_names
        shared = {name: table.cells[own] for name in features if (own := table.find(name))}
        if 2 * len(shared) <= len(features):
            return 0
        rows = self._test.find(shared, len(table.cells))
        rows = rows[(rows >= 0) & (self._labelled_train.find(shared, len(table.cells)) < 0)]
        return len(np.unique(rows))

    @cached_property
    def _answers(self) -> list[Answer]:
        cells, found = self._hidden.cells, []
        for name in (*self._hidden.targets, USAGE):
            answer = Answer.from_column(name, cells[name])
            is_number = only_numbers(cells[name].filter(self._hidden.scored)) is not None
            numeric = answer.distinct_count > FEW_CLASSES and is_number
            found.append(Answer.from_column(name, cells[name], numeric=True) if numeric else answer)
        return found

    @cached_property
    def _public_orders(self) -> list[Array]:
        """Each row's position in the released test table, and among the ids as text and number."""
        hidden = self._hidden
        ids = hidden.cells[hidden.id_column]
        released = np.arange(len(ids)) if hidden.places is None else hidden.places
        return [released, text_ranks(ids).astype(np.int64), ranks(numbers(ids))]

    def order_leaks(self, rows: Array) -> bool:
        """Whether this order of test rows predicts an answer, and is not one that teams have."""
        rows = pd.unique(rows[self._hidden.scored[rows]])
        if any((np.diff(order[rows]) > 0).all() for order in self._public_orders):
            return False
        return any(order_predicts(answer.take(rows)) for answer in self._answers)

    def selection_leaks(self, rows: Array) -> bool:
        """Whether this selection of test rows differs from the rest in an answer.

        All rows, or just the first ones, are a harmless selection.
        """
        scored = self._hidden.scored
        chosen = np.isin(np.arange(len(scored)), rows)
        if not len(rows) or chosen[scored].all():
            return False
        if self._public_orders[0][rows].max() < chosen.sum():
            return False
        return any(_differ(answer, chosen[scored], scored) for answer in self._answers)


def _differ(answer: Answer, chosen: Array, scored: Array) -> bool:
    codes, count, share = answer.codes[scored], chosen.sum(), chosen.mean()
    if not count or np.ptp(codes[chosen]) == 0:
        return bool(count)
    if answer.values is not None:
        lead = ranks(answer.values[scored])[chosen].mean() / len(codes) - 0.5
        return bool(abs(lead) > SIGMAS * np.sqrt((1 - share) / (12 * count)))
    totals = np.bincount(codes)
    lead = np.abs(np.bincount(codes[chosen], minlength=len(totals)) - share * totals)
    error = np.sqrt(totals * share * (1 - share) * (1 - totals / len(codes)))
    return bool((lead > SIGMAS * error + 1).any())


def _is_constant(column: pa.Array) -> bool:
    return len(pc.unique(column)) <= 1


def _is_saved_index(column: pa.Array) -> bool:
    """Whether this is a saved index, which only numbers the rows."""
    values = numbers(column)
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())
