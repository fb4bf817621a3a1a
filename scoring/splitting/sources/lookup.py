"""Finds the file that a cell of the table names."""

import posixpath
from collections.abc import Sequence
from functools import cached_property

from scoring.formats.paths import normal_path, points_outside

MISSING, AMBIGUOUS, OUTSIDE = -1, -2, -3


class Lookup:
    """Resolves a path from the table's folder, from the zip's top, or as the end of one path."""

    def __init__(self, paths: Sequence[str], *, table: int) -> None:
        self._numbers = {path: number for number, path in enumerate(paths) if number != table}
        self._folder = posixpath.dirname(paths[table])

    def __len__(self) -> int:
        return len(self._numbers)

    @cached_property
    def folders(self) -> int:
        return len({posixpath.dirname(path) for path in self._numbers})

    def find(self, cell: str) -> int:
        """The file's number, or MISSING, AMBIGUOUS or OUTSIDE."""
        path = normal_path(cell.strip())
        beside = posixpath.normpath(posixpath.join(self._folder, path))
        if points_outside(beside) or points_outside(path.replace("../", "")):
            return OUTSIDE
        for exact in (beside, path):
            if exact in self._numbers:
                return self._numbers[exact]
        return self._endings.get(path.casefold(), MISSING)

    @cached_property
    def _endings(self) -> dict[str, int]:
        """The files by every ending of their paths, in lower case, with and without extension.

        Tables often leave out the folder or the extension, and Windows ignores case.
        """
        found: dict[str, int] = {}
        for path, number in self._numbers.items():
            rest = path.casefold()
            while rest:
                for ending in {rest, posixpath.splitext(rest)[0]}:
                    found[ending] = AMBIGUOUS if ending in found else number
                rest = rest.partition("/")[2]
        return found
