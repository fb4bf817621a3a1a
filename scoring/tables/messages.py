"""Helpers for messages about a file: short quotations, counts, and the first few lines."""

from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

SHOWN = 5
_LONGEST_QUOTE = 40


def quoted(text: str) -> str:
    """A short, printable piece of a cell or a name, in quotation marks."""
    piece = "".join(c if c.isprintable() else " " for c in text[:_LONGEST_QUOTE])
    return f"“{piece}…”" if len(text) > _LONGEST_QUOTE else f"“{piece}”"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def listed(first: Sequence[str], total: int) -> str:
    """Join the first few of `total` things: a, b and 3 more."""
    items = [*first, f"{total - len(first):,} more"] if total > len(first) else list(first)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def some(texts: Sequence[str], shown: int = SHOWN) -> str:
    return listed([quoted(text) for text in texts[:shown]], len(texts))


def on_lines(lines: Sequence[int], total: int) -> str:
    word = "line" if total == 1 else "lines"
    return f"{word} {listed([str(line) for line in lines[:SHOWN]], total)}"


def cells_on_lines(column: Any, rows: NDArray[Any], line: Callable[[int], int]) -> str:
    """Show the first few of these rows: “x” on line 2, “y” on line 9 and 3 more."""
    first = [f"{quoted(column[row].as_py())} on line {line(row)}" for row in rows[:SHOWN].tolist()]
    return listed(first, len(rows))


def size(byte_count: int) -> str:
    for unit, factor in (("GB", 2**30), ("MB", 2**20), ("KB", 2**10)):
        if byte_count >= factor:
            return f"{byte_count / factor:.4g} {unit}"
    return counted(byte_count, "byte")
