"""Infers from a zip's folders each file's class, and whether it is a train or a test file."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from scoring.splitting.sources.file_types import examples_among

_TRAIN = "train"
_VALIDATION = "val|valid|validation|dev|devel|newsdev|testa"
_TEST = "test|testb|tst|newstest|devtest|eval|evaluation|pred"

Paths = Mapping[int, str]
"""The paths of some files, by file number."""


def _is_named(words: str, folder: str) -> bool:
    return bool(re.search(rf"(?i)(?<![a-z])({words})(ing|set|data|images)?(?![a-z])", folder))


def is_test(folder: str) -> bool:
    return _is_named(_TEST, folder) and not _is_named(_TRAIN, folder)


def is_validation(folder: str) -> bool:
    return _is_named(_VALIDATION, folder) and not _is_named(_TRAIN, folder)


def part_named(folder: str) -> str:
    """Which part a part's folder is: “test”, “validation” or “train”."""
    return "test" if is_test(folder) else "validation" if is_validation(folder) else "train"


def in_train(path: str) -> bool:
    return any(
        _is_named(_TRAIN, name) and not _is_named(_TEST, name) for name in path.split("/")[:-1]
    )


def in_test(path: str) -> bool:
    return any(map(is_test, path.split("/")[:-1]))


def _by_folder(paths: Paths) -> dict[str, dict[int, str]]:
    """The files grouped by their folder, at the first level where the folders differ.

    Each keeps the rest of its path. Files above that level are dropped.
    """
    while True:
        folders: dict[str, dict[int, str]] = defaultdict(dict)
        for number, path in paths.items():
            folder, slash, rest = path.partition("/")
            if slash:
                folders[folder][number] = rest
        if len(folders) != 1:
            return folders
        (paths,) = folders.values()
        if not any("/" in path for path in paths.values()):
            return folders


def part_folders(paths: Paths) -> dict[str, dict[int, str]]:
    """The files by folder, if all folders are named like train or test; otherwise {}.

    Beside a folder “bus”, “train” is a class.
    """
    folders = _by_folder(paths)
    return folders if all(map(is_part, folders)) and len(folders) > 1 else {}


def is_part(name: str) -> bool:
    return _is_named(f"{_TRAIN}|{_VALIDATION}|{_TEST}", name)


def parts_of(paths: Sequence[str]) -> list[str] | None:
    """Each path's part folder, or “” if it is in none; None if there are no such folders."""
    found = part_folders(dict(enumerate(paths)))
    names = {place: name for name, inside in found.items() for place in inside}
    return [names.get(place, "") for place in range(len(paths))] if found else None


def parts_of_files(paths: Sequence[str]) -> list[str] | None:
    """The same for files of many rows, which may be named for their parts, like train.conll."""
    names = [path.rpartition("/")[2] for path in paths]
    return parts_of(paths) or (names if len({*names}) > 1 and all(map(is_part, names)) else None)


def classes(paths: Paths) -> dict[int, str]:
    """The class of each file that has one."""
    paths = examples_among(paths)
    parts = [_by_folder(inside) for inside in part_folders(paths).values() or [paths]]
    # A part's only folder, such as test/unknown, is a class only if another part has it as one.
    known = {name for folders in parts if len(folders) > 1 for name in folders}
    return {
        number: name.strip()
        for folders in parts
        for name in known.intersection(folders)
        for number in folders[name]
    }
