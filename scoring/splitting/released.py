"""The files that an organizer releases with a ready split: which is train, and which is test."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from scoring.leaks.gate import FilePart, FoundTable, Hidden, Verdict, contents, judge
from scoring.leaks.gate.members import Member, Unpacker
from scoring.leaks.gate.pairing import ALL_TEST, TRAIN, mostly_repeats
from scoring.metrics import Array
from scoring.splitting import ready_examples, ready_places
from scoring.tables import Table
from scoring.tables.cells import canonical, missing, positions
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import SHOWN, counted, listed, quoted


class Withheld(InvalidFile):
    """Some of the files to be released give away the answers."""

    def __init__(self, verdicts: Mapping[str, Verdict]) -> None:
        refused = [verdict for verdict in verdicts.values() if verdict.status == "refused"]
        super().__init__(*(reason for verdict in refused for reason in verdict.reasons))
        self.verdicts = verdicts


class Released:
    """Finds the train and test tables, loose or in archives, and matches them to the solution."""

    def __init__(self, paths: Mapping[str, Path], hidden: Hidden, *, max_bytes: int) -> None:
        self.train: Table | None = None
        self.test: Table | None = None
        self._paths, self._hidden, self._max_bytes = paths, hidden, max_bytes
        self._ids = canonical(hidden.cells[hidden.id_column])
        # Masks of the solution's rows: those in a test table, and those that any other file names.
        self._tested, self._named = np.zeros((2, len(hidden.cells)), bool)
        self._unreadable: list[str] = []
        self._problems: list[str] = []
        # The tables named test that have no ids, and another length than the solution.
        self._unpaired: list[FoundTable] = []
        # After __init__, without the parts that are the split's tables.
        self.parts: list[FilePart] = []
        self.scored_rows = np.flatnonzero(hidden.scored)
        self._in_tables: set[FilePart] = set()
        self._best: dict[int, tuple[tuple[int, int], FoundTable]] = {}
        for name in sorted(paths):
            for found in contents(name, Path(paths[name]), hidden, max_bytes=max_bytes):
                if isinstance(found, FilePart):
                    self.parts.append(found)
                else:
                    self._add_content(found)
        self._mark_named_rows([*paths, *(part.trail[-1] for part in self.parts)])
        self.parts = [part for part in self.parts if part not in self._in_tables]
        if self.test is None and (folder := ready_places.folder_table(self.parts, hidden)):
            self.test, self._tested[:] = folder, True

    def pair(self, table: Table) -> Array | None:
        """For each row of a table, its row in the solution or -1; None if they cannot be paired."""
        if (name := table.find(self._hidden.id_column)) is None:
            return np.arange(len(self._ids)) if len(table.cells) == len(self._ids) else None
        return positions(canonical(table.cells[name]), self._ids)

    def members(self) -> Iterator[Member]:
        for name in sorted(self._paths):
            yield from Unpacker(self._max_bytes).file(name, Path(self._paths[name]))

    @cached_property
    def examples(self) -> dict[FilePart, int]:
        """The files that are released as examples, each with its test row, TRAIN or ALL_TEST."""
        return ready_examples.find(self.parts, self._with_tables)

    def key(self) -> Hidden:
        """The solution, with the tables and the examples that are released with it."""
        known, own = self._with_tables, self.examples
        # A test file that is also in train is not refused here, but reported as a finding.
        by_row = sorted(own.items(), key=lambda pair: pair[1] == TRAIN)
        tables = {content.place: role for role, (_, content) in self._best.items()}
        return replace(
            known,
            examples={
                part.fingerprint: (row, part.name) for part, row in by_row if part.fingerprint[0]
            },
            own_files={(part.trail, part.fingerprint): row for part, row in own.items()},
            own_tables={t: role for t, role in tables.items() if role != TRAIN or known.train},
        )

    @cached_property
    def _with_tables(self) -> Hidden:
        hidden = replace(self._hidden, train=self.train and self.train.cells)
        if self.test is None or (paired := self.pair(self.test)) is None:
            return replace(hidden, places=np.zeros(len(self._ids), np.int64))
        own = positions(pa.array(np.arange(len(self._ids))), pa.array(paired))
        rows = pa.array(own, mask=own < 0)
        names = set(self.test.cells.column_names) - {
            hidden.id_column,
            *hidden.targets,
            hidden.weight,
        }
        test = {name: self.test.cells[name].take(rows).fill_null("") for name in sorted(names)}
        known = replace(hidden, test=pa.table(test), places=own)
        if known.train is not None and mostly_repeats(known):
            # “train” is really the whole source.
            return replace(known, train=known.train.slice(0, 0))
        return known

    def verdicts(self) -> dict[str, Verdict]:
        """Each file's verdict. InvalidFile for a bad table, Withheld if a file leaks answers."""
        # Without a table's features, one of them could be taken for the labels.
        if self._unreadable:
            raise InvalidFile(*self._unreadable)
        key, limit = self.key(), self._max_bytes
        found = {n: judge(n, Path(path), key, max_bytes=limit) for n, path in self._paths.items()}
        if any(verdict.status == "refused" for verdict in found.values()):
            raise Withheld(found)
        if self._problems:
            raise InvalidFile(*self._problems)
        return found

    @cached_property
    def by_place(self) -> bool:
        """Whether the test data has no ids, so that only its order ties it to the solution."""
        if self.test is not None:
            cells = self.test.cells
            has_ids = self.test.find(self._hidden.id_column) or any(
                map(self._is_ids, cells.columns)
            )
            return not has_ids or ready_examples.FILE_NAMES in cells.column_names
        if ALL_TEST in self.examples.values():
            return True
        is_named = self._named[self._hidden.scored].all()
        return not is_named and ready_places.has_single_file(self.parts, self._hidden)

    def _is_ids(self, column: pa.ChunkedArray) -> bool:
        """Whether these are the solution's ids. One cell rules out most of a wide table."""
        return all(canonical(column[:end]).equals(self._ids[:end]) for end in (1, len(self._ids)))

    def require_test_ids(self) -> None:
        """Refuse a split whose files lack a row that teams must predict."""
        covered = self._tested if self._tested.any() else self._named
        absent = np.flatnonzero(self._hidden.scored & ~covered)
        if (features := self._with_tables.test) is None or not features.num_columns:
            ready_places.require_array_length(self.parts, len(self._ids))
        if len(absent) and self.test is None:
            self._require_table_length()
        if self.by_place:
            ready_places.require_in_order(self._hidden)
        if not len(absent) or (self.by_place and not self._tested.any()):
            return
        column = self._hidden.cells[self._hidden.id_column]
        some = listed(
            [quoted(cell) for cell in column.take(absent[:SHOWN]).to_pylist()], len(absent)
        )
        if covered.any():
            raise InvalidFile(
                f"The test data lacks {counted(len(absent), 'id')} of the solution file: {some}. "
                "Add those rows, or mark them Ignored in the solution file."
            )
        raise InvalidFile(
            f"No file holds the rows to predict, whose ids are {some}. Attach a test table with "
            f"the column {quoted(self._hidden.id_column)}, or files that are named by id. If the "
            "ids count from 0 or 1, a folder named test with a file for each row will do as well."
        )

    def _require_table_length(self) -> None:
        """Refuse a test table that has train's columns, and no row for each of the solution."""
        for found in self._unpaired:
            if self.train and any(map(self.train.find, found.table.cells.column_names)):
                count = len(found.table.cells)
                raise ready_places.wrong_length(found.label, count, "row", len(self._ids))

    def _mark_named_rows(self, paths: list[str]) -> None:
        """Mark the rows whose id is the name of a file or a folder in these paths."""
        parts = [part for path in paths for part in (path, *path.split("/"))]
        names = [*parts, *(part.partition(".")[0] for part in parts)]
        names += [part.rpartition(".")[0] for part in parts]
        self._named |= positions(self._ids, canonical(pa.array(names, pa.string()))) >= 0

    def _add_content(self, content: FoundTable) -> None:
        hidden, table = self._hidden, content.table
        if content.problems and re.search(r"(^|\.)(train|test)\.[ct]sv", content.name):
            self._unreadable += [f"{content.label} cannot be read.", *content.problems]
        elif content.is_extract or any(word in content.name for word in ("sample", "submission")):
            return
        else:
            ours = {
                table.find(column): column
                for column in (hidden.id_column, *hidden.key, *hidden.targets)
            }
            names = [ours.get(column, column) for column in table.cells.column_names]
            table = replace(table, cells=table.cells.rename_columns(names))
            self._add_table(content, table)

    def _add_table(self, content: FoundTable, table: Table) -> None:
        hidden, paired = self._hidden, self.pair(table)
        targets = [name for name in hidden.targets if name in table.cells.column_names]
        labelled = any(not missing(table.cells[name]).all() for name in targets)
        says_test = content.name.startswith("test")
        if len(content.parts) == 1 and (table.find(hidden.id_column) or targets):
            self._in_tables.update(content.parts)
        if paired is not None and (says_test or (not labelled and (paired >= 0).all())):
            if (paired < 0).any():
                where = table.cells_on_lines(paired < 0, hidden.id_column)
                self._problems.append(
                    f"{content.label} has ids that the solution file lacks: {where}. Add them to "
                    "the solution file, if need be as Ignored."
                )
            (self._tested if says_test else self._named)[paired[paired >= 0]] = True
            if self._keep_if_best(ALL_TEST, says_test, content):
                self.test = table
        elif labelled and len(targets) == len(hidden.targets):
            if self._keep_if_best(TRAIN, "train" in content.name, content):
                self.train = table
        elif "train" not in content.name:
            self._unpaired += [content] * says_test
            # The ids may be in a column of another name, or mixed with those of other rows.
            for name in (
                [hidden.id_column] if table.find(hidden.id_column) else table.cells.column_names
            ):
                self._named |= positions(self._ids, canonical(table.cells[name])) >= 0

    def _keep_if_best(self, role: int, is_named: bool, content: FoundTable) -> bool:
        is_plain = content.name.partition(".")[0] in ("train", "test")
        rank = (is_named + is_plain, len(content.table.cells))
        if role in self._best and rank <= self._best[role][0]:
            return False
        self._best[role] = (rank, content)
        self._in_tables.update(content.parts)
        return True
