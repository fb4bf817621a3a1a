"""The sentences that describe a scheme's parts, and explain the points for a score."""

from collections.abc import Sequence
from decimal import Decimal

from competition.core.rules import schedule
from competition.grading.rules.arithmetic import Scale, Step
from competition.grading.rules.schemes import (
    BEST,
    BoardChoice,
    Kind,
    Scheme,
    SchemePart,
    Target,
    exact,
)
from competition.models import Competition
from scoring.tables.messages import listed


def number(value: float | Decimal) -> str:
    """The number with all of its significant digits, and no trailing zeros."""
    digits = (value if isinstance(value, Decimal) else exact(value)).normalize() + 0
    return f"{digits:f}" if -9 < digits.adjusted() < 15 else f"{digits:g}"


def amount(points: float | Decimal) -> str:
    return f"{number(points)} point{'' if points == 1 else 's'}"


def _listed(words: Sequence[str]) -> str:
    return listed(words, len(words))


def _quoted(names: Sequence[str]) -> str:
    return _listed([f"“{name}”" for name in names])


def _target(target: Target | None) -> str:
    if isinstance(target, str):
        return "the class's best score" if target == BEST else f"the score of “{target}”"
    return number(target or 0)


def _source_phrase(competition: Competition, part: SchemePart) -> str:
    if part.at:
        return f"on the public board as it stood on {schedule.format_time(competition, part.at)}"
    if part.board == BoardChoice.MEAN:
        return "by the mean of the public and the private score of the final that counts"
    return (
        "on the private board"
        if part.board == BoardChoice.PRIVATE
        else "on the public board at the close"
    )


def _points_phrase(part: SchemePart) -> str:
    points = amount(part.points)
    if part.kind == Kind.STEPS:
        steps = _listed([f"{amount(got)} at {_target(target)}" for target, got in part.steps])
        if len(part.steps) == 1:
            return f"{steps} or better"
        between = (
            "rising evenly in between" if part.interpolate else "whichever is the best reached"
        )
        return f"{steps}, {between}"
    if part.kind == Kind.BASELINES:
        which = f"each of {_quoted(part.baselines)} that is" if part.baselines else "each baseline"
        return f"{points} for {which} {'equalled or ' if part.ties else ''}beaten"
    if part.kind == Kind.LINEAR:
        zero, full = _target(part.zero_score), _target(part.full_score)
        return f"0 at {zero}, rising evenly to {points} at {full}"
    if part.kind == Kind.RANK:
        last = number(part.last_points)
        return f"{points} for the first team, falling evenly to {last} for the last"
    return f"up to {points}, marked by staff" if part.kind == Kind.MARKED else ""


def sentence(competition: Competition, part: SchemePart) -> str:
    """Describe a part. No baseline's score is named, so the reveal does not change the text."""
    has_base = part.base_points or part.kind == Kind.ANY_SCORE
    base = f"{amount(part.base_points)} for any score" if has_base else ""
    text = ", plus ".join(filter(None, [base, _points_phrase(part)]))
    if has_base or part.kind != Kind.MARKED:
        text = f"{_source_phrase(competition, part)}: {text}"
    return f"{text[0].upper()}{text[1:]}."


def description(competition: Competition, scheme: Scheme) -> str:
    return " ".join(
        f"{part.name}{' – ' if part.name else ''}{sentence(competition, part)}"
        for part in scheme.parts
    )


def _step(scale: Scale, step: Step) -> str:
    score = number(scale.rivals.merit(step.merit))
    named = f"{_target(step.target)}, " if isinstance(step.target, str) else ""
    return f"{named}{score} ({amount(step.points)})"


def _by_steps(scale: Scale, score: Decimal) -> str:
    low, high = scale.between(score)
    if low and high and scale.joins_steps and scale.rivals.merit(score) != low.merit:
        return f"lies between {_step(scale, low)} and {_step(scale, high)}"
    reached = f"reaches {_step(scale, low)}" if low else ""
    missed = f"does not reach {_step(scale, high)}" if high else ""
    nothing = "earns nothing here, as the score for full points is no better than that for none"
    return ", but ".join(filter(None, [reached, missed])) or nothing


def _by_baselines(scale: Scale, score: Decimal) -> str:
    beaten = scale.beaten(score)
    verb, count = "equals or beats" if scale.part.ties else "beats", len(scale.baselines)
    each = [
        f"“{name}” {number(theirs)}, {'yes' if name in beaten else 'no'}"
        for name, theirs in scale.baselines
    ]
    return f"{verb} {len(beaten)} of {count} baselines" + (f" ({'; '.join(each)})" if each else "")


def reason(scale: Scale, score: Decimal | None, *, revealed: bool, late: bool, marked: bool) -> str:
    part, rivals = scale.part, scale.rivals
    board = "checkpoint" if part.at else part.board.value if revealed else "public"
    words = (
        ["Marked by staff." if marked else "Not marked yet."] if part.kind == Kind.MARKED else []
    )
    if part.kind == Kind.MARKED and not part.base_points:
        return words[0]
    if score is None:
        return " ".join([*words, f"No {board} score."])
    subject = f"The {'late ' if late else ''}{board} score {number(score)}"
    if part.kind in (Kind.STEPS, Kind.LINEAR):
        words.append(f"{subject} {_by_steps(scale, score)}.")
    elif part.kind == Kind.BASELINES:
        words.append(f"{subject} {_by_baselines(scale, score)}.")
    elif part.kind == Kind.RANK:
        rank = "does not rank" if late else f"is rank {rivals.rank(score)} of {len(rivals.scores)}"
        words.append(f"{subject} {rank}.")
    else:
        words.append(f"{subject} counts.")
    if part.base_points:
        words.append(f"Having a score gives {amount(part.base_points)}.")
    return " ".join(words)
