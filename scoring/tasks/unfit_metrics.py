"""Finds the metrics that cannot score a column, so that the setup form need not offer them."""

from functools import cache
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from scoring import metrics
from scoring.metrics.class_names import all_numbers
from scoring.tables.cells import missing
from scoring.tasks.class_codes import canonical_classes
from scoring.tasks.kinds import kind_of

_ENOUGH_CLASSES = 20


def unfit_by_column(cells: pa.Table) -> dict[str, list[str]]:
    """For each column, the names of the metrics that cannot score it, judged by these rows."""
    distinct = map(pc.unique, cells.columns)
    firsts = [spellings.filter(~missing(spellings))[:_ENOUGH_CLASSES] for spellings in distinct]
    # For all columns at once: each call has a fixed cost, and a table may have 10,000 columns.
    meanings = iter(canonical_classes(pa.chunked_array(firsts, pa.string())).to_pylist())
    unfit, found = cache(unfit_for), {}
    for name, spellings in zip(cells.column_names, firsts, strict=True):
        classes = set(islice(meanings, len(spellings)))
        found[name] = unfit(len(classes), numbered=all_numbers(classes))
    return found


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
