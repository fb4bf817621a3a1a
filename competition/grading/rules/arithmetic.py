"""The points that one part of a scheme gives for a score, in decimal arithmetic."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from typing import NamedTuple

from competition.grading.rules.schemes import BEST, Kind, SchemePart, Target, exact

ZERO, CENT = Decimal(0), Decimal("0.01")


@dataclass(frozen=True)
class Rivals:
    """The teams' and the baselines' scores on one board, with which a score is compared."""

    higher_is_better: bool
    # One for each team that ranks.
    scores: Sequence[Decimal]
    # The earliest first.
    baselines: Sequence[tuple[str, Decimal]]

    def merit(self, score: Decimal) -> Decimal:
        """The score with its sign set so that more is better. Applied twice, it is the score."""
        return score if self.higher_is_better else -score

    @cached_property
    def merits(self) -> list[Decimal]:
        return sorted(map(self.merit, self.scores))

    @cached_property
    def named(self) -> Mapping[str, Decimal]:
        """The baselines' scores by name. If two share a name, the earlier is used."""
        return dict(reversed(self.baselines))

    def score_of(self, target: Target | None) -> Decimal | None:
        if target == BEST:
            return self.merit(self.merits[-1]) if self.scores else None
        if target is None:
            return None
        return self.named.get(target) if isinstance(target, str) else exact(target)

    def rank(self, score: Decimal) -> int:
        return len(self.merits) - bisect_right(self.merits, self.merit(score)) + 1


class Step(NamedTuple):
    merit: Decimal
    points: Decimal
    target: Target


def rounded(points: Decimal) -> Decimal:
    return points.quantize(CENT, ROUND_HALF_UP)


class Scale:
    """A part of a scheme, with its baselines and “best” resolved to scores on its board."""

    def __init__(self, part: SchemePart, rivals: Rivals, *, rounds_floats: bool = False) -> None:
        self.part, self.rivals, self.rounds_floats = part, rivals, rounds_floats
        self.points, self.base = exact(part.points), exact(part.base_points)

    @cached_property
    def baselines(self) -> Sequence[tuple[str, Decimal]]:
        names, named = self.part.baselines, self.rivals.named
        if names is None:
            return self.rivals.baselines
        return [(name, named[name]) for name in names if name in named]

    @cached_property
    def steps(self) -> list[Step]:
        """The steps, worst first. A linear part has two, which are interpolated."""
        part, rivals = self.part, self.rivals
        given = part.steps
        if part.zero_score is not None and part.full_score is not None:
            given = ((part.zero_score, 0), (part.full_score, part.points))
        scored = [(rivals.score_of(target), points, target) for target, points in given]
        steps = [Step(rivals.merit(s), exact(p), t) for s, p, t in scored if s is not None]
        if part.kind == Kind.LINEAR and (len(steps) < 2 or steps[1].merit <= steps[0].merit):
            return []
        # The class's best is a step only if it is better than all the other steps.
        others = [step.merit for step in steps if step.target != BEST]
        steps = [s for s in steps if s.target != BEST or all(s.merit > one for one in others)]
        # Baselines may lie in another order than expected. A better score never gives less.
        most, rising = ZERO, []
        for step in sorted(steps, key=lambda step: step[:2]):
            most = max(most, step.points)
            rising.append(step._replace(points=most))
        return rising

    @property
    def possible(self) -> Decimal:
        part, most = self.part, self.points
        if part.kind == Kind.STEPS:
            most = max(exact(points) for _, points in part.steps)
        elif part.kind == Kind.BASELINES:
            most *= len(part.baselines or self.baselines)
        if self.rounds_floats:
            return self._as_floats(len(self.baselines) if part.kind == Kind.BASELINES else 1)
        return rounded(self.base + most)

    def beaten(self, score: Decimal) -> list[str]:
        merit = self.rivals.merit
        margins = ((name, merit(score) - merit(theirs)) for name, theirs in self.baselines)
        return [name for name, margin in margins if margin > 0 or (self.part.ties and not margin)]

    def between(self, score: Decimal) -> tuple[Step | None, Step | None]:
        """The best step that the score reaches, and the next one."""
        steps = self.steps
        reached = bisect_right(steps, self.rivals.merit(score), key=lambda step: step.merit)
        return (
            steps[reached - 1] if reached else None,
            steps[reached] if reached < len(steps) else None,
        )

    @property
    def joins_steps(self) -> bool:
        return self.part.interpolate or self.part.kind == Kind.LINEAR

    def earn(self, score: Decimal | None, *, mark: float = 0, ranks: bool = True) -> Decimal:
        """The points for a score and a mark, rounded to two decimals with halves going up."""
        # A dropped student's mark may date from a higher maximum.
        marked = min(exact(mark), self.points)
        if score is None:
            return rounded(marked)
        kind = self.part.kind
        if self.rounds_floats:
            return self._as_floats(self._float_share(score))
        if kind in (Kind.STEPS, Kind.LINEAR):
            earned = self._by_steps(score)
        elif kind == Kind.BASELINES:
            earned = self.points * len(self.beaten(score))
        elif kind == Kind.RANK:
            earned = self._by_rank(score) if ranks else ZERO
        else:
            earned = marked
        return rounded(self.base + earned)

    def _by_steps(self, score: Decimal) -> Decimal:
        low, high = self.between(score)
        if low is None:
            return ZERO
        if high is None or not self.joins_steps:
            return low.points
        # Dividing last keeps an exact half exact.
        gained = (self.rivals.merit(score) - low.merit) * (high.points - low.points)
        return low.points + gained / (high.merit - low.merit)

    def _by_rank(self, score: Decimal) -> Decimal:
        fall = (self.points - exact(self.part.last_points)) * (self.rivals.rank(score) - 1)
        return self.points - fall / max(1, len(self.rivals.scores) - 1)

    def _float_share(self, score: Decimal) -> float:
        if self.part.kind == Kind.BASELINES:
            return len(self.beaten(score))
        zero, full = (float(target) for target in self.part.targets)
        return min(1, max(0, (float(score) - zero) / (full - zero)))

    def _as_floats(self, share: float) -> Decimal:
        return exact(round(float(self.part.base_points + share * self.part.points), 2))
