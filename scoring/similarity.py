"""Finds teams whose predictions are identical or unusually alike: hints, never proof.

Good models agree with each other because they agree with the truth. So a pair's distance is
judged against how near other teams come to the same two files, and against the files' own error.
"""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from scoring.metrics import Array
from scoring.resampling import TeamId
from scoring.tasks.kind import Measure
from scoring.tasks.task import Task

MANY_TEAMS = 4
_BLOCK = 4  # files compared at once: few enough to stay in the processor's cache
_MOST_CELLS = 10_000
# The yardstick is the third nearest other team, so up to four teams cannot hide each other.
_NEIGHBOUR = 3
# Honest models of different kinds are seldom nearer each other than this share of their error.
_SHARE_OF_ERROR = 0.4
# A distance is unusual below this share of the usual one.
_UNUSUAL = {"rows": 0.4, "values": 0.25, "ranks": 0.1}
# Rows that differ are a count, which must also be this many standard deviations too small.
_DEVIATIONS = 3.5


@dataclass(frozen=True)
class Pair:
    first: TeamId
    second: TeamId
    identical: bool
    measure: Measure
    distance: float
    usual: float  # The least by which honest models like these would be expected to differ.
    text: str  # names no team: show it beside their names


@dataclass(frozen=True)
class SharedFile:
    """A constant file, or one that `MANY_TEAMS` or more teams sent. It is in no `Pair`."""

    teams: list[TeamId]
    constant: bool
    text: str


@dataclass(frozen=True)
class Similarities:
    pairs: list[Pair]  # identical ones first, then the most unusual; at most one for any two teams
    shared: list[SharedFile]  # most teams first


@dataclass(frozen=True)
class _Sketch:
    cells: Array
    ceiling: float  # the most that `usual` can be for this file


@dataclass
class _File:
    sketches: dict[Measure, _Sketch]
    constant: bool
    teams: list[TeamId] = field(default_factory=list)

    @property
    def common(self) -> bool:
        return self.constant or len(self.teams) >= MANY_TEAMS


def similar_teams(
    task: Task, truth: Array, submissions: Iterable[tuple[TeamId, Array]], *, seed: int = 0
) -> Similarities:
    """Compare every team's files with every other team's.

    `submissions` yields (team, predictions for the rows of `truth`), any number for a team. Pass a
    generator: at most 120 kB of each is kept. Time grows with the square of the number of distinct
    files, so pass the finals and not every submission.
    """
    essence = partial(task.kind.without_ignored_detail, truth)
    compared = ((team, essence(predicted)) for team, predicted in submissions)
    files = _read(task, essence(task.labels(truth)), compared, seed)
    pairs: dict[frozenset[TeamId], Pair] = {}
    found = [pair for measure in task.kind.measures for pair in _pairs(measure, files)]
    for pair in sorted(found, key=_strength):
        pairs.setdefault(frozenset((pair.first, pair.second)), pair)
    shared = [_shared(file) for file in files if file.common and len(file.teams) > 1]
    return Similarities(list(pairs.values()), sorted(shared, key=lambda file: -len(file.teams)))


def _read(
    task: Task, truth: Array, submissions: Iterable[tuple[TeamId, Array]], seed: int
) -> list[_File]:
    most = max(100, _MOST_CELLS // len(task.columns))
    rows = np.random.default_rng(seed).permutation(len(truth))[:most]
    files: dict[bytes, _File] = {}
    for team, predicted in submissions:
        whole = task.kind.comparable(predicted)
        digest = hashlib.sha256(whole.tobytes()).digest()
        if digest not in files:
            sketches = {
                measure: _sketch(task, measure, truth[rows], predicted[rows])
                for measure in task.kind.measures
            }
            files[digest] = _File(sketches, constant=bool((whole == whole[0]).all()))
        if team not in files[digest].teams:
            files[digest].teams.append(team)
    return list(files.values())


def _sketch(task: Task, measure: Measure, truth: Array, predicted: Array) -> _Sketch:
    """A file's cells as compared, and its ceiling.

    Files that are nearly right, or nearly constant, agree anyway, so their ceiling is low.
    """
    if measure == "rows":
        cells, error = task.kind.comparable(predicted), task.kind.share_wrong(truth, predicted)
        commonest = [np.unique(column, return_counts=True)[1].max() for column in cells.T]
        variety = 1 - np.mean(commonest) / len(cells)
    else:
        actual = task.kind.perfect_predictions(truth)
        if measure == "ranks":
            cells, actual = (pd.DataFrame(x).rank(pct=True).to_numpy() for x in (predicted, actual))
        else:
            # Clipping keeps one wild value from hiding a copy.
            low, high = actual.min(axis=0), actual.max(axis=0)
            cells = predicted.clip(2 * low - high, 2 * high - low)
        error = np.abs(cells - actual).mean()
        variety = np.abs(cells - np.median(cells, axis=0)).mean()
    kept = cells.astype(np.float32) if measure == "ranks" else cells
    return _Sketch(kept.ravel(), _SHARE_OF_ERROR * float(min(error, variety)))


def _distances(measure: Measure, files: list[_File]) -> Array:
    sketches = [file.sketches[measure].cells for file in files]
    distances = np.zeros((len(files), len(files)))
    for start in range(0, len(files), _BLOCK):
        block = np.array(sketches[start : start + _BLOCK])
        for i in range(start, len(files)):
            apart = block != sketches[i] if measure == "rows" else abs(block - sketches[i])
            distances[i, start : start + _BLOCK] = apart.mean(axis=1)
    return np.asarray(np.maximum(distances, distances.T))


def _pairs(measure: Measure, files: list[_File]) -> Iterator[Pair]:
    distances = _distances(measure, files)
    nearest = [_nearest_teams(row, files) for row in distances]
    ceilings = np.array([0 if file.common else file.sketches[measure].ceiling for file in files])

    def usual(i: int, teams: tuple[TeamId, TeamId]) -> float:
        others = [distance for team, distance in nearest[i].items() if team not in teams]
        return float(min([ceilings[i], *others[_NEIGHBOUR - 1 : _NEIGHBOUR]]))

    for i, file in enumerate(files):
        if file.common:
            continue
        for teams in combinations(file.teams, 2):
            yield _pair(measure, teams, distance=0, usual=usual(i, teams), identical=True)
        cells = len(file.sketches[measure].cells)
        limits = _UNUSUAL[measure] * np.minimum(ceilings[:i], ceilings[i])
        for j in np.flatnonzero(distances[i, :i] < limits):
            for teams in ((a, b) for a in files[j].teams for b in file.teams if a != b):
                yardstick = min(usual(i, teams), usual(int(j), teams))
                if _unusual(measure, distances[i, j], yardstick, cells=cells):
                    yield _pair(measure, teams, distance=distances[i, j], usual=yardstick)


def _nearest_teams(distances: Array, files: list[_File]) -> dict[TeamId, float]:
    """The teams nearest to one file, nearest first, with two to spare for the pair itself."""
    nearest: dict[TeamId, float] = {}
    for j in np.argsort(distances, kind="stable"):
        for team in files[j].teams:
            nearest.setdefault(team, float(distances[j]))
        if len(nearest) >= _NEIGHBOUR + 2:
            break
    return nearest


def _unusual(measure: Measure, distance: float, usual: float, *, cells: int) -> bool:
    # The square root of a count has a standard deviation of about a half.
    rare = np.sqrt(usual * cells) - np.sqrt(distance * cells) > _DEVIATIONS / 2
    return bool(distance < _UNUSUAL[measure] * usual and (rare or measure != "rows"))


def _strength(pair: Pair) -> tuple[bool, float, float]:
    return not pair.identical, pair.distance / pair.usual if pair.usual else 1.0, -pair.usual


def _pair(
    measure: Measure,
    teams: tuple[TeamId, TeamId],
    *,
    distance: float,
    usual: float,
    identical: bool = False,
) -> Pair:
    def amount(value: float) -> str:
        if measure == "rows":
            return f"in {100 * value:.2g}% of the rows"
        if measure == "ranks":
            return f"by {100 * value:.2g}% of the ranking for an average row"
        return f"by {float(f'{value:.2g}'):g} on average"

    seen = "are identical" if identical else f"differ {amount(distance)}"
    expected = (
        f"independent models of this quality would be expected to differ {amount(usual)} or more"
        if usual
        else "these files leave independent models little room to differ"
    )
    text = (
        f"These teams’ predictions {seen}; {expected}. It may be worth asking how they were made: "
        "the same method or tutorial can have this effect too."
    )
    return Pair(*teams, identical, measure, float(distance), usual, text)


def _shared(file: _File) -> SharedFile:
    cause = (
        "It predicts the same for every row, so the match means nothing."
        if file.constant
        else "That usually points to a common source, such as the starter notebook; "
        "if it matches none that you know, it is worth a look."
    )
    return SharedFile(file.teams, file.constant, f"{len(file.teams)} teams sent one file. {cause}")
