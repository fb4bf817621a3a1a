"""The first look at an upload, which the setup form needs before there is a split."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from scoring import tables
from scoring.formats.archive import Archive
from scoring.formats.files import Files
from scoring.leaks.findings import Finding
from scoring.metrics import Accepts, Array, Params
from scoring.splitting.plan import Plan
from scoring.splitting.sources.drawing import Annotation, annotations_in
from scoring.splitting.sources.forms import recognised
from scoring.splitting.sources.previews import thumbnail
from scoring.splitting.sources.settling import own_parts, settle, suggested_name, target_names
from scoring.splitting.sources.source import FILE, Reading, Source
from scoring.tables import FilePath, Table
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import listed
from scoring.tasks.labels import task_for

_ROWS_TRIED, _NAMES_SHOWN = 40, 4
_USUAL_BOXES = "xywh"


@dataclass(frozen=True)
class Outline:
    """What the form of a source means for the plan. It tells nothing about any row."""

    form: str
    file_column: str | None = None
    names_target: bool = False
    """Whether the target is a new column, which the organizer only names."""
    part_folders: tuple[str, ...] | None = None
    """Parts such as train and test, about which the organizer is asked; None if not known."""
    settled: dict[str, Any] = field(default_factory=dict)
    """The options and parameters that there is no need to ask for."""
    accepts: tuple[str, ...] = ()
    """The kinds of metric that can score it; () for any."""
    annotated: bool = False
    """Whether train.zip has the annotations beside the examples."""
    group: str | None = None
    """The column by which an automatic split groups the rows."""


@dataclass(frozen=True)
class Picture:
    caption: str
    png: bytes


@dataclass(frozen=True)
class FirstLook:
    sample: Table
    outline: Outline | None = None
    """None for a plain table."""
    summary: str = ""
    target: str | None = None
    metric: str | None = None
    findings: tuple[Finding, ...] = ()
    made: tuple[str, ...] = ()
    pictures: tuple[Picture, ...] = ()

    def columns_for(self, plan: Plan) -> list[str]:
        """The columns, with the plan's target in place of those that the form has made."""
        own = [name for name in self.sample.cells.column_names if name not in self.made]
        return [*own, *plan.targets[:1]] if self.made else own


def outline_of(source: Source) -> Outline:
    return Outline(
        form=source.form,
        file_column=source.examples.column if source.examples else None,
        names_target=bool(source.made),
        part_folders=tuple(own_parts(source)),
        settled=dict(source.settled),
        annotated=bool(source.made and source.examples and source.examples.annotations),
        group=source.group,
        accepts=tuple(kind.value for kind in source.accepts),
    )


def first_look(
    path: FilePath,
    *,
    max_bytes: int,
    encoding: str | None,
    plan: Plan | None = None,
    rows: int = 1000,
    pictures: int = 0,
) -> FirstLook:
    with recognised(path, Reading(plan, rows), max_bytes=max_bytes, encoding=encoding) as found:
        if not found:
            return FirstLook(
                tables.preview(path, max_bytes=max_bytes, rows=rows, encoding=encoding)
            )
        source, files = found
        # Examples are sorted by their folders, so the first would all be of one class.
        spread = np.random.default_rng(0).permutation(len(source.table.cells))
        drawn = (spread if source.examples and source.made else np.sort(spread))[:rows]
        names = target_names(source, suggested_name(source)) if source.made else {}
        cells = source.table.cells.take(drawn)
        cells = cells.rename_columns([names.get(name, name) for name in cells.column_names])
        return FirstLook(
            sample=replace(source.table, cells=cells, lines=None),
            outline=outline_of(source),
            summary=source.summary,
            target=suggested_name(source) if source.made else source.target,
            metric=source.metric,
            findings=source.findings,
            made=tuple(names.values()),
            pictures=tuple(islice(_pictures(source, files, spread[:_ROWS_TRIED]), pictures)),
        )


def _pictures(source: Source, files: Files, rows: Array) -> Iterator[Picture]:
    """Pictures of these rows with their labels, those that have boxes or masks first."""
    if not (source.examples and isinstance(files, Archive)):
        return
    annotations = _annotations(source, rows)
    places = sorted(
        range(len(rows)), key=lambda n: bool(annotations) and not any(annotations[n].truth)
    )
    for place in places:
        row, annotation = rows[place], annotations[place] if annotations else None
        number = source.examples.numbers[row]
        if number >= 0 and (png := thumbnail(files, number, annotation)):
            yield Picture(_caption(source, row, annotation, files.paths[number]), png)


def _caption(source: Source, row: int, annotation: Annotation | None, path: str) -> str:
    if not annotation:
        return str(source.table.cells[source.made[0]][row].as_py()) if source.made else path
    if not (names := annotation.names):
        return path
    caption = listed(names[:_NAMES_SHOWN], len(names))
    is_boxes = annotation.task.metric.accepts is Accepts.BOXES
    if is_boxes and "box_format" not in source.settled:
        return f"{caption}, if the boxes are {_USUAL_BOXES}"
    return caption


def _annotations(source: Source, rows: Array) -> list[Annotation]:
    """The rows' boxes or masks as the suggested metric reads them. The split reports any fault."""
    if source.made and source.metric:
        with suppress(InvalidFile):
            named, plan = settle(
                source,
                Plan((suggested_name(source),), source.metric, Params(box_format=_USUAL_BOXES)),
            )
            sample = Table(named.table.cells.take(rows))
            task = task_for(sample, id_column=FILE, targets=plan.targets, **plan.task_fields())
            return annotations_in(task, sample.cells)
    return []
