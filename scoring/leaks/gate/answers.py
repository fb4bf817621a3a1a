"""Searches a table for the labels of test rows, or for which of them are public."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scoring.leaks.formulas import quantities
from scoring.leaks.gate.pairing import Hidden, Pairing, pairings
from scoring.leaks.ranks import is_rank_correlated
from scoring.leaks.shapes import repeats_shapes
from scoring.metrics import Array
from scoring.tables import Table
from scoring.tables.amounts import with_plain_numbers
from scoring.tables.cells import canonical, missing, numbers, positions
from scoring.tables.messages import quoted
from scoring.tables.repeats import distinct_cells, pair_codes
from scoring.tasks.solution import USAGE, usages

SAMPLE_ROWS = 5000
# A refusal cannot be overruled, so these thresholds are strict enough that only real answers meet
# them.
ERRORS_LEFT = 0.05
FEWEST_NUMBERS = 20
FEWEST_UNNAMED_ROWS = 10
# A match counts only if its probability by chance is below 2 to the minus this.
BITS_BEYOND_LUCK = 24
# These kinds of `Pairing` identify test rows for certain, however few they are.
SURE = ("named id", "whole row")
HOLDS_LABELS = "holds the labels of test rows"
REMEDY = "Remove the file. If teams need the rest of it, attach a version without that."


@dataclass(frozen=True)
class _Secret:
    """A hidden column: a target, the weights, or Usage."""

    name: str
    description: str
    values: pa.Array
    codes: Array
    shares: Array  # Each value's share of the scored rows.
    amounts: Array | None  # The values as numbers, if they all are.

    @classmethod
    def from_column(cls, hidden: Hidden, name: str) -> "_Secret":
        values, codes = distinct_cells(canonical(hidden.cells[name]))
        shares = np.bincount(codes[hidden.scored], minlength=len(values)) / hidden.scored.sum()
        description = "shows which rows are public" if name == USAGE else HOLDS_LABELS
        description = "holds the weights of test rows" if name == hidden.weight else description
        amounts = numbers(values)
        are_numbers = np.isfinite(amounts[shares > 0]).all()
        return cls(name, description, values, codes, shares, amounts if are_numbers else None)

    def bits(self, codes: Array) -> float:
        """The information in these values: minus log2 of the chance of guessing them all."""
        return float(-np.log2(self.shares[codes]).sum())


@dataclass(frozen=True)
class _Sample:
    """Some rows of a table, and the test rows that they are paired with."""

    table_rows: Array
    test_rows: Array
    by: str


class AnswerSearch:
    def __init__(self, hidden: Hidden) -> None:
        self._hidden = hidden

    @cached_property
    def _secrets(self) -> list[_Secret]:
        hidden = self._hidden
        names = (*hidden.targets, *filter(None, [hidden.weight]), USAGE)
        return [_Secret.from_column(hidden, column) for column in names]

    def refusal(self, label: str, table: Table, rows: Array | None = None) -> str | None:
        """The reason to refuse this table, or None. `rows` are its test rows, if known."""
        leak = next(_leaks(table, self._hidden, self._secrets, rows), None)
        return leak and f"{label} {leak}. {REMEDY}"


def _leaks(
    table: Table, hidden: Hidden, secrets: list[_Secret], known: Array | None
) -> Iterator[str]:
    if not len(table.cells):
        return
    if (usage := table.find(USAGE)) and not usages(table.cells[usage]).null_count:
        yield f"{secrets[-1].description}, in {quoted(usage)}"
    # Skip short tables: a corpus may hold thousands, and each pairing reads the whole solution.
    if len(table.cells) < FEWEST_UNNAMED_ROWS and not any(map(table.find, hidden.targets)):
        return
    table = with_plain_numbers(table, [s.name for s in secrets if s.amounts is not None])
    ways = [*pairings(table, hidden), *([] if known is None else [Pairing(known, "features")])]
    if not (samples := _samples(ways, hidden, secrets)):
        return
    drawn = np.unique(np.concatenate([sample.table_rows for sample in samples]))
    places = [np.searchsorted(drawn, sample.table_rows) for sample in samples]
    named = {table.find(secret.name): secret for secret in secrets}
    for name in table.cells.column_names:
        column = _Column(name, table.cells[name].take(drawn), hidden, secrets)
        for sample, rows in zip(samples, places, strict=True):
            if secret := column.leaked_secret(rows, sample, named=named.get(name)):
                yield f"{secret.description}, in {quoted(name)}"
    for sample, secret in product(samples, secrets):
        truth = secret.codes[sample.test_rows]
        if (truth != truth[0]).any() or secret.bits(truth) < BITS_BEYOND_LUCK:
            continue
        # A list of, say, one region's rows may share a class too, but seldom holds most of that
        # class.
        of_class = min(secret.shares[truth[0]] * hidden.scored.sum(), SAMPLE_ROWS)
        if sample.by == "named id" or (secret.name != USAGE and len(truth) > of_class / 2):
            yield f"{secret.description}, by which rows it lists"


def _samples(ways: list[Pairing], hidden: Hidden, secrets: list[_Secret]) -> list[_Sample]:
    """Sample each pairing. Of several rows that match one test row, try the first and the last."""
    found = {}
    for pairing in ways:
        paired = np.flatnonzero((pairing.rows >= 0) & hidden.scored[pairing.rows])
        for rows in (paired, paired[::-1]) if len(paired) > 1 else ():
            once = rows[np.unique(pairing.rows[rows], return_index=True)[1]]
            own = np.random.default_rng(0).permutation(once)[:SAMPLE_ROWS]
            test_rows = pairing.rows[own]
            bits = max(secret.bits(secret.codes[test_rows]) for secret in secrets)
            if pairing.by in SURE or bits >= BITS_BEYOND_LUCK:
                key = own.tobytes(), test_rows.tobytes(), pairing.by
                found[key] = _Sample(own, test_rows, pairing.by)
    return list(found.values())


class _Column:
    """A column's cells in all sampled rows, read once and used for every pairing."""

    def __init__(self, name: str, cells: pa.Array, hidden: Hidden, secrets: list[_Secret]) -> None:
        self.name, self.hidden, self.secrets = name, hidden, secrets
        self.values, self.codes = distinct_cells(canonical(cells))
        self.as_secrets = [positions(self.values, secret.values)[self.codes] for secret in secrets]
        # NA may be a class.
        filled = ~missing(self.values)[self.codes] | (self.as_secrets[0] >= 0)
        self.filled = filled & np.asarray(pc.not_equal(cells, ""))

    @cached_property
    def amounts(self) -> Array:
        return np.asarray(quantities(self.values)[self.codes])

    def leaked_secret(
        self, rows: Array, sample: _Sample, *, named: _Secret | None
    ) -> _Secret | None:
        filled = self.filled[rows]
        rows, test_rows = rows[filled], sample.test_rows[filled]
        if len(rows) < 2:
            return None
        codes = pd.factorize(self.codes[rows])[0]
        for secret, claimed in zip(self.secrets, self.as_secrets, strict=True):
            truth = secret.codes[test_rows]
            if _copies(claimed[rows], truth, secret, sample.by if named is secret else None):
                return secret
            # Not for rows paired by position: any two sorted tables are correlated.
            scaled = len(secret.values) >= FEWEST_NUMBERS and sample.by != "place"
            if (
                _recodes(codes, truth, secret)
                or (scaled and _is_rank_correlated(self.amounts[rows], truth, secret))
                or (secret.name in self.hidden.lists and self._repeats(rows, truth, secret))
            ):
                return None if self._is_released(rows, test_rows) else secret
        return None

    def _repeats(self, rows: Array, truth: Array, secret: _Secret) -> bool:
        return repeats_shapes(self.values.take(self.codes[rows]), secret.values.take(truth))

    def _is_released(self, rows: Array, test_rows: Array) -> bool:
        """Whether this is the id, or a feature of train and test. The split's check has those."""
        hidden, name = self.hidden, self.name
        released = hidden.cells if name == hidden.id_column else hidden.test
        in_train = hidden.train is None or name in (*hidden.train.column_names, hidden.id_column)
        if released is None or name not in released.column_names or not in_train:
            return False
        known = positions(canonical(released[name].take(test_rows)), self.values)
        return bool((known == self.codes[rows]).all())


def _copies(claimed: Array, truth: Array, secret: _Secret, named_and_paired_by: str | None) -> bool:
    choices = [np.ones(len(claimed), bool)]
    if named_and_paired_by in (*SURE, "features"):
        # Some rows may hold a placeholder: something that is no label, or one constant label.
        choices += [
            claimed >= 0,
            (claimed >= 0) & (claimed != np.bincount(claimed + 1).argmax() - 1),
        ]
    for rows in choices:
        right = truth[rows & (claimed == truth)]
        by_chance = (1 - np.where(claimed >= 0, secret.shares[claimed], 0))[rows].sum()
        if rows.sum() - len(right) > ERRORS_LEFT * by_chance:
            continue
        plain = named_and_paired_by in SURE and rows.all() and len(np.unique(right)) > 1
        if plain or secret.bits(right) >= BITS_BEYOND_LUCK:
            return True
    return False


def _recodes(codes: Array, truth: Array, secret: _Secret) -> bool:
    """Whether the column is the secret with its values renamed, or marks one class."""
    kinds = codes.max() + 1
    if 1 < kinds <= min(len(secret.values), len(codes) / 3) and _renames(codes, truth):
        return True
    if kinds != 2:
        return False
    likeliest = np.bincount(truth[codes == np.bincount(codes).argmin()]).argmax()
    return _renames(codes, (truth == likeliest).astype(np.int64))


def _renames(codes: Array, truth: Array) -> bool:
    pairs = pair_codes(codes, truth)
    most = np.zeros(codes.max() + 1, np.int64)
    np.maximum.at(most, codes, np.bincount(pairs)[pairs])
    counts = np.bincount(truth)
    # The first row of each value only defines what the value stands for, so it is no evidence.
    by_constant = len(truth) - counts.max() - codes.max()
    if len(truth) - most.sum() > ERRORS_LEFT * by_constant:
        return False
    surprise = -np.log2(counts[truth] / len(truth))
    first = np.unique(codes, return_index=True)[1]
    return bool(surprise.sum() - surprise[first].sum() >= BITS_BEYOND_LUCK)


def _is_rank_correlated(claimed: Array, truth: Array, secret: _Secret) -> bool:
    if secret.amounts is None or len(np.unique(truth[np.isfinite(claimed)])) < FEWEST_NUMBERS:
        return False
    return is_rank_correlated(claimed, secret.amounts[truth])
