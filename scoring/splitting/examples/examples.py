"""The extra steps of a split whose rows are example files."""

import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from scoring.formats.archive import Archive
from scoring.formats.paths import extension
from scoring.leaks.findings import Finding
from scoring.metrics import Array
from scoring.splitting.examples import checks, identical, packing, versions
from scoring.splitting.grouping import merge_groupings
from scoring.splitting.layout import Layout, column_units
from scoring.splitting.plan import Plan
from scoring.splitting.report import Preview
from scoring.splitting.sources import previews
from scoring.splitting.sources.source import FILE, Source
from scoring.tables.errors import InvalidFile
from scoring.tasks.task import Task

# The progress after the table is read, after the files are hashed, and after the pictures are
# compared.
LISTED, HASHED, COMPARED = 0.05, 0.15, 0.6


class ExampleSteps:
    """A source's example files during a split.

    In its methods, `rows` are indices into the source's table, in released order: train, then test.
    """

    def __init__(
        self, archive: Archive, source: Source, plan: Plan, progress: Callable[[float], None]
    ) -> None:
        assert source.examples
        self._archive, self._progress = archive, progress
        self.table, self.plan, self._files = source.table, plan, source.examples.numbers
        self._folder = source.examples.folder
        used = {*self._files.tolist(), *source.examples.annotations}
        self._unused = [path for number, path in enumerate(archive.paths) if number not in used]
        self._from_folders = bool(source.made) and not source.examples.annotations
        found = self._files >= 0
        self._contents = np.full(len(found), -1)
        self._contents[found] = identical.content_codes(
            archive,
            self._files[found],
            lambda done: progress(LISTED + done * (HASHED - LISTED)),
            strip_tags=plan.strip_tags,
        )

    def _version_codes(self, among: Array) -> Array:
        """A code for each row, shared by identical files and by versions of one picture."""
        files = self._files[among]
        _, firsts, contents = np.unique(self._contents[among], True, True)
        looks = versions.by_appearance(
            files[firsts],
            partial(packing.whole, self._archive),
            lambda done: self._progress(HASHED + done * (COMPARED - HASHED)),
        )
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
        conflicts = checks.conflicting_labels(contents[once], labels.take(once), task)
        return [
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
            name = f"{part}/{self._folder}{stem}{extension(self._archive.paths[number])}"
            paths.append(names[part].setdefault(number, name))
        self._pack(names, out)
        return cells.add_column(1, FILE, pa.array(paths))

    def _pack(self, names: dict[str, dict[int, str]], out: Path) -> None:
        total, done = sum(map(len, names.values())), 0
        released = partial(packing.as_released, self._archive, strip_tags=self.plan.strip_tags)
        out.mkdir(parents=True, exist_ok=True)
        try:
            for part, zip_name in zip(names.values(), packing.ZIPS, strict=True):
                with zipfile.ZipFile(out / zip_name, "w") as packed:
                    for number, name in part.items():
                        packing.add(packed, name, *released(number))
                        done += 1
                        self._progress(COMPARED + (1 - COMPARED) * done / (total + 1))
        except InvalidFile:
            for zip_name in packing.ZIPS:
                (out / zip_name).unlink(missing_ok=True)
            raise

    def previews(self, task: Task, train: pa.Table, rows: Array, out: Path) -> list[Preview]:
        return previews.make(self._archive, self._files[rows].tolist(), task, train, out)
