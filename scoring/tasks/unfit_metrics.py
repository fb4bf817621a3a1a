"""Finds the metrics that cannot score a column, so that the setup form need not offer them."""

from functools import cache
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from scoring import metrics
from scoring.metrics.class_names import all_numbers
from scoring.tables.cells import EMPTY_OR_MISSING
from scoring.tasks.class_codes import canonical_classes
from scoring.tasks.kinds import kind_of

_ENOUGH_CLASSES = 20


def unfit_by_column(cells: pa.Table) -> dict[str, list[str]]:
    """For each column, the names of the metrics that cannot score it, judged by these rows."""
    firsts = [_first_spellings(column) for column in cells.columns]
    # For all columns at once: each call has a fixed cost, and a table may have 10,000 columns.
    spellings = list(set(chain.from_iterable(firsts)))
    meanings = canonical_classes(pa.array(spellings, pa.string())).to_pylist()
    meaning_of = dict(zip(spellings, meanings, strict=True))
    unfit, found = cache(unfit_for), {}
    for name, own in zip(cells.column_names, firsts, strict=True):
        classes = {meaning_of[spelling] for spelling in own}
        found[name] = unfit(len(classes), numbered=all_numbers(classes))
    return found


def _first_spellings(column: pa.Array) -> list[str]:
    distinct = pc.unique(column)[: _ENOUGH_CLASSES + len(EMPTY_OR_MISSING)].to_pylist()
    return [cell for cell in distinct if cell not in EMPTY_OR_MISSING][:_ENOUGH_CLASSES]


def unfit_for(classes: int, *, numbered: bool) -> list[str]:
    """The metrics that cannot score this many classes: they need two, or numbered ones."""
    return [
        metric.name
        for metric in (metrics.available() if classes > 2 else ())
        if kind_of(metric.name).has_classes
        and (
            ("positive" in metric.params and not metric.per_class)
            or (metric.ordinal and not numbered)
        )
    ]
