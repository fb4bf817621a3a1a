"""How large a difference between two scores is mere noise, judged from released data alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow as pa

from scoring import tables
from scoring.metrics import Array
from scoring.resampling import Effort, Groups, direction, paired_error
from scoring.resampling.groups import units_of
from scoring.resampling.levels import Z
from scoring.resampling.reference import MODELS, Problem
from scoring.tables import cells
from scoring.tables.errors import InvalidFile
from scoring.tasks import labels
from scoring.tasks.task import Task

_WHOLE_FILE_BYTES = 30_000_000
_FEWEST_ROWS, _MOST_ROWS = 30, 8_000
_MOST_COLUMNS, _MOST_FEATURES, _MOST_LEVELS = 1_000, 100, 20
_FOLDS = 3
_GROUPS_WANTED = 200
_EFFORT = Effort(most=200, least=200, cells=0)


@dataclass(frozen=True)
class _Sample:
    """Some labelled rows, shuffled."""

    truth: Array
    columns: pa.Table
    units: Array
    share: float  # The share of their units' rows that is in the sample.


def noise_level(
    task: Task,
    train_path: Path,
    *,
    rows: Sequence[int],
    seed: int = 0,
    groups: Groups | None = None,
) -> list[float | None]:
    """For each test size, the score difference that chance exceeds one time in twenty.

    It holds for two equally good models of different kinds. Two variants of one model agree on
    more rows, so a smaller difference between them can be real. Show it as "about", with one or
    two digits. None where there is no honest figure: the table is unreadable or tiny, or the
    reference models learn nothing from its columns (free text, say) or never disagree.
    `groups` has a label for each row of the table.
    """
    try:
        per_row = _noise_of_one_row(task, Path(train_path), groups, seed)
    except InvalidFile:
        per_row = None
    return [Z * per_row / size**0.5 if per_row and size > 1 else None for size in rows]


def _noise_of_one_row(task: Task, path: Path, groups: Groups | None, seed: int) -> float | None:
    rng = np.random.default_rng(seed)
    sample = _sample(task, path, groups, rng)
    if sample is None or sample.units.max() + 1 < _FOLDS:
        return None
    truth = sample.truth
    learning = task.kind.learning(task.labels(truth))
    if learning is None or task.undefined(truth):
        return None
    outputs, shares = learning.outputs, learning.shares
    features = _features(sample.columns, outputs)
    if features is None:
        return None
    fits = _out_of_fold(features, outputs, sample.units % _FOLDS, shares=shares, rng=rng)
    if min(((fit - outputs) ** 2).mean() for fit in fits) > 0.995 * outputs.var(axis=0).mean():
        return None

    def merit(predicted: Array) -> float:
        return direction(task) * task.score(truth, predicted)

    models = [max(learning.readings(fit), key=merit) for fit in fits]

    def error(units: Array) -> float:
        errors = [
            paired_error(task, truth, pair, units=units, effort=_EFFORT, seed=seed) or 0.0
            for pair in combinations(models, 2)
        ]
        return float(np.median(errors))

    alone = error(np.arange(len(truth)))
    if groups and alone:
        # The variance that correlated rows add grows with the rows in a unit, so scale the sample's
        # up to whole units.
        together = max(0.0, (error(sample.units) / alone) ** 2 - 1) / sample.share
        alone *= np.sqrt(1 + together)
    return float(alone * np.sqrt(len(truth)))


def _sample(
    task: Task, path: Path, groups: Groups | None, rng: np.random.Generator
) -> _Sample | None:
    size = path.stat().st_size
    # Read a grouped table whole: the start of a shuffled one holds only scraps of its groups.
    whole = groups is not None or size <= _WHOLE_FILE_BYTES
    if whole:
        table = tables.read_table(path, max_bytes=max(size, tables.MAX_TABLE_BYTES))
    else:
        table = tables.preview(path, rows=_MOST_ROWS)
    table = table.with_lists_joined(task.targets, task.kind.join_lists)
    names = [table.find(name) for name in task.scored_columns]
    if None in names or (groups and len(groups.labels) != len(table.cells)):
        return None
    targets = table.cells.select(names).rename_columns(list(task.scored_columns))
    labelled = np.flatnonzero(labels.labelled(tables.Table(targets), task.targets, task.missing))
    if len(labelled) < _FEWEST_ROWS:
        return None
    if groups:
        labelled = labelled[_whole_groups(groups.take(labelled), rng)]
    chosen = rng.permutation(labelled)[:_MOST_ROWS]
    truth = labels.scored_truth(task, targets.take(chosen))
    first = task.labels(truth)[np.argsort(chosen), 0]
    if not whole and truth.dtype != object and not np.diff(first).min() < 0 < np.diff(first).max():
        return None  # The start of a table that is sorted by its target is not a fair sample.
    skipped = {*names, table.find(task.id_column)}
    others = [name for name in table.cells.column_names if name not in skipped]
    columns = table.cells.select(others[:_MOST_COLUMNS]).take(chosen)
    units = units_of(groups.take(chosen) if groups else None, len(chosen))
    return _Sample(truth, columns, units, len(chosen) / len(labelled))


def _whole_groups(groups: Groups, rng: np.random.Generator) -> Array:
    """A mask of the rows in random whole groups, or the latest times: enough rows and groups."""
    codes = groups.codes()
    places = codes.max() - codes if groups.in_time else rng.permutation(codes.max() + 1)[codes]
    filling = int(np.searchsorted(np.bincount(places).cumsum(), _MOST_ROWS))
    return np.asarray(places < max(filling, _GROUPS_WANTED))


def _features(columns: pa.Table, outputs: Array) -> Array | None:
    """The columns as standardised numbers and indicators: those most related to the outputs."""
    centred = outputs - outputs.mean(axis=0)
    kept: list[tuple[float, Array]] = []
    for column in columns.columns:
        for values in _encoded(column):
            if values.min() < values.max():
                values = ((values - values.mean()) / values.std()).clip(-5, 5)
                kept.append((float(np.linalg.norm(values @ centred)), values))
        kept = sorted(kept, key=lambda entry: -entry[0])[:_MOST_FEATURES]
    return np.column_stack([values for _, values in kept]) if kept else None


def _encoded(column: pa.ChunkedArray) -> list[Array]:
    numbers = cells.numbers(column)
    known = np.abs(numbers) < 1e100
    if known.mean() > 0.5:
        return [np.where(known, numbers, np.median(numbers[known]))]
    codes = column.combine_chunks().dictionary_encode().indices.to_numpy()
    counts = np.bincount(codes)
    common = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    return [(codes == level).astype(float) for level in common if counts[level] >= 5]


def _out_of_fold(
    features: Array, outputs: Array, folds: Array, *, shares: bool, rng: np.random.Generator
) -> list[Array]:
    fits = [np.empty_like(outputs) for _ in MODELS]
    for fold in range(_FOLDS):
        held = folds == fold
        problem = Problem(features[~held], outputs[~held], features[held], shares)
        for fit, model in zip(fits, MODELS, strict=True):
            fit[held] = model(problem, rng)
    return fits
