"""TREC's qrels and runs: lines of fields with spaces or tabs between them, and no header."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring.formats.texts import Texts, lines_of
from scoring.tables import repeats
from scoring.tables.cells import flags, numbers
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import counted, quoted
from scoring.tables.repeats import distinct_cells


@dataclass(frozen=True)
class Records:
    cells: pa.Table
    lines: NDArray[np.int64]
    on_line: Callable[[int], str]

    def place(self, row: int) -> str:
        """A row's line as the subject of a sentence."""
        return self.on_line(int(self.lines[row]))

    def numbers(self, name: str) -> NDArray[np.float64]:
        values = numbers(self.cells[name])
        for row in np.flatnonzero(np.isnan(values))[:1].tolist():
            raise InvalidFile(
                f"{self.place(row)} has the {name} {quoted(self.cells[name][row].as_py())}. "
                "Write a finite number, with a point as its decimal mark."
            )
        return values


def opening_fields(texts: Texts, number: int) -> list[list[str]]:
    """The fields of a file's first lines, without comments."""
    lines = texts.opening_lines(number)[:200]
    return [fields for line in lines if (fields := line.split()) and fields[0][0] != "#"]


def records(texts: Texts, number: int, names: tuple[str, ...], *, first: bool = False) -> Records:
    """A file's lines, or its `first` ones, as columns with these names."""
    lines = lines_of(texts.utf8(number, first=first))
    filled = flags(pc.not_equal(lines, "")) & ~flags(pc.starts_with(lines, "#"))
    lines, places = lines.filter(filled), np.flatnonzero(filled) + 1
    fields = pc.ascii_split_whitespace(lines, max_splits=len(names))
    widths = pc.list_value_length(fields).to_numpy()
    for row in np.flatnonzero(widths != len(names))[:1].tolist():
        line = lines[row].as_py()
        raise InvalidFile(
            f"{texts.on_line(number, places[row])} has {counted(len(line.split()), 'field')}: "
            f"{quoted(line)}. Each line needs {len(names)}: {', '.join(names)}."
        )
    columns = [pc.list_element(fields, place).cast(pa.string()) for place in range(len(names))]
    return Records(pa.table(columns, names=names), places, lambda line: texts.on_line(number, line))


def pair_codes(queries: pa.ChunkedArray, documents: pa.ChunkedArray) -> NDArray[np.int64]:
    """A number for each pair of a query and a document, which is equal for equal pairs."""
    return repeats.pair_codes(distinct_cells(queries)[1], distinct_cells(documents)[1])
