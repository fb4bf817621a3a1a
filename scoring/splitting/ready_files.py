"""The leak check of a ready split whose examples are files, however they are packed."""

import hashlib
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from scoring.formats.paths import is_file, is_table, normal_path
from scoring.leaks.findings import Finding
from scoring.leaks.gate.members import Member, Place, Trail
from scoring.leaks.gate.pairing import TRAIN
from scoring.leaks.order import order_predicts
from scoring.leaks.sample import Answer, sample_rows
from scoring.leaks.tags import MOST_BYTES, read_tags
from scoring.leaks.tags.check import FILES_READ, leaking_tags, tag_leak
from scoring.splitting.examples import versions
from scoring.splitting.grouping import merge_groupings
from scoring.splitting.released import Released
from scoring.splitting.sources import folders


@dataclass(frozen=True)
class _File:
    """An unpacked example. Its bytes are in `spool`, from `start` on."""

    path: str
    row: int  # Its index among the scored rows, or TRAIN.
    listing: Mapping[str, str]  # The time, comment and owner that its archive records.
    spool: IO[bytes]
    start: int
    size: int

    def read(self) -> bytes:
        self.spool.seek(self.start)
        return self.spool.read(min(self.size, MOST_BYTES))


def file_findings(
    offered: Released,
    *,
    test_names: Sequence[pa.Array],
    train_names: Sequence[pa.Array],
    answers: Mapping[str, Answer],
    stripped: bool,
    tags_were_released: bool,
) -> list[Finding]:
    """Findings for test files whose tags give away answers, or that have copies in train.

    `test_names` are columns that may name each scored row's file, in the row order of `answers`.
    """
    rows = _examples(offered, test_names, train_names)
    if all(row == TRAIN for row in rows.values()):
        return []
    with TemporaryFile() as spool:
        files = list(_unpacked(offered.members(), rows, spool))
        tested = [file for file in files if file.row != TRAIN]
        trained = [file for file in files if file.row == TRAIN]
        leaks = [
            tag_leak(what, which, stripped=stripped, released=tags_were_released)
            for what, which in _tag_leaks(tested, answers)
        ]
        return [*leaks[:1], *_repeats(tested, trained)]


def _path(trail: Trail) -> str:
    return normal_path("/".join(trail))


def _examples(
    offered: Released, test_names: Sequence[pa.Array], train_names: Sequence[pa.Array]
) -> dict[Place, int]:
    """The scored row of each example file, or TRAIN.

    This covers the files that are released as examples, and those that may be released once staff
    vouch for them.
    """
    if not offered.parts:
        return {}
    test_row, train_row = _row_finder(test_names), _row_finder(train_names)
    rows = {}
    for part in offered.parts:
        if part.fingerprint[0] and is_file(path := _path(part.trail)) and not is_table(path):
            in_train, in_test = folders.in_train(path), folders.in_test(path)
            if (in_test or not in_train) and (row := test_row(path)) is not None:
                rows[part.trail, part.fingerprint] = row
            elif in_train or (not in_test and train_row(path) is not None):
                rows[part.trail, part.fingerprint] = TRAIN
    scored = {row: place for place, row in enumerate(offered.scored_rows.tolist())}
    for part, row in offered.examples.items():
        if row in scored:
            rows[part.trail, part.fingerprint] = scored[row]
        elif row == TRAIN and part.fingerprint[0]:
            rows.setdefault((part.trail, part.fingerprint), TRAIN)
    return rows


def _unpacked(
    members: Iterable[Member], rows: Mapping[Place, int], spool: IO[bytes]
) -> Iterator[_File]:
    for member in members:
        if (row := rows.get((member.trail, member.fingerprint))) is not None:
            recorded = {"time": member.time, "comment": member.comment, "owner": member.owner}
            listing = {f"{name} in the archive": text for name, text in recorded.items()}
            yield _File(
                _path(member.trail), row, listing, spool, spool.tell(), member.fingerprint[0]
            )
            with member.open() as content:
                spool.write(content.read(MOST_BYTES))


def _row_finder(columns: Sequence[pa.Array]) -> Callable[[str], int | None]:
    """A function from a file's path to the row that names it, with or without its extension."""
    rows = {
        posixpath.basename(normal_path(cell)): row
        for column in columns
        for row, cell in enumerate(column.to_pylist())
        if cell
    }

    def row_of(path: str) -> int | None:
        folder, name = posixpath.split(path)
        stem = posixpath.splitext(name)[0]
        known = (name, stem, stem.lstrip("0"), name.partition(".")[0], posixpath.basename(folder))
        return next((rows[key] for key in known if key in rows), None)

    return row_of


def _tag_leaks(files: list[_File], answers: Mapping[str, Answer]) -> Iterator[tuple[str, str]]:
    """Each answer that the files' tags or order predict, and a description of what predicts it."""
    rows = np.array([file.row for file in files], np.int64)
    once = np.sort(np.unique(rows, return_index=True)[1])
    drawn = once[sample_rows(np.zeros(len(once), np.int8))[:FILES_READ]]
    tags = [{**files[number].listing, **read_tags(files[number].read())} for number in drawn]
    paths = [file.path for file in files]
    for what, answer in answers.items() if files else ():
        if which := leaking_tags(tags, answer.take(rows[drawn])):
            yield what, which
        # If the files are sorted by name, a telling order is reported as a leak of the ids.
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
    looks = versions.by_appearance(firsts, lambda number: files[number].read())[contents]
    codes = merge_groupings(looks, versions.by_name([file.path for file in files]))
    if repeats := int(np.isin(codes[: len(tested)], codes[len(tested) :]).sum()):
        yield Finding(
            "repeated_files",
            f"Train has a copy or another version of {repeats:,} of the {len(tested):,} test "
            "files. Teams can look their answers up.",
            "Remove those files from train, or mark their rows Ignored in the solution file.",
        )
