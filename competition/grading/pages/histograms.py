"""The histogram of the class's points, with coordinates in percent for its template."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

BINS = 10
TOP, BOTTOM = 12, 85


@dataclass(frozen=True)
class Bar:
    low: float
    high: float
    students: int
    left: float
    middle: float
    top: float
    height: float


def histogram(points: Sequence[float], *, possible: float) -> list[Bar]:
    """A bar includes its lower end, and the last one also its upper end."""
    cents = [round(100 * one) for one in points]
    most = max(round(100 * possible), *cents, 1)
    counts = Counter(min(BINS - 1, one * BINS // most) for one in cents)
    bars = []
    for index in range(BINS):
        height = round((BOTTOM - TOP) * counts[index] / max(counts.values()), 2)
        low, high = (most * edge / BINS / 100 for edge in (index, index + 1))
        left = 100 * index / BINS
        bars.append(Bar(low, high, counts[index], left, left + 50 / BINS, BOTTOM - height, height))
    return bars
