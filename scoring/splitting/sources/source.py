"""What every form of data set yields, so that the split knows nothing of formats."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pyarrow as pa

from scoring.formats.files import Files
from scoring.leaks.findings import Finding
from scoring.metrics import Accepts, Array
from scoring.splitting.plan import Plan
from scoring.tables import Table

FILE = "file"
Item = TypeVar("Item")

Written = Iterable[tuple[str, bytes]]
"""Files to release, by name. One in a folder goes into its part's zip, and any other by itself."""


@dataclass(frozen=True)
class Reading:
    """What is asked of a form."""

    plan: Plan | None = None
    """None until the organizer has made one."""
    first: int | None = None
    """For a first look, how many rows are enough. A form may read more."""

    def sample(self, items: Sequence[Item]) -> Sequence[Item]:
        """The items to read: all, or for a first look an even spread of them."""
        return items[:: len(items) // self.first + 1] if self.first else items


@dataclass(frozen=True)
class Examples:
    """The files that a source's rows stand for."""

    column: str
    """The table's column of their paths."""
    numbers: Array
    """Each row's file. It is negative only for a row without a target."""
    annotations: Collection[int] = ()
    """The other files that were read. The rest is reported as left out."""
    folder: str = ""
    """Where the examples go inside train/ and test/, such as “images/”."""


def _nothing(*cells: object) -> Written:
    return ()


@dataclass(frozen=True)
class Source:
    form: str
    """The name of the form, such as “COCO JSON”."""
    summary: str
    """What was recognised, to follow “NAME has”: 60 pictures with their boxes as COCO JSON."""
    table: Table
    """A row for each example. The same upload always gives the same rows in the same order."""
    made: tuple[str, ...] = ()
    """The columns that the form has made of the annotations. They are the targets.

    The plan's target only names them: one gets that name, and several get it as a prefix.
    """
    target: str | None = None
    """The column to suggest as the target, or the name to suggest for several made ones."""
    metric: str | None = None
    """The metric to suggest. Without one, it is guessed from the cells."""
    accepts: tuple[Accepts, ...] = ()
    """The kinds of metric that can score it; () for any."""
    settled: Mapping[str, Any] = field(default_factory=dict)
    """Options of the plan and parameters of the metric that the form decides."""
    group: str | None = None
    """A column whose equal rows stay in one part, unless the plan has a method of its own."""
    parts: Sequence[str] | None = None
    """Each row's part in the source's own split, such as “train”; None if it has none."""
    examples: Examples | None = None
    legend: tuple[str, ...] = ()
    """Where it has numbered the classes itself: what each number stands for."""
    findings: tuple[Finding, ...] = ()
    train_files: Callable[[pa.Table, Array], Written] = _nothing
    """Writes train in this form, given the cells of train.csv and their rows in `table`."""
    test_files: Callable[[pa.Table], Written] = _nothing
    """Writes the test examples from the cells of test.csv alone, so that they can tell no more."""


Form = Callable[[Files, Reading], Source | None]
"""Gives None for files in another form, and raises InvalidFile for faulty ones in its own."""
