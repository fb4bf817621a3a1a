"""Reads a data set that is uploaded again with corrected labels, in the terms of the first one."""

from dataclasses import dataclass, replace
from pathlib import Path
from posixpath import commonpath, dirname

import pyarrow as pa

from scoring.formats.annotated import CROWD
from scoring.metrics import Accepts
from scoring.splitting.plan import Plan
from scoring.splitting.sources.forms import recognised
from scoring.splitting.sources.settling import settle
from scoring.splitting.sources.source import Reading, Source
from scoring.tables import Table
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import some


@dataclass(frozen=True)
class Original:
    """The upload that was split, and its plan."""

    path: Path
    plan: Plan


def corrected_table(path: Path, original: Original, *, max_bytes: int) -> Table | None:
    """The table of a data set in the original's form; None for a file that may be a plain table."""
    if not (new := _read(path, original.plan, max_bytes)):
        return None
    old = _read(original.path, original.plan, max_bytes)
    if not old or old.form != new.form:
        if old and new.examples:
            raise InvalidFile(
                f"The upload is {new.form}, and the competition was made from {old.form}. Upload "
                "the data set in that form, or a table of test ids with their right labels."
            )
        return None
    (new, plan), (old, old_plan) = settle(new, original.plan), settle(old, original.plan)
    # A form numbers and names classes by what it finds, so one new class can shift all the others.
    if others := sorted(_classes(new, plan) - _classes(old, old_plan)):
        raise InvalidFile(
            f"The data set that was split did not have {some(others)}. Only labels can be "
            "corrected, so keep the classes and their names as they were."
        )
    if not plan.file_column:
        return new.table
    return _with_old_paths(new.table, old.table, plan.file_column)


def _read(path: Path, plan: Plan, max_bytes: int) -> Source | None:
    with recognised(path, Reading(plan), max_bytes=max_bytes, encoding=plan.encoding) as found:
        return found[0] if found else None


def _classes(source: Source, plan: Plan) -> set[str]:
    if plan.accepts is not Accepts.BOXES or not source.made:
        return {*source.legend}
    cells = source.table.cells[plan.targets[0]].to_pylist()
    return {word.removesuffix(CROWD) for cell in cells for word in cell.split()[::5]}


def _with_old_paths(new: Table, old: Table, column: str) -> Table:
    """Each download has another folder around its files, and that is no part of their names."""
    (name,), cells = new.require(column), new.cells
    paths, old_paths = cells[name].to_pylist(), old.cells[old.require(column)[0]].to_pylist()
    known = dict(zip(_unwrapped(old_paths), old_paths, strict=True))
    same = pa.array(map(known.get, _unwrapped(paths), paths), pa.string())
    return replace(new, cells=cells.set_column(cells.column_names.index(name), name, same))


def _unwrapped(paths: list[str]) -> list[str]:
    around = commonpath([dirname(path).lstrip("/") for path in paths])
    return [path.removeprefix(f"{around}/") for path in paths]
