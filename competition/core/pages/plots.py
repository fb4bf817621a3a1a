"""Small line charts of scores, laid out in percent for parts/plot.html."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from competition.core.rules import schedule
from competition.models import Competition

Point = tuple[float, float]
LEFT, RIGHT, TOP, BOTTOM = 2, 98, 10, 92


@dataclass(frozen=True)
class Series:
    name: str
    colour: int
    points: list[Point]
    path: list[Point]


@dataclass(frozen=True)
class Plot:
    lines: list[Series]
    # The horizontal grid lines: each one's height and score.
    rules: list[Point]


def _scale(value: float, low: float, high: float, start: float, end: float) -> float:
    share = (value - low) / (high - low) if high > low else 0.5
    return round(start + share * (end - start), 2)


def by_submission(
    competition: Competition, scores: Mapping[str, Sequence[float | None]]
) -> Plot | None:
    """Each series has a score, or None, for each submission in turn."""
    series = {
        name: [(place, score) for place, score in enumerate(listed) if score is not None]
        for name, listed in scores.items()
    }
    return plot(competition, series)


def plot(
    competition: Competition,
    series: Mapping[str, Sequence[Point]],
    *,
    steps_until: float | None = None,
) -> Plot | None:
    """Better is always up. With `steps_until`, each score holds until the next or until then."""
    everything = [point for points in series.values() for point in points]
    if len(everything) < 2:
        return None
    xs, scores = zip(*everything, strict=True)
    first, last = min(xs), max(*xs, steps_until or max(xs))
    low, high = min(scores), max(scores)
    metric = schedule.revision(competition).task.metric
    edges = (BOTTOM, TOP) if metric.higher_is_better else (TOP, BOTTOM)
    lines = []
    for colour, (name, points) in enumerate(series.items()):
        placed = [
            (_scale(x, first, last, LEFT, RIGHT), _scale(y, low, high, *edges)) for x, y in points
        ]
        if placed:
            lines.append(Series(name, colour, placed, _stepped(placed) if steps_until else placed))
    marks = sorted({low, float(f"{low / 2 + high / 2:.4g}"), high})
    rules = [(_scale(mark, low, high, *edges), mark) for mark in marks if low <= mark <= high]
    return Plot(lines, rules)


def _stepped(points: list[Point]) -> list[Point]:
    ends = [*(x for x, _ in points[1:]), RIGHT]
    return [p for (x, y), end in zip(points, ends, strict=True) for p in ((x, y), (end, y))]
