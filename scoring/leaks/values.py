"""Detects a single column whose values, or whose empty cells, give the answer away."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scoring.leaks.ranks import is_rank_correlated, numbers_within, stable_order, text_ranks
from scoring.leaks.sample import ERRORS_LEFT, FEWEST_ROWS, Answer, neighbour_errors
from scoring.leaks.words import states_answer
from scoring.metrics import Array
from scoring.tables.cells import flags, missing, numbers
from scoring.tables.repeats import pair_codes, value_codes

# On fewer rows an honest feature, such as the width of an iris petal, may separate the classes.
FEWEST_VOTERS = 100
# A sparse column can match the answer by luck. With this threshold, one in 160,000 does.
LEAST_SURPRISE = 12
# What people type into a cell that they cannot fill.
PLACEHOLDERS = pa.array(
    ["?", "-", "--", ".", "none", "unknown", "missing", "pending", "tbd", "-1", "-99", "-999"]
)
_PLACEHOLDER_NUMBERS = [value for value in numbers(PLACEHOLDERS) if np.isfinite(value)]


def gaps(column: pa.Array) -> Array:
    return missing(column) | _placeholders(column)


def _placeholders(column: pa.Array) -> Array:
    return flags(pc.is_in(pc.ascii_lower(column), value_set=PLACEHOLDERS))


def gives_away(column: pa.Array, answer: Answer, *, words: bool = True) -> str | None:
    """A description of how the column, or its filled cells, give the answer away; or None."""
    if _is_copy(column, answer):
        return f"is a copy of “{answer.name}”"
    if len(column) < FEWEST_ROWS:
        return None
    values = numbers(column)
    if how := _leak_in_cells(column, values, answer):
        return how
    doubtful = np.isnan(values) | np.isin(values, _PLACEHOLDER_NUMBERS)
    if not doubtful.any():
        return None  # It has neither gaps nor words.
    absent, blank = np.zeros((2, len(column)), np.bool_)
    doubtful_cells = column.filter(pa.array(doubtful))
    absent[doubtful] = missing(doubtful_cells)
    blank[doubtful] = absent[doubtful] | _placeholders(doubtful_cells)
    filled = np.flatnonzero(~blank)
    if 0 < len(filled) < len(column):
        column = column.take(pa.array(filled))
        if how := _leak_in_filled_cells(column, values[filled], answer, filled):
            return f"{how}, wherever it is filled"
        if any(_blanks_mark_class(empty, answer) for empty in (absent, blank) if empty.any()):
            return f"gives “{answer.name}” away by where it is empty"
    has_text = np.isnan(values[filled]).any()
    if words and has_text and states_answer(column, answer.take(filled)):
        return f"states “{answer.name}” within its text"
    return None


def _is_copy(column: pa.Array, answer: Answer) -> bool:
    if column[:5].to_pylist() != answer.cells[:5].to_pylist():
        return False
    return bool(pc.all(pc.equal(column, answer.cells)).as_py())


def _leak_in_filled_cells(
    cells: pa.Array, values: Array, answer: Answer, filled: Array
) -> str | None:
    shares = np.bincount(answer.codes)[answer.codes[filled]] / len(answer.codes)
    same, answer = values == answer.as_numbers[filled], answer.take(filled)
    if len(filled) < 5 or not np.ptp(answer.codes) or -np.log(shares).sum() < LEAST_SURPRISE:
        return None
    if (same | np.isnan(values)).all() and (same | flags(pc.equal(cells, answer.cells))).all():
        return f"is a copy of “{answer.name}”"
    return _leak_in_cells(cells, values, answer) if len(filled) >= FEWEST_ROWS else None


def _leak_in_cells(column: pa.Array, values: Array, answer: Answer) -> str | None:
    all_numbers = np.isfinite(values).all()
    # Numbering all the values is slow, and can only find more of them than the first rows have.
    if len(np.unique(values[:FEWEST_VOTERS])) <= answer.distinct_count and _renames(
        pd.factorize(values)[0] if all_numbers else value_codes(column), answer
    ):
        return f"is “{answer.name}” under other names"
    is_number = all_numbers or np.isfinite(values[~missing(column)]).all()
    if answer.values is not None and is_rank_correlated(
        values if is_number else numbers_within(column), answer.values
    ):
        return f"rises or falls in step with “{answer.name}”"
    if len(column) < FEWEST_VOTERS:
        return None
    order = stable_order(values if is_number else text_ranks(column))
    errors = neighbour_errors(answer.codes[order])
    if errors > ERRORS_LEFT * len(order):
        return None  # Too many even if guessing were always wrong.
    by_chance = answer.neighbour_errors
    # Among few rows a good feature can be lucky, so there only a column without errors counts.
    allowed = max(0, ERRORS_LEFT * by_chance - 1.5)
    if by_chance >= 5 and errors <= allowed:
        return f"predicts “{answer.name}” almost without error, all by itself"
    return None


def _renames(codes: Array, answer: Answer) -> bool:
    """Whether these codes, which count from 0, repeat and match the answers one to one."""
    counts = np.bincount(codes)
    repeating = len(counts) - 1 < len(codes) / 2 and len(codes) - counts.max() >= 5
    if not repeating or len(counts) != answer.distinct_count:
        return False
    return bool(pair_codes(codes, answer.codes).max() < answer.distinct_count)


def _blanks_mark_class(blank: Array, answer: Answer) -> bool:
    """Whether the empty cells, or the filled ones, mark most of one class and nothing else."""
    codes = answer.codes
    if answer.values is not None:  # Such as a claim's amount, which is 0 or not.
        codes = (codes == np.bincount(codes).argmax()).astype(np.int64)
    totals = np.bincount(codes)
    in_blanks = np.bincount(codes[blank], minlength=len(totals))
    for counts in (in_blanks, totals - in_blanks):
        top, rows = counts.argmax(), counts.sum()
        share = totals[top] / len(codes)
        others, others_by_chance = rows - counts[top], rows * (1 - share)
        marks_most = share <= 0.6 and counts[top] >= totals[top] / 2
        if marks_most and others_by_chance >= 8 and others <= ERRORS_LEFT / 2 * others_by_chance:
            return True
    return False
