"""Matches the rows of a table to test rows: by id, by position, or by features."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scoring.leaks.gate.members import Fingerprint, Place
from scoring.metrics import Array
from scoring.tables import Table
from scoring.tables.cells import canonical, hashes, numbers, positions, unchunked
from scoring.tables.repeats import distinct_cells, pair_codes
from scoring.tables.table import folded

PROBED_ROWS = 500
# Rows are told apart by the features with the most distinct values, up to this many.
MOST_FEATURES = 40
# Once the features identify every row, this many more are compared, to exclude chance matches.
SPARE_FEATURES = 1
RENAMED_CANDIDATES = 4
FEWEST_SURE_FEATURES = 2
MOST_DECIMALS = 12
# Markers in place of a test row's index: the file holds train data, or the data of all test rows.
TRAIN, ALL_TEST = -1, -2


def value_keys(column: pa.Array) -> Array:
    """A hash of each cell's value, the same in every file. Numbers are hashed by value."""
    column = unchunked(column)
    values = numbers(column)
    keys = _number_keys(values)
    if (texts := ~(np.abs(values) < 2.0**53)).any():
        keys[texts] = hashes(column.filter(texts))
    return np.asarray(keys)


def _number_keys(values: Array) -> Array:
    return pd.util.hash_array(values + 0.0).view(np.int64)  # Without a negative zero.


def _decimals(values: Array) -> int:
    """The number of decimal places to which these numbers are rounded."""
    values = values[np.abs(values) < 2.0**53]
    exact = (places for places in range(MOST_DECIMALS) if (values.round(places) == values).all())
    return next(exact, MOST_DECIMALS)


@dataclass(frozen=True)
class Feature:
    name: str
    values: pd.Index  # of `value_keys`
    codes: Array  # into `values`: for the test rows, then for the train rows
    amounts: Array  # `values` as numbers, or NaN

    @cached_property
    def decimals(self) -> int:
        return _decimals(self.amounts)

    def rounded_like(self, column: pa.Array) -> "Feature":
        """The feature rounded to the decimals of this column, which may be a rounded copy."""
        if not self.decimals or (places := _decimals(numbers(column))) >= self.decimals:
            return self
        keys, amounts = self.values.to_numpy(copy=True), self.amounts.copy()
        small = np.abs(amounts) < 2.0**53
        amounts[small] = amounts[small].round(places)
        keys[small] = _number_keys(amounts[small])
        return Feature.from_rows(self.name, keys[self.codes], amounts[self.codes])

    @classmethod
    def from_rows(cls, name: str, keys: Array, amounts: Array) -> "Feature":
        codes, values = pd.factorize(keys)
        distinct = np.empty(len(values))
        distinct[codes] = amounts
        return cls(name, pd.Index(values), codes, distinct)


@dataclass(frozen=True)
class Hidden:
    """The test rows: their ids, targets and Usage, and everything that can identify them."""

    cells: pa.Table
    id_column: str
    targets: Sequence[str]
    scored: Array
    encoding: str | None = None
    """The encoding of the organizer's text files that are not Unicode."""
    lists: Sequence[str] = ()
    """The targets, if each of their cells is a list."""
    test: pa.Table | None = None
    """The released features, in the order of `cells`."""
    train: pa.Table | None = None
    """The train rows. A test row that looks like one of them reveals nothing."""
    source_ids: Mapping[str, pa.Array] = field(default_factory=dict)
    source_rows: tuple[Array, int] | None = None
    """The rows' positions in the source table, and that table's length."""
    key: Sequence[str] = ()
    """The columns that `id_column` joins, if the id has several."""
    weight: str | None = None
    places: Array | None = None
    """The rows' positions in the released test table, if they differ from those in `cells`."""
    examples: Mapping[Fingerprint, tuple[int, str]] = field(default_factory=dict)
    """For each example file's fingerprint: its row, and the name under which teams get it."""
    own_files: Mapping[Place, int] = field(default_factory=dict)
    """For a ready split: the row of each example, by its location in the attached files."""
    own_tables: Mapping[Place, int] = field(default_factory=dict)
    """For a ready split: TRAIN or ALL_TEST for its two tables, by their locations."""
    keeps_test: bool = False
    """Whether only programs may see the test rows."""

    @cached_property
    def columns(self) -> frozenset[str]:
        """The names of all columns of the split, folded."""
        tables = [table for table in (self.cells, self.test, self.train) if table is not None]
        names = [name for table in tables for name in table.column_names]
        return frozenset(map(folded, [*names, *self.source_ids]))

    @cached_property
    def classes(self) -> frozenset[str]:
        """Every label of train and test, in lower case."""
        tables = [table for table in (self.cells, self.train) if table is not None]
        labels = [t[name] for t in tables for name in self.targets if name in t.column_names]
        return frozenset(
            c[:100].casefold() for cells in labels for c in pc.unique(cells).to_pylist()
        )

    def pairs_by_place(self, lines: int) -> bool:
        """Whether this many lines could be one for each test row, or for each source row."""
        lengths = [len(self.cells), *(self.source_rows or ())[1:]]
        return any(abs(lines - length) <= 1 for length in lengths)

    @cached_property
    def ids(self) -> list[tuple[str, pa.Array]]:
        named = [(self.id_column, self.cells[self.id_column]), *self.source_ids.items()]
        return [(name, canonical(column)) for name, column in named]

    @cached_property
    def id_keys(self) -> list[pd.Index]:
        return [pd.Index(pd.unique(value_keys(ids))) for _, ids in self.ids]

    @cached_property
    def features(self) -> list[Feature]:
        if (test := self.test) is None:
            return []
        train = pa.table({}) if self.train is None else self.train
        names = sorted(test.column_names, key=lambda n: -len(pc.unique(test[n][:PROBED_ROWS])))
        found = []
        for name in names[:MOST_FEATURES]:
            known = train[name] if name in train.column_names else pa.repeat("", len(train))
            chunks = [unchunked(test[name]), unchunked(known)]
            both = pa.chunked_array(chunks).cast(pa.large_string())
            found.append(Feature.from_rows(name, value_keys(both), numbers(unchunked(both))))
        return found


@dataclass(frozen=True)
class Pairing:
    rows: Array
    """For each row of the table, its test row or -1."""
    by: Literal["named id", "other id", "place", "features", "whole row"]


def pairings(table: Table, hidden: Hidden) -> Iterator[Pairing]:
    """Each way in which a student could match the table's rows to test rows. Most are spurious."""
    cells = table.cells
    # Spread over the table, whose first rows may all be train rows.
    spread = np.linspace(0, len(cells) - 1, min(len(cells), PROBED_ROWS)).astype(np.int64)
    probes = {name: pd.unique(value_keys(cells[name].take(spread))) for name in cells.column_names}
    features = () if hidden.test is None else hidden.test.column_names
    others = {name: probe for name, probe in probes.items() if name not in features}
    for (id_name, ids), keys in zip(hidden.ids, hidden.id_keys, strict=True):
        if named := table.find(id_name):
            yield Pairing(_id_positions(cells[named], ids), "named id")
        for name in _columns_like(keys, others):
            if name != named:
                yield Pairing(_id_positions(cells[name], ids), "other id")
    if not table.find(hidden.id_column):
        yield from _by_place(len(cells), np.arange(len(hidden.cells)), len(hidden.cells))
    if hidden.source_rows:
        yield from _by_place(len(cells), *hidden.source_rows)
    yield from _by_features(table, probes, hidden)


def _by_place(length: int, places: Array, total: int) -> Iterator[Pairing]:
    # A first line may have been taken for a header, or a header for a row.
    if abs(length - total) <= 1:
        rows = np.full(total + 1, -1)
        rows[places + 1] = np.arange(len(places))
        yield Pairing(rows[total + 1 - length :], "place")


def _id_positions(column: pa.Array, values: pa.Array) -> Array:
    spellings, rows = distinct_cells(column)
    return np.asarray(positions(canonical(spellings).cast(values.type), values)[rows])


def _by_features(table: Table, probes: Mapping[str, Array], hidden: Hidden) -> Iterator[Pairing]:
    """Pairings by the features of the same name, and by a growing set of columns that fit."""
    if not hidden.features:
        return
    known = len(hidden.features[0].codes)
    named = fitting = np.zeros(known + len(table.cells), np.int64)
    unused, matched, settled, compared = dict(probes), 0, 0, 0

    @cache
    def keys_of(name: str) -> pd.Index:
        return pd.Index(value_keys(table.cells[name]))

    def codes(feature: Feature, name: str) -> Array:
        found = feature.values.get_indexer(keys_of(name))
        return np.asarray(np.concatenate([feature.codes, found]) + 1)

    def matches(keys: Array) -> int:
        return int(
            np.bincount(keys[:known], minlength=keys.max() + 1).astype(bool)[keys[known:]].sum()
        )

    for feature in hidden.features:
        if same := table.find(feature.name):
            feature = feature.rounded_like(table.cells[same])
        names = [same] if same else _columns_like(feature.values, unused)
        coded = {name: codes(feature, name) for name in names}
        if same:
            named, compared = pair_codes(named, coded[same]), compared + 1
        tried = {name: pair_codes(fitting, coded[name]) for name in names}
        counts = {name: matches(keys) for name, keys in tried.items()}
        best = max(counts, key=counts.__getitem__, default=None)
        # Skip a column that would undo the matches so far, as a rescaled one would.
        if best is not None and counts[best] > 0.8 * matched:
            fitting, matched = tried[best], counts[best]
            unused.pop(best, None)
            yield _unambiguous(fitting, known, len(hidden.cells))
            settled += len(pd.unique(fitting[:known])) == known
        if settled > SPARE_FEATURES:
            break
    if named.any():
        pairing = _unambiguous(named, known, len(hidden.cells))
        # If these features identify nearly every known row, a match is not by chance.
        sure = compared >= FEWEST_SURE_FEATURES and len(pd.unique(named[:known])) > 0.99 * known
        yield Pairing(pairing.rows, "whole row") if sure else pairing


def _columns_like(values: pd.Index, probes: Mapping[str, Array]) -> list[str]:
    """The columns that could hold these values under another name, the likeliest first."""
    if not probes:
        return []
    together = pd.Index(np.concatenate(list(probes.values())))
    ends = np.cumsum([len(probe) for probe in probes.values()])[:-1]
    found = np.split(values.get_indexer(together) >= 0, ends)
    fit = {name: hit.sum() * hit.mean() for name, hit in zip(probes, found, strict=True)}
    return sorted(filter(fit.get, fit), key=lambda name: -fit[name])[:RENAMED_CANDIDATES]


def _unambiguous(keys: Array, known: int, tested: int) -> Pairing:
    """Pair the rows whose key belongs to a test row, and to no train row."""
    owner = np.full(keys.max() + 1, -1)
    owner[keys[:tested]] = np.arange(tested)
    owner[np.bincount(keys[:known], minlength=len(owner)) > 1] = -1
    return Pairing(owner[keys[known:]], "features")


def mostly_repeats(hidden: Hidden) -> bool:
    """Whether most test rows match exactly one train row, allowing for rounding.

    That never happens by chance.
    """
    tested, keys = len(hidden.cells), np.zeros(1, np.int64)
    for feature in hidden.features:
        if hidden.train is not None and feature.name in hidden.train.column_names:
            keys = pair_codes(
                keys, feature.rounded_like(unchunked(hidden.train[feature.name])).codes
            )
    if len(keys) <= tested:
        return False
    twins = np.bincount(keys[tested:], minlength=keys.max() + 1)
    return bool((twins[keys[:tested]] == 1).mean() > 0.5)
