"""A scheme for points: its parts, their validation, and how it is stored."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from decimal import Decimal
from enum import StrEnum
from itertools import pairwise
from typing import Any

from pydantic import TypeAdapter

from competition.core.rules import schedule
from competition.errors import Refused
from competition.models import Competition, Status

MOST_POINTS = 10_000
MOST_PARTS = 20
MOST_STEPS = 50
NAME_LENGTH = 60
# In place of a score: the best that any team has.
BEST = "best"
# In a stored scheme: the folder of the competition whose final points were rounded as binary
# floats, and stay so. A copy has another folder, so it takes the scheme without the rounding.
FLOAT_ROUNDED_IN = "float_rounded_in"

# A number, a baseline's name, or BEST.
Target = int | float | str


class Kind(StrEnum):
    STEPS = "steps"
    BASELINES = "baselines"
    LINEAR = "linear"
    RANK = "rank"
    MARKED = "marked"
    ANY_SCORE = "any_score"


class BoardChoice(StrEnum):
    PRIVATE = "private"
    PUBLIC = "public"
    MEAN = "mean"


# The fields that only some kinds have.
FIELDS_BY_KIND = {
    Kind.STEPS: ("steps", "interpolate"),
    Kind.BASELINES: ("points", "baselines", "ties"),
    Kind.LINEAR: ("points", "zero_score", "full_score"),
    Kind.RANK: ("points", "last_points"),
    Kind.MARKED: ("points",),
    Kind.ANY_SCORE: (),
}


@dataclass(frozen=True)
class SchemePart:
    kind: Kind
    points: float = 0
    # The points for having any score at all.
    base_points: float = 0
    name: str = ""
    board: BoardChoice = BoardChoice.PRIVATE
    at: datetime | None = None
    steps: tuple[tuple[Target, float], ...] = ()
    interpolate: bool = False
    # None is every baseline that there is, whenever it was added.
    baselines: tuple[str, ...] | None = None
    ties: bool = False
    zero_score: Target | None = None
    full_score: Target | None = None
    last_points: float = 0
    id: int | None = None

    @property
    def source(self) -> str:
        """The key of the scores that it uses: a board's name, or a checkpoint's time."""
        return self.at.astimezone(UTC).isoformat() if self.at else self.board.value

    @property
    def targets(self) -> list[Target]:
        ends = [end for end in (self.zero_score, self.full_score) if end is not None]
        return [*(target for target, _ in self.steps), *ends]

    @property
    def named_baselines(self) -> list[str]:
        named = [target for target in self.targets if isinstance(target, str) and target != BEST]
        return [*named, *(self.baselines or ())]


@dataclass(frozen=True)
class Scheme:
    parts: tuple[SchemePart, ...]
    rounds_floats: bool = field(default=False, compare=False)

    @classmethod
    def single(cls, kind: Kind, **fields: Any) -> "Scheme":
        return cls((SchemePart(kind, **fields),))

    @property
    def titles(self) -> list[str]:
        return [part.name or f"Part {number}" for number, part in enumerate(self.parts, start=1)]

    @property
    def sources(self) -> set[str]:
        return {part.source for part in self.parts}

    @property
    def marked(self) -> list[SchemePart]:
        return [part for part in self.parts if part.kind == Kind.MARKED]


class RefusedPart(Refused):
    """`index` says which of the scheme's parts is at fault."""

    def __init__(self, refusal: Refused, *, index: int, of: int) -> None:
        where = f"Part {index + 1}: " if of > 1 else ""
        super().__init__(where + refusal.detail, field=refusal.field)
        self.index = index


_PARTS = TypeAdapter(tuple[SchemePart, ...])


def exact(number: float) -> Decimal:
    """The decimal number as it is written, so that 0.1 is exactly a tenth."""
    return Decimal(str(number))


def baseline_names(competition: Competition) -> list[str]:
    """The names of the baselines that have a score or wait for one, the earliest first."""
    named = competition.submissions.exclude(baseline="").filter(
        withdrawn=False,
        evaluations__revision=competition.revision_id,
        evaluations__status__in=(Status.QUEUED, Status.RUNNING, Status.DONE),
    )
    return list(dict.fromkeys(named.order_by("pk").values_list("baseline", flat=True)))


def validated(competition: Competition, scheme: Scheme) -> Scheme:
    """The scheme as it would be saved, with ids. An invalid one is refused."""
    if not 0 < len(scheme.parts) <= MOST_PARTS:
        raise Refused(f"A scheme has 1 to {MOST_PARTS} parts.", field="parts")
    higher = schedule.revision(competition).task.metric.higher_is_better
    known = baseline_names(competition)
    parts: list[SchemePart] = []
    for index, given in enumerate(scheme.parts):
        try:
            part = _normalized(given)
            if part.name and part.name.casefold() in (other.name.casefold() for other in parts):
                raise Refused(f"Another part is called “{part.name}”.", field="name")
            for name, message in _faults(part, higher=higher, known=known):
                raise Refused(message, field=name)
        except Refused as refusal:
            raise RefusedPart(refusal, index=index, of=len(scheme.parts)) from None
        parts.append(part)
    return Scheme(_with_ids(competition, parts))


def _ids_by_name(competition: Competition) -> dict[str, int]:
    """The id of the part that last had each name, even if the part has been removed."""
    scheme = stored(competition)
    present = {part.name: part.id for part in (scheme.parts if scheme else ()) if part.name}
    return {**competition.grading.get("former", {}), **present}


def _last_id(competition: Competition) -> int:
    scheme = stored(competition)
    present = (part.id or 0 for part in (scheme.parts if scheme else ()))
    return max([competition.grading.get("last_id", 0), *present])


def _with_ids(competition: Competition, parts: list[SchemePart]) -> tuple[SchemePart, ...]:
    """Give a part without an id that of its namesake, that of an equal part, or a new one."""
    last, by_name, before = _last_id(competition), _ids_by_name(competition), stored(competition)
    # An id that this competition has never given, as in a scheme taken from another, means nothing.
    parts = [part if 0 < (part.id or 0) <= last else replace(part, id=None) for part in parts]
    taken = [part.id for part in parts if part.id]
    if len(set(taken)) < len(taken):
        raise Refused("Two parts have the same id.", field="parts")
    found = []
    for part in parts:
        if part.id is None:
            equal = (
                one.id for one in (before.parts if before else ()) if replace(one, id=None) == part
            )
            known = (pk for pk in (by_name.get(part.name), *equal) if pk and pk not in taken)
            taken.append(next(known, max([last, *taken]) + 1))
        found.append(replace(part, id=part.id or taken[-1]))
    return tuple(found)


def _normalized(part: SchemePart) -> SchemePart:
    name = " ".join(part.name.split()) or ("Mark" if part.kind == Kind.MARKED else "")
    if part.at and not 2000 <= part.at.year < 2200:
        raise Refused("That year looks like a typing error.", field="at")
    return replace(part, name=name, board=BoardChoice.PUBLIC if part.at else part.board)


def _faults(part: SchemePart, *, higher: bool, known: list[str]) -> Iterator[tuple[str, str]]:
    blank = SchemePart(part.kind)
    for name in sorted(set().union(*FIELDS_BY_KIND.values()).difference(FIELDS_BY_KIND[part.kind])):
        if getattr(part, name) != getattr(blank, name):
            yield name, f"A part of the kind {part.kind} has no {name}."
    amounts = [(name, getattr(part, name)) for name in ("points", "base_points", "last_points")]
    for name, amount in (*amounts, *(("steps", points) for _, points in part.steps)):
        if not 0 <= amount <= MOST_POINTS:
            yield name, f"Points are a number from 0 to {MOST_POINTS:,}."
    if len(part.name) > NAME_LENGTH or not part.name.isprintable():
        yield "name", f"A name is one line of at most {NAME_LENGTH} characters."
    if part.kind == Kind.RANK and part.last_points > part.points:
        yield "last_points", "The last team cannot get more than the first."
    if part.baselines is not None and not 0 < len(part.baselines) == len(set(part.baselines)):
        yield "baselines", "Choose at least one baseline, and each only once."
    scores = [("steps", target) for target, _ in part.steps]
    if part.kind == Kind.LINEAR:
        scores += [(name, getattr(part, name)) for name in ("zero_score", "full_score")]
    named = [("baselines", name) for name in part.baselines or ()]
    for name, target in (*(score for score in scores if score[1] != BEST), *named):
        if isinstance(target, str) and target not in known:
            there = ", ".join(f"“{one}”" for one in known) or "none"
            yield name, f"No baseline is called “{target}”. The baselines are: {there}."
        elif target is None or not (isinstance(target, str) or math.isfinite(target)):
            yield name, "Give a score, or a baseline's name."
    yield from _faults_of_order(part, higher=higher)


def _faults_of_order(part: SchemePart, *, higher: bool) -> Iterator[tuple[str, str]]:
    sign, better = (1, "higher") if higher else (-1, "lower")
    because = f"In this competition {better} is better, so"
    if part.kind == Kind.LINEAR:
        zero, full = part.zero_score, part.full_score
        if zero == BEST:
            yield "zero_score", "The class's best can only be the score for full points."
        numbers = isinstance(zero, int | float) and isinstance(full, int | float)
        if zero == full or (numbers and sign * full < sign * zero):  # type: ignore[operator]
            yield "full_score", f"{because} full points need the {better} score."
    if part.kind == Kind.STEPS:
        if not 0 < len(part.steps) <= MOST_STEPS:
            yield "steps", f"Give 1 to {MOST_STEPS} steps, each a score and its points."
        if len(set(part.targets)) < len(part.steps):
            yield "steps", "Two steps have the same score."
        ordered = sorted((sign * at, got) for at, got in part.steps if not isinstance(at, str))
        if any(later < earlier for (_, earlier), (_, later) in pairwise(ordered)):
            yield "steps", f"{because} a {better} score cannot give fewer points."


def metric_of(competition: Competition) -> str:
    return schedule.revision(competition).task.metric.name


def stored(competition: Competition) -> Scheme | None:
    """The saved scheme, even if it is stale. 0.1.0 stored the fields of one part."""
    grading = competition.grading
    if not grading:
        return None
    parts = _PARTS.validate_python(grading.get("parts", [grading]))
    parts = tuple(_upgraded(part, place) for place, part in enumerate(parts, start=1))
    return Scheme(parts, grading.get(FLOAT_ROUNDED_IN) == competition.folder)


def _upgraded(part: SchemePart, place: int) -> SchemePart:
    """A stored part in today's form. Up to 0.2.0, parts had no ids."""
    if part.kind == Kind.BASELINES:  # 0.1.0 stored a linear part's two scores here, unused.
        part = replace(part, zero_score=None, full_score=None)
    return replace(_normalized(part), id=part.id or place)


def _dumped(parts: Iterable[SchemePart]) -> Any:
    return _PARTS.dump_python(tuple(parts), mode="json", exclude_defaults=True)


def to_store(competition: Competition, scheme: Scheme) -> dict[str, Any]:
    """The new value of `Competition.grading`, for a validated scheme."""
    return {
        "parts": _dumped(scheme.parts),
        "metric": metric_of(competition),
        "former": _ids_by_name(competition),
        "last_id": max(_last_id(competition), *(part.id or 0 for part in scheme.parts)),
    }


def is_stale(competition: Competition) -> bool:
    """Whether the scores in the saved scheme were meant for another metric."""
    scheme = stored(competition)
    if competition.revision is None or scheme is None:
        return False
    numbers = any(not isinstance(t, str) for part in scheme.parts for t in part.targets)
    return numbers and competition.grading["metric"] != metric_of(competition)


def in_force(competition: Competition) -> Scheme | None:
    """The saved scheme, or None if there is none or it is stale."""
    return None if competition.revision is None or is_stale(competition) else stored(competition)


def marked_parts(competition: Competition) -> list[SchemePart]:
    scheme = stored(competition)
    return scheme.marked if scheme else []


def for_copy(source: Competition, *, closes_at: datetime) -> dict[str, Any]:
    """The `grading` of a copy. Checkpoints move with the deadline, by the local clock."""
    scheme, zone = stored(source), source.zone
    if scheme is None:
        return {}
    shift = closes_at.astimezone(zone) - source.closes_at.astimezone(zone)
    parts = (replace(p, at=p.at and p.at.astimezone(zone) + shift) for p in scheme.parts)
    return {"parts": _dumped(parts), "metric": source.grading["metric"]}
