"""The base for masks and boxes. Each cell's numbers are packed into comparable bytes."""

from abc import abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Array
from scoring.tables.cells import KEEP_EMPTY, flags, matches, unchunked
from scoring.tasks.kind import Kind, batches
from scoring.tasks.reader import Reader

_BYTES_PER_WORD = 32
_ROWS_JUDGED, _FEWEST_RUNS = 50, 20

# What is wrong with some cells, and how to fix it.
Fault = tuple[str, str]


@dataclass(frozen=True)
class Words:
    """The space-separated words of some cells, in one flat array."""

    texts: pa.Array
    counts: Array  # The number of words in each cell.

    @classmethod
    def split(cls, cells: pa.Array) -> "Words":
        lists = pc.ascii_split_whitespace(pc.if_else(pc.equal(cells, ""), None, cells))
        counts = pc.list_value_length(lists).fill_null(0).to_numpy().astype(np.int64)
        return cls(lists.flatten(), counts)

    def only(self, kept: Array) -> "Words":
        """The words of the `kept` cells. The other cells become empty."""
        if kept.all():
            return self
        return Words(self.texts.filter(kept.repeat(self.counts)), self.counts * kept)


class Shapes(Kind):
    as_written = True
    # NA could mean “nothing there” or “not labelled”, so it is refused unless the organizer
    # declares it missing.
    missing = (KEEP_EMPTY,)
    # The ways to write that an image has no shape, besides the empty cell.
    empty_spellings: ClassVar[tuple[str, ...]] = ("-",)
    too_many: ClassVar[Fault]

    def read_labels(self, reader: Reader, place: int, column: Any) -> Array:
        return self._read(reader, self.columns[place], column, labels=True)

    def read_column(self, reader: Reader, place: int, column: Any) -> Array:
        return self._read(reader, self.columns[place], column, labels=False)

    @abstractmethod
    def most_words(self, *, labels: bool) -> int:
        """The most words that one cell may hold."""

    @abstractmethod
    def pack(self, words: Words, *, labels: bool) -> tuple[list[bytes], dict[Fault, Array]]:
        """Each cell's bytes, and the cells with each fault. A cell's first fault is reported."""

    def _read(self, reader: Reader, name: str, column: Any, *, labels: bool) -> Array:
        most, cells = self.most_words(labels=labels), pc.ascii_trim_whitespace(unchunked(column))
        long = pc.binary_length(cells).to_numpy() > most * _BYTES_PER_WORD
        blank = long | flags(pc.is_in(cells, pa.array(self.empty_spellings)))
        cells = pc.if_else(blank, "", cells) if blank.any() else cells
        packed, faults = np.empty(len(cells), object), {self.too_many: long}
        for rows in batches(pc.binary_length(cells).to_numpy()):
            words = Words.split(cells[rows])
            long[rows] |= words.counts > most
            packed[rows], found = self.pack(words.only(~long[rows]), labels=labels)
            for fault, places in found.items():
                if fault not in faults:
                    faults[fault] = np.zeros(len(cells), bool)
                faults[fault][rows][places] = True
        reported = np.zeros(len(cells), bool)
        for fault, bad in faults.items():
            reader.report(name, column, bad & ~reported, *fault)
            reported |= bad
        return packed


def first_filled(column: Any) -> Any:
    """The first few cells that are not empty, nor one of the ways to write an empty shape."""
    head = column[: 20 * _ROWS_JUDGED]
    return head.filter(~matches(head, r"^(|-|-1|1 0)$"))[:_ROWS_JUDGED]


def holds_runs(column: Any) -> bool:
    """Whether the cells are pairs of start and length, and too many to be so by chance."""
    cells = first_filled(column)
    if not matches(cells, r"^[1-9]\d{0,11} [1-9]\d{0,11}( [1-9]\d{0,11} [1-9]\d{0,11})*$").all():
        return False
    rows = [np.array(cell.split(), np.int64) for cell in cells.to_pylist()]
    apart = [np.diff(row[::2]) >= row[1:-1:2] for row in rows]
    return sum(map(len, apart)) >= _FEWEST_RUNS and all(map(np.all, apart))


def cells_with(bad: Array, counts: Array) -> Array:
    """The index of the cell of each `bad` item, given the number of items in each cell."""
    return np.searchsorted(np.cumsum(counts), np.flatnonzero(bad), side="right")


def as_bytes(items: Array, counts: Array) -> list[bytes]:
    """The bytes of each cell's items, given the number of items in each cell."""
    return [items[a:b].tobytes() for a, b in pairwise([0, *np.cumsum(counts).tolist()])]
