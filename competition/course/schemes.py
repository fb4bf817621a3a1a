"""How a score becomes points."""

import math
from dataclasses import dataclass
from enum import StrEnum

from competition.errors import Refused
from competition.models import Competition
from competition.rules import schedule
from scoring.ranking import format_score

MOST_POINTS = 10_000


class Kind(StrEnum):
    BASELINES = "baselines"
    LINEAR = "linear"


@dataclass(frozen=True)
class Scheme:
    kind: Kind
    # For each baseline beaten, or for the whole way from `zero_score` to `full_score`.
    points: float
    # For having any score at all.
    base_points: float = 0
    zero_score: float | None = None
    full_score: float | None = None

    def award(self, score: float, *, beaten: int) -> float:
        share: float = beaten
        if self.kind == Kind.LINEAR:
            assert self.zero_score is not None
            assert self.full_score is not None
            share = min(1, max(0, (score - self.zero_score) / (self.full_score - self.zero_score)))
        return round(self.base_points + share * self.points, 2)

    def possible(self, *, baselines: int) -> float:
        shares = 1 if self.kind == Kind.LINEAR else baselines
        return round(self.base_points + shares * self.points, 2)

    @property
    def description(self) -> str:
        base = f"{self.base_points:g} for any score, plus " if self.base_points else ""
        if self.kind == Kind.BASELINES:
            return f"{base}{self.points:g} for each baseline beaten"
        zero, full = (format_score(score or 0) for score in (self.zero_score, self.full_score))
        return f"{base}0 at a score of {zero}, rising evenly to {self.points:g} at {full}"


def check(competition: Competition, scheme: Scheme) -> None:
    for field in ("points", "base_points"):
        if not 0 <= getattr(scheme, field) <= MOST_POINTS:
            raise Refused(f"Give a number from 0 to {MOST_POINTS:,}.", field=field)
    higher = schedule.revision(competition).task.metric.higher_is_better
    if scheme.kind == Kind.BASELINES:
        return
    zero, full = _score(scheme.zero_score, "zero_score"), _score(scheme.full_score, "full_score")
    if not (full > zero if higher else full < zero):
        better = "higher" if higher else "lower"
        raise Refused(
            f"In this competition {better} is better, so full points need the {better} score.",
            field="full_score",
        )


def _score(score: float | None, field: str) -> float:
    if score is None or not math.isfinite(score):
        raise Refused("A linear scheme needs this score.", field=field)
    return score


def metric_of(competition: Competition) -> str:
    return schedule.revision(competition).task.metric.name


def is_stale(competition: Competition) -> bool:
    """Whether the saved scheme's two scores were meant for another metric."""
    if competition.revision is None or competition.grading.get("kind") != Kind.LINEAR:
        return False
    return bool(competition.grading["metric"] != metric_of(competition))


def saved(competition: Competition) -> Scheme | None:
    if not competition.grading or competition.revision is None or is_stale(competition):
        return None
    fields = {name: value for name, value in competition.grading.items() if name != "metric"}
    return Scheme(**{**fields, "kind": Kind(fields["kind"])})
