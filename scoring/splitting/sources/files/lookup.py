"""Finds the file that a cell of the table names."""

import posixpath
from collections.abc import Mapping, Sequence
from functools import cached_property

from scoring.formats.paths import normal_path, points_outside, stem
from scoring.splitting.sources import folders

MISSING, AMBIGUOUS, OUTSIDE = -1, -2, -3


class Lookup:
    """Resolves a path from the table's folder, from the zip's top, or as the end of one path."""

    def __init__(self, paths: Sequence[str], *, table: int) -> None:
        self._numbers = {path: number for number, path in enumerate(paths) if number != table}
        self._folder, self._name = posixpath.dirname(paths[table]), stem(paths[table])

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
        own = self._own_endings.get(path.casefold(), MISSING)
        # A file that one part lacks must not be taken from another part, which has its name too.
        if own != MISSING or (self._own_endings and self._is_in_part):
            return own
        return self._endings.get(path.casefold(), MISSING)

    @cached_property
    def _is_in_part(self) -> bool:
        return folders.is_part(posixpath.basename(self._folder))

    @cached_property
    def _endings(self) -> dict[str, int]:
        return _by_endings(self._numbers)

    @cached_property
    def _own_endings(self) -> dict[str, int]:
        """Those of the table's part: the files in its part folder, or for test.csv in test/."""
        if self._is_in_part:
            own = (path for path in self._numbers if path.startswith(f"{self._folder}/"))
        elif folders.is_part(self._name):
            start, part = len(self._folder), kind_of_part(self._name)
            names = {name for path in self._numbers for name in path[start:].split("/")[:-1]}
            names = {name for name in names if folders.is_part(name) and kind_of_part(name) == part}
            own = (path for path in self._numbers if not names.isdisjoint(path[start:].split("/")))
        else:
            return {}
        return _by_endings({path: self._numbers[path] for path in own})


def kind_of_part(name: str) -> tuple[bool, bool]:
    """Equal for two names of one part, such as “val.csv” and “validation”."""
    return folders.is_test(name), folders.is_validation(name)


def _by_endings(numbers: Mapping[str, int]) -> dict[str, int]:
    """The files by every ending of their paths, in lower case, with and without extension.

    Tables often leave out the folder or the extension, and Windows ignores case.
    """
    found: dict[str, int] = {}
    for path, number in numbers.items():
        rest = path.casefold()
        while rest:
            for ending in {rest, posixpath.splitext(rest)[0]}:
                found[ending] = AMBIGUOUS if ending in found else number
            rest = rest.partition("/")[2]
    return found
