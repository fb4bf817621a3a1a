"""The leak check of a ready split whose examples are files: loose, or in a zip or tar."""

import hashlib
import posixpath
import tarfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from scoring.leaks.findings import Finding
from scoring.leaks.order import holds_file_names, order_predicts
from scoring.leaks.sample import Answer, sample_rows
from scoring.leaks.tags import MOST_BYTES, read_tags
from scoring.leaks.tags.telling import FILES_READ, tag_leak, telling_tags
from scoring.metrics import Array
from scoring.splitting.examples import folders, versions
from scoring.splitting.examples.archive import is_file, is_table, plain
from scoring.splitting.grouping import merged
from scoring.tables.errors import InvalidFile, refusing_damage


@dataclass(frozen=True)
class _File:
    path: str  # It starts with the name of its archive.
    size: int
    listing: Mapping[str, str]  # what the archive's directory says of it
    open: Callable[[], IO[bytes] | None]

    def read(self) -> bytes:
        with suppress(InvalidFile), refusing_damage():
            if content := self.open():
                with content:
                    return content.read(MOST_BYTES)
        return b""


def file_findings(
    released: Mapping[str, Path],
    *,
    test_names: Sequence[pa.Array],
    train_names: Sequence[pa.Array],
    answers: Mapping[str, Answer],
    stripped: bool,
    tags_were_released: bool,
) -> list[Finding]:
    """`test_names` are columns that may name each scored row's file, in the order of `answers`."""
    with ExitStack() as stack:
        files = [
            file
            for name, path in sorted(released.items())
            for file in _files(name, Path(path), stack)
            if file.size and is_file(file.path) and not is_table(file.path)
        ]
        if not files:
            return []
        rows = _rows_naming(files, test_names)
        in_train = np.array([folders.in_train(file.path) for file in files])
        in_test = np.array([folders.in_test(file.path) for file in files])
        rows[in_train & ~in_test] = -1
        in_train = (rows < 0) & (in_train | (~in_test & (_rows_naming(files, train_names) >= 0)))
        tested = [file for file, row in zip(files, rows, strict=True) if row >= 0]
        trained = [file for file, is_train in zip(files, in_train, strict=True) if is_train]
        leaks = [
            tag_leak(what, which, stripped=stripped, released=tags_were_released)
            for what, which in _tags_telling(tested, rows[rows >= 0], answers)
        ]
        return [*leaks[:1], *_repeats(tested, trained)]


def naming_columns(cells: pa.Table, id_column: str) -> list[pa.Array]:
    names = cells.column_names
    return [cells[name] for name in names if name == id_column or holds_file_names(cells[name])]


def _files(name: str, path: Path, stack: ExitStack) -> Iterator[_File]:
    """What cannot be listed is for the check of attached files to report."""
    with suppress(InvalidFile), refusing_damage():
        if zipfile.is_zipfile(path):
            packed = stack.enter_context(zipfile.ZipFile(path))
            for member in packed.infolist():
                listing = {
                    "time in the zip": "{}-{:02}-{:02} {:02}:{:02}:{:02}".format(*member.date_time),
                    "comment in the zip": member.comment.decode(errors="replace"),
                }
                inside = f"{name}/{plain(member.filename)}"
                yield _File(inside, member.file_size, listing, partial(packed.open, member))
        elif tarfile.is_tarfile(path):
            tar = stack.enter_context(tarfile.open(path))  # noqa: SIM115
            for entry in filter(tarfile.TarInfo.isfile, tar):
                listing = {"time in the tar": str(entry.mtime), "owner in the tar": entry.uname}
                inside = f"{name}/{plain(entry.name)}"
                yield _File(inside, entry.size, listing, partial(tar.extractfile, entry))
        else:
            yield _File(name, path.stat().st_size, {}, lambda: path.open("rb"))


def _rows_naming(files: Sequence[_File], columns: Sequence[pa.Array]) -> Array:
    """For each file, the row that gives its name, with or without its extension, or -1."""
    rows = {
        posixpath.basename(plain(cell)): row
        for column in columns
        for row, cell in enumerate(column.to_pylist())
        if cell
    }

    def row_of(path: str) -> int:
        folder, name = posixpath.split(path)
        stem = posixpath.splitext(name)[0]
        known = (name, stem, stem.lstrip("0"), name.partition(".")[0], posixpath.basename(folder))
        return next((rows[key] for key in known if key in rows), -1)

    return np.array([row_of(file.path) for file in files])


def _tags_telling(
    files: list[_File], rows: Array, answers: Mapping[str, Answer]
) -> Iterator[tuple[str, str]]:
    """Each answer that can be read from outside the files' contents, and from what."""
    once = np.sort(np.unique(rows, return_index=True)[1])
    drawn = once[sample_rows(np.zeros(len(once), np.int8))[:FILES_READ]]
    # In the archive's order, since a packed tar is slow to read backwards.
    read = {n: {**files[n].listing, **read_tags(files[n].read())} for n in sorted(drawn)}
    paths = [file.path for file in files]
    for what, answer in answers.items() if files else ():
        if which := telling_tags([read[number] for number in drawn], answer.take(rows[drawn])):
            yield what, which
        # If the order of their names tells, that is a leak of the ids.
        elif paths != sorted(paths) and order_predicts(answer.take(rows[once])):
            yield what, "order in their archive"


def _repeats(tested: list[_File], trained: list[_File]) -> Iterator[Finding]:
    if not (tested and trained):
        return
    files = [*tested, *trained]
    sizes = Counter(file.size for file in files)
    digests = [
        hashlib.sha256(file.read()).hexdigest() if sizes[file.size] > 1 else str(file.size)
        for file in files
    ]
    contents = pd.factorize(np.array(digests, object))[0]
    firsts = np.unique(contents, return_index=True)[1]
    looks = versions.by_look(firsts, lambda number: files[number].read())[contents]
    codes = merged(looks, versions.by_name([file.path for file in files]))
    if repeats := int(np.isin(codes[: len(tested)], codes[len(tested) :]).sum()):
        yield Finding(
            "repeated_files",
            f"Train has a copy or another version of {repeats:,} of the {len(tested):,} test "
            "files. Teams can look their answers up.",
            "Remove those files from train, or mark their rows Ignored in the solution file.",
        )
