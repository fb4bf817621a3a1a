"""Sorts the cells of a time column, and refuses dates that could be read in two ways."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Array
from scoring.tables import Table
from scoring.tables.cells import missing, numbers
from scoring.tables.errors import InvalidFile
from scoring.tables.repeats import distinct_cells

_CLOCK = r"(?:(?:T|,? +)(.*))?$"
_YEAR_FIRST = r"^(\d{4})[./-](\d\d?)[./-](\d\d?)" + _CLOCK
_YEAR_ELSEWHERE = r"^(\d\d?)[./-] ?(\d\d?)[./-] ?(\d{4}|\d\d)" + _CLOCK
_MONTH_AND_YEAR = r"^(0?[1-9]|1[0-2])[./-]((?:19|20)\d\d)$"
# A month's name or a quarter with a four-digit year, or the 5-Jan-24 of spreadsheets.
_SPELLED_OUT = r"(?i)[a-z].*\b\d{4}\b|^\d{4}\b.*[a-z]|^\d{4}q\d$|^\d\d?[ -][a-z]{3,}[ -]\d\d\b"
# Which of a date's three numbers are its year, month and day.
_READINGS = {"day first": (2, 1, 0), "month first": (2, 0, 1), "year first": (0, 1, 2)}
ADVICE = "Write the dates as year-month-day, such as 2024-02-01."


def time_order(table: Table, name: str, among: Array) -> Array:
    """Number the times of the rows in `among` from 0, earliest first. Equal times share one."""
    column = table.cells[name]
    spellings, rows = distinct_cells(column.filter(among))

    def where(faulty: Array, *, cells: bool = True) -> str:
        lines = np.zeros(len(column), bool)
        lines[among] = faulty[rows]
        return table.cells_on_lines(lines, name) if cells else table.on_lines(lines)

    if (empty := missing(spellings)).any():
        lines = where(empty, cells=False)
        raise InvalidFile(f"“{name}” has no time on {lines}. Fill it in, or remove those rows.")
    readings = _readings(spellings)
    whole = {how: times for how, times in readings.items() if not pd.isna(times).any()}
    if not whole:
        unread = min((pd.isna(times) for times in readings.values()), key=np.sum)
        raise InvalidFile(
            f"“{name}” must hold numbers, or dates written in one way, but it has "
            f"{where(unread)}. {ADVICE}"
        )
    (how, times), *others = whole.items()
    for other_way, other in others:
        if (differ := times != other).any():
            raise InvalidFile(
                f"The dates in “{name}” are ambiguous: nothing shows whether they put the {how} "
                f"or the {other_way}, as in {where(differ)}. {ADVICE}"
            )
    return np.asarray(np.unique(times, return_inverse=True)[1][rows])


def _readings(spellings: pa.Array) -> dict[str, Array]:
    """The times under each way to read the column; NaN or NaT where a cell does not fit it."""
    if pc.all(pc.match_substring_regex(spellings, _MONTH_AND_YEAR)).as_py():
        spellings = pc.replace_substring_regex(spellings, _MONTH_AND_YEAR, r"\2-\1-1")
    values = numbers(spellings)
    if np.isfinite(values).all():
        return {"number": values}
    cells = pd.Series(spellings.to_pandas())
    times = _parse(cells.where(cells.str.match(r"\d{4}")), "ISO8601")
    times = times.fillna(_from_parts(cells[times.isna()].str.extract(_YEAR_FIRST), (0, 1, 2)))
    rest = cells[times.isna()]
    parts = rest.str.extract(_YEAR_ELSEWHERE).dropna(subset=[0])
    rest = rest.drop(parts.index)
    times = times.fillna(_parse(rest[rest.str.contains(_SPELLED_OUT)], "mixed"))
    readings = {
        how: times.fillna(_from_parts(parts, order)).to_numpy() for how, order in _READINGS.items()
    }
    return {**readings, "number": values}


def _from_parts(parts: pd.DataFrame, order: tuple[int, int, int]) -> "pd.Series[pd.Timestamp]":
    year, month, day = (parts[place] for place in order)
    dates = year + "-" + month + "-" + day
    days = _parse(dates, "%Y-%m-%d").fillna(_parse(dates, "%y-%m-%d"))
    clocks = _parse("2000-01-01 " + parts[3].fillna(""), "mixed")
    return days + (clocks - pd.Timestamp("2000-01-01"))


def _parse(cells: "pd.Series[str]", form: str) -> "pd.Series[pd.Timestamp]":
    with warnings.catch_warnings(action="ignore"):  # An unknown zone is reported as a bad cell.
        times = pd.to_datetime(cells, format=form, utc=True, errors="coerce")
    return times.dt.tz_localize(None).dt.as_unit("us")
