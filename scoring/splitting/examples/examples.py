"""The extra steps of a split whose rows are example files."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa

from scoring.leaks.findings import Finding
from scoring.metrics import Array
from scoring.splitting.examples import checks, folders, identical, packing, previews, versions
from scoring.splitting.examples.archive import Archive, some_paths
from scoring.splitting.examples.catalogue import FILE, PROBED_ROWS, catalogue
from scoring.splitting.grouping import merge_groupings
from scoring.splitting.layout import Layout, column_units
from scoring.splitting.plan import Plan
from scoring.splitting.report import Preview
from scoring.tables.errors import InvalidFile
from scoring.tasks.labels import labelled
from scoring.tasks.questions import Choice, OpenQuestion, Question
from scoring.tasks.shapes import Shapes
from scoring.tasks.task import Task

# The progress after the table is read, after the files are hashed, and after the pictures are
# compared.
LISTED, HASHED, COMPARED = 0.05, 0.15, 0.6


class Examples:
    """A zip of examples during a split.

    In its methods, `rows` are indices into `table`, in released order: train, then test.
    """

    def __init__(
        self, archive: Archive, plan: Plan, *, max_bytes: int, progress: Callable[[float], None]
    ) -> None:
        self._archive, self._progress = archive, progress
        listed = catalogue(archive, plan, max_bytes=max_bytes)
        self.table, self.plan, self._files = listed.table, listed.plan, listed.files
        self._from_folders = listed.own_table is None
        used = {*self._files.tolist(), listed.own_table}
        self._unused = [path for number, path in enumerate(archive.paths) if number not in used]
        self.tested = self._in_test_folders()
        """A mask of the rows in the zip's test folder, if its own split is kept; else None."""
        found = self._files >= 0
        self._contents = np.full(len(found), -1)
        self._contents[found] = identical.content_codes(
            archive,
            self._files[found],
            lambda done: progress(LISTED + done * (HASHED - LISTED)),
            strip_tags=plan.strip_tags,
        )

    def _in_test_folders(self) -> Array | None:
        targets = self.table.require(*self.plan.targets)
        files = self._files[labelled(self.table, targets, self.plan.missing_spellings)]
        paths = {number: self._archive.paths[number] for number in files.tolist()}
        parts = folders.part_folders(paths)
        if parts and not self.plan.part_folders:
            text = f"The zip has the folders {some_paths(sorted(parts))}. What do they mean?"
            choices = (
                Choice("keep", "Release the train files, and deal only the test files"),
                Choice("pool", "Split all files afresh"),
            )
            raise OpenQuestion(Question("part_folders", text, choices))
        if self.plan.part_folders != "keep":
            return None
        held_out = list(filter(folders.is_test, parts)) or list(
            filter(folders.is_validation, parts)
        )
        if len(held_out) in (0, len(parts)):
            raise InvalidFile(
                "The zip has no labelled test folder beside a train folder, so there is no split "
                "to keep. Choose “pool”, which splits all labelled files afresh."
            )
        return np.isin(self._files, [number for name in held_out for number in parts[name]])

    def _version_codes(self, among: Array) -> Array:
        """A code for each row, shared by identical files and by versions of one picture."""
        files = self._files[among]
        _, firsts, contents = np.unique(self._contents[among], True, True)

        def read(place: int) -> bytes:
            self._progress(HASHED + (COMPARED - HASHED) * place / len(firsts))
            return self._archive.read(files[firsts[place]])

        looks = versions.by_appearance(np.arange(len(firsts)), read)
        paths = [self._archive.paths[number] for number in files.tolist()]
        classes = (
            self.table.cells[self.plan.targets[0]].filter(among) if self._from_folders else None
        )
        return merge_groupings(
            looks[contents], versions.by_name(paths, classes and classes.to_pylist())
        )

    def copies_together(self, layout: Layout, among: Array, task: Task) -> Layout:
        codes = self._version_codes(among)
        if len(np.unique(codes)) < 3:
            raise InvalidFile("A split needs at least 3 labelled files that are not identical.")
        if task.query:
            (query,) = self.table.require(task.query)
            queries = column_units(self.table, query, among, method="group")
            codes = identical.query_codes(codes, queries)
            # Queries that all rank the same few files are not copies: they ask different things.
            if codes.max() < 2:
                return layout
        # Under a time split, all copies of a file get the time of the earliest.
        return layout.tied(codes) if len(np.unique(codes)) < len(codes) else layout

    def findings(
        self, task: Task, cells: pa.Table, rows: Array, *, tags_were_released: bool
    ) -> list[Finding]:
        files, contents = self._files[rows], self._contents[rows]
        checks.require_joined_boxes(files, cells, task)
        # Rows that ask different questions about one file may well have different answers.
        has_features = cells.num_columns > 1 + len(task.targets)
        once = np.unique(files, return_index=True)[1] if has_features else np.arange(len(files))
        labels = cells.select(list(task.targets))
        doubts = checks.misread_classes(self._archive, labels[0]) if self._from_folders else ()
        conflicts = checks.conflicting_labels(contents[once], labels.take(once), task)
        return [
            *doubts,
            *checks.metadata_leaks(
                self._archive,
                files,
                contents,
                labels,
                task,
                strip_tags=self.plan.strip_tags,
                tags_were_released=tags_were_released,
            ),
            *checks.masks_as_examples(self._archive, files, labels, task),
            *(() if task.query else conflicts),
            *checks.left_out(self._unused),
        ]

    def release(self, cells: pa.Table, rows: Array, trained: int, out: Path) -> pa.Table:
        """Write the zips, and return `cells` with the released paths after the id column."""
        files = self._files[rows].tolist()
        # An organizer's own id may not be a valid file name.
        stems = range(1, len(rows) + 1) if self.plan.keep_ids else cells.column(0).to_pylist()
        names: dict[str, dict[int, str]] = {"train": {}, "test": {}}
        paths = []
        for row, (number, stem) in enumerate(zip(files, stems, strict=True)):
            part = "train" if row < trained else "test"
            name = f"{part}/{stem}{packing.extension(self._archive.paths[number])}"
            paths.append(names[part].setdefault(number, name))
        self._pack(names, out)
        return cells.add_column(1, FILE, pa.array(paths))

    def _pack(self, names: dict[str, dict[int, str]], out: Path) -> None:
        total, done = sum(map(len, names.values())), 0

        def advance() -> None:
            nonlocal done
            done += 1
            self._progress(COMPARED + (1 - COMPARED) * done / (total + 1))

        out.mkdir(parents=True, exist_ok=True)
        try:
            for part, zip_name in zip(names.values(), packing.ZIPS, strict=True):
                packing.pack(
                    self._archive, part, out / zip_name, advance, strip_tags=self.plan.strip_tags
                )
        except InvalidFile:
            for zip_name in packing.ZIPS:
                (out / zip_name).unlink(missing_ok=True)
            raise

    def previews(self, task: Task, train: pa.Table, rows: Array, out: Path) -> list[Preview]:
        if isinstance(kind := task.kind, Shapes):  # Coordinates would make a poor caption.
            truth = kind.truth_of(train[:PROBED_ROWS])
            labels = [f"{'With' if any(row) else 'Without'} {kind.noun}" for row in truth]
        else:
            labels = train[task.targets[0]].to_pylist()
        return previews.make(self._archive, self._files[rows[: len(labels)]].tolist(), labels, out)
