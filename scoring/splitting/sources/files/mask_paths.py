"""A table that has the path of each picture's mask."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from scoring.formats.archive import Archive
from scoring.metrics import Accepts, Array
from scoring.splitting.plan import Plan
from scoring.splitting.sources.files import mask_columns
from scoring.splitting.sources.files.mask_pairs import find_pairs, look_like_masks
from scoring.splitting.sources.files.naming_tables import PROBED_ROWS, NamingTable
from scoring.splitting.sources.source import Reading, Source, Written
from scoring.tables import Table
from scoring.tables.cells import missing
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import quoted
from scoring.tables.unsupported_formats import PICTURE_SUFFIXES


def are_beside_masks(files: Archive, found: list[NamingTable], plan: Plan | None) -> bool:
    """Whether masks are asked for that no table has, but that lie beside the pictures."""
    if not (plan and _is_for_masks(plan)):
        return False
    has_target = any(one.table.find(name) for one in found for name in plan.targets)
    return not has_target and bool(find_pairs(files, expected=True))


def labelled_rows(found: list[NamingTable], plan: Plan | None) -> list[NamingTable]:
    """Without the rows that name no mask: in a column of runs, they would be empty masks."""
    if not (plan and (targets := _targets(found[0].table, plan))):
        return found

    def labelled(one: NamingTable) -> NamingTable:
        table = one.table
        gaps = [missing(table.cells[name], plan.missing) for name in table.require(*targets)]
        rows = np.flatnonzero(~np.any(gaps, axis=0))
        lines = np.array([table.line(row) for row in rows.tolist()], np.int64)
        kept = replace(table, cells=table.cells.take(rows), lines=lines, odd_rows=())
        return replace(one, table=kept)

    return list(map(labelled, found))


def with_masks(
    source: Source, files: Archive, found: list[NamingTable], reading: Reading
) -> Source:
    """The source with runs in place of the targets' paths. A first look only suggests those."""
    plan = reading.plan
    if not plan:
        return _with_suggestion(source, files, found[0])
    if not (targets := _targets(source.table, plan)):
        return source
    source = replace(source, settled={**source.settled, **mask_columns.SETTLED})
    if reading.first:
        return source
    assert source.examples
    masks = {name: _mask_files(files, found, name, source.examples.numbers) for name in targets}
    pictures = source.examples.numbers.tolist()
    made = {
        name: mask_columns.read_columns(files, [*zip(pictures, numbers.tolist(), strict=True)])
        for name, numbers in masks.items()
    }

    def train_files(train: pa.Table, rows: Array) -> Written:
        for place, name in enumerate(targets, start=1):
            folder = f"masks_{place}" if targets[1:] else "masks"
            yield from mask_columns.mask_files(files, masks[name][rows], train, folder, plan)
        if not targets[1:]:
            yield made[targets[0]].legend_file(train)

    read = [*source.examples.annotations, *np.concatenate([*masks.values()]).tolist()]
    return replace(
        _with_runs(source, made),
        summary=f"{len(pictures):,} pictures with their masks, and a table that names them",
        examples=replace(source.examples, annotations=read, folder="images/"),
        findings=tuple(finding for columns in made.values() for finding in columns.findings),
        train_files=train_files,
    )


def _targets(table: Table, plan: Plan) -> list[str]:
    """The plan's targets, if they are masks and their cells name pictures."""
    names = [name for name in map(table.find, plan.targets) if name]
    are_paths = _is_for_masks(plan) and all(_names_pictures(table, name) for name in names)
    return names if are_paths else []


def _is_for_masks(plan: Plan) -> bool:
    return plan.accepts is Accepts.MASK


def _names_pictures(table: Table, name: str) -> bool:
    cells = table.cells[name]
    filled = cells.filter(~missing(cells))[:PROBED_ROWS].to_pylist()
    return sum(cell.lower().endswith(PICTURE_SUFFIXES) for cell in filled) > len(filled) / 2


def _with_suggestion(source: Source, files: Archive, one: NamingTable) -> Source:
    for name in one.table.cells.column_names:
        if name != one.column and _names_pictures(one.table, name):
            numbers = [number for number in one.files(name) if number >= 0]
            if numbers and look_like_masks(files, numbers):
                return replace(source, target=name, metric="dice", settled=mask_columns.SETTLED)
    return source


def _mask_files(files: Archive, found: list[NamingTable], name: str, pictures: Array) -> Array:
    pieces = []
    for one in found:
        (column,) = one.table.require(name)
        pieces.append(np.array(one.files(column), np.int64))
        if problems := list(one.path_problems(column, pieces[-1])):
            raise InvalidFile(*(f"In {files.named(one.number)}, {text}" for text in problems))
    masks = np.concatenate(pieces)
    if np.isin(masks, pictures).any() or not look_like_masks(files, masks.tolist()):
        raise InvalidFile(
            f"{quoted(name)} seems to name the pictures, and not their masks. Choose the column "
            "of masks as the target, and that of pictures as the column of file paths."
        )
    return masks


def _with_runs(source: Source, made: dict[str, mask_columns.MaskColumns]) -> Source:
    table, first = source.table, next(iter(made.values()))
    cells = table.cells
    for name, sizes in first.sizes.items():
        cells = cells if table.find(name) else cells.append_column(name, pa.array(sizes))
    for name, columns in made.items():
        if len(columns.runs) > 1 and len(made) > 1:
            raise InvalidFile(
                f"The masks of {quoted(name)} have several classes, so it must be the only target."
            )
        cells = cells.drop_columns(name)
        for column, runs in columns.runs.items():
            cells = cells.append_column(column if len(columns.runs) > 1 else name, runs)
    source = replace(source, table=replace(table, cells=cells))
    if len(first.runs) == 1:
        return source
    return replace(
        source,
        made=tuple(first.runs),
        legend=first.legend.meanings,
        settled={**source.settled, "id_column": None},
    )
