"""Finds a target that can be computed from two columns."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.leaks.ranks import correlation, ranks
from scoring.leaks.sample import ERRORS_LEFT, FEWEST_ROWS
from scoring.metrics import Array
from scoring.tables.cells import matches, numbers

MOST_PAIRS = 250_000
# Every pair is tried on these few rows. Each formula's best pairs are then tried on the sample.
PROBE_ROWS = 32
CANDIDATES = 20

Operation = Callable[[Array, Array], Array]
FORMULAS: dict[str, Operation] = {
    "{a} plus {b}": lambda a, b: a + b,
    "the mean of {a} and {b}": lambda a, b: (a + b) / 2,
    "{a} minus {b}": lambda a, b: a - b,
    "{b} minus {a}": lambda a, b: b - a,
    "{a} times {b}": lambda a, b: a * b,
    "{a} divided by {b}": lambda a, b: a / b,
    "{b} divided by {a}": lambda a, b: b / a,
    "{a} as a percentage of {b}": lambda a, b: 100 * a / b,
    "{b} as a percentage of {a}": lambda a, b: 100 * b / a,
}


@dataclass(frozen=True)
class Formula:
    columns: tuple[str, ...]  # The column derived from the target, or both if that is unclear.
    text: str


def quantities(column: pa.Array) -> Array:
    """Numbers, sums of money, and ISO dates in days; NaN for any other cell."""
    values = numbers(column)
    if not np.isnan(values).all() or not matches(column, r"\d").any():
        return values
    values = numbers(pc.replace_substring_regex(column, r"[\p{Sc},% ]", ""))
    if np.isnan(values).all():
        days = pc.utf8_slice_codeunits(column, 0, 10)
        dates = pc.strptime(days, format="%Y-%m-%d", unit="s", error_is_null=True)
        values = np.asarray(dates.cast(pa.int64()), np.float64) / 86_400
    return values


def may_be_computed(truth: Array) -> bool:
    """Whether a target is a quantity, for which a formula is worth seeking."""
    return bool(np.isfinite(truth).all()) and len(np.unique(truth)) > 2


def formulas_for(
    truth: Array, columns: Mapping[str, Array], *, most_pairs: int = MOST_PAIRS
) -> list[Formula]:
    """The formulas that give `truth`. None of them works once their `columns` are left out.

    With more than `most_pairs` pairs, only those are tried in which one column is among the best
    correlated with `truth`.
    """
    if len(columns) < 2 or not may_be_computed(truth):
        return []
    found: list[Formula] = []
    with np.errstate(all="ignore"):
        ranked, widest = ranks(truth), _tolerance(truth) + _spread(truth) / 10
        names = sorted(columns, key=lambda name: -_correlation_size(columns[name], ranked))
        # Probe rows with different answers, in case the target is mostly 0.
        firsts = np.sort(np.unique(truth, return_index=True)[1])
        probes = np.concatenate([firsts, np.setdiff1d(np.arange(len(truth)), firsts)])[:PROBE_ROWS]
        probed = np.stack([columns[name][probes] for name in names], axis=1)
        leading = max(1, most_pairs // len(names))
        for text, formula in FORMULAS.items():
            for first, second in _candidates(formula, probed, truth[probes], widest, leading):
                a, b = names[first], names[second]
                if any({a, b} & set(earlier.columns) for earlier in found):
                    continue
                if _reproduces(formula, columns[a], columns[b], truth):
                    made = _made_from_truth(formula, columns[a], columns[b], truth)
                    blamed = (a, b) if made is None else ((a, b)[made],)
                    found.append(Formula(blamed, text.format(a=f"“{a}”", b=f"“{b}”")))
    return found


def _correlation_size(values: Array, ranked: Array) -> float:
    known = np.isfinite(values)
    return abs(float(np.nan_to_num(correlation(values[known], ranked[known]))))


def _spread(truth: Array) -> float:
    deviations = np.abs(truth - np.median(truth))
    return float(np.median(deviations[deviations > 0]))


def _last_digit(values: Array) -> float:
    """The value of the last digit, such as 0.01; or 0 if the values were not rounded."""
    values = values[np.isfinite(values)]
    return next((10.0**-digits for digits in range(9) if (values.round(digits) == values).all()), 0)


def _tolerance(truth: Array) -> float:
    """The error that rounding may cause: up to one in the last digit, plus 1% of the spread."""
    spread, unit = _spread(truth), _last_digit(truth)
    return float(np.clip(spread / 10, unit / 2, unit) + spread / 100)


def _candidates(
    formula: Operation,
    probed: Array,
    truth: Array,
    tolerance: float,
    leading: int,
) -> Iterator[tuple[int, int]]:
    """The pairs of columns that fit the probed rows best. An empty cell does not count."""
    fit = np.zeros((len(probed[0, :leading]), probed.shape[1]), np.int8)
    for row, wanted in zip(probed, truth, strict=True):
        off = np.abs(formula(row[:leading, None], row[None, :]) - wanted)
        fit += off <= tolerance
        fit -= off > tolerance
    first, second = np.nonzero(np.triu(fit, 1) > 0)
    best = np.argsort(-fit[first, second], kind="stable")[:CANDIDATES]
    return zip(first[best].tolist(), second[best].tolist(), strict=True)


def _rounding(formula: Operation, a: Array, b: Array) -> tuple[Array, Array]:
    """How much a change of one in the last digit of `a`, and of `b`, moves each row's result."""
    result = formula(a, b)
    moved = formula(a + _last_digit(a), b), formula(a, b + _last_digit(b))
    return np.abs(moved[0] - result), np.abs(moved[1] - result)


def _made_from_truth(formula: Operation, a: Array, b: Array, truth: Array) -> int | None:
    """Which column was derived from the target: 0 for `a`, 1 for `b`, None if unclear.

    It is the one whose rounding alone explains the formula's errors. Leaving out the other column
    would not be enough, since further columns may stand in for it.
    """
    unrounded = [not _last_digit(values) for values in (a, b, truth)]
    if sum(unrounded) == 1:
        return None if unrounded[2] else unrounded.index(True)
    errors = np.abs(formula(a, b) - truth)

    def accounts_for_errors(step: Array | float) -> bool:
        shares = (errors / step)[np.isfinite(errors / step)]
        middle, top = np.quantile(shares, [0.5, 0.99]) if len(shares) else (0, 0)
        # Rounding errors are uniform up to half a step, and truncation errors up to a whole one.
        return any(middle >= 0.35 * most and top <= 1.02 * most for most in (0.5, 1))

    causes = [accounts_for_errors(step) for step in _rounding(formula, a, b)]
    causes.append(accounts_for_errors(_last_digit(truth)))
    return causes.index(True) if sum(causes) == 1 and not causes[2] else None


def _reproduces(formula: Operation, a: Array, b: Array, truth: Array) -> bool:
    result = formula(a, b)
    known = np.isfinite(result)
    rounding = np.fmin(np.fmax(*_rounding(formula, a, b)), _spread(truth) / 10)
    tolerance = np.maximum(_tolerance(truth), rounding[known])
    result, truth = result[known], truth[known]
    by_chance = (np.abs(result - np.roll(truth, 1)) > tolerance).sum()
    wrong = (np.abs(result - truth) > tolerance).sum()
    return bool(by_chance >= FEWEST_ROWS / 2 and wrong <= ERRORS_LEFT * by_chance)
