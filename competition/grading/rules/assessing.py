"""Adding up a student's points over all parts, and explaining them line by line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from competition.core.rules import schedule
from competition.grading.rules import holds, wording
from competition.grading.rules.arithmetic import ZERO, Rivals, Scale, rounded
from competition.grading.rules.holds import Hold
from competition.grading.rules.schemes import Kind, Scheme, exact
from competition.grading.rules.scores import Scores
from competition.models import Competition


@dataclass(frozen=True)
class Mark:
    points: float | None = None
    comment: str = ""


@dataclass(frozen=True)
class Work:
    """The scores and marks that one student is graded on. Marks are keyed by the part's name."""

    on_time: Scores = field(default_factory=dict)
    late: Scores = field(default_factory=dict)
    marks: Mapping[str, Mark] = field(default_factory=dict)


@dataclass(frozen=True)
class ExplanationLine:
    """One line of an explanation. The lines' points add up to the student's."""

    title: str
    points: float
    possible: float | None
    reason: str
    comment: str = ""


@dataclass(frozen=True)
class Rule:
    """The description of one part of the scheme, for pages and the API."""

    number: int
    title: str
    sentence: str
    possible: float
    is_checkpoint: bool
    # The text of the class's holds on this part, if it has any.
    provisional: str | None


@dataclass(frozen=True)
class Override:
    points: float
    # For staff only.
    reason: str
    by: str
    at: datetime


class Assessment(NamedTuple):
    work: Work
    # Each part's points, with late files if `late_counts`.
    parts: list[Decimal]
    on_time: Decimal
    # The total with late files, before the penalty. None without a late file.
    late: Decimal | None
    late_counts: bool
    total: Decimal


class Assessor:
    """Applies one scheme to each student's `Work`."""

    def __init__(
        self,
        competition: Competition,
        scheme: Scheme,
        rivals: Mapping[str, Rivals],
        class_holds: Sequence[Hold],
    ) -> None:
        self.competition, self.scheme, self.class_holds = competition, scheme, class_holds
        self.sources = [part.source for part in scheme.parts]
        self.scales = [
            Scale(part, rivals[part.source], rounds_floats=scheme.rounds_floats)
            for part in scheme.parts
        ]
        self.penalty = rounded(exact(self.competition.late_penalty or 0))

    @cached_property
    def rules(self) -> list[Rule]:
        return [
            Rule(
                number=number,
                title=title,
                sentence=wording.sentence(self.competition, scale.part),
                possible=float(scale.possible),
                is_checkpoint=bool(scale.part.at),
                provisional=self._why_provisional(number - 1),
            )
            for number, (title, scale) in enumerate(
                zip(self.scheme.titles, self.scales, strict=True), start=1
            )
        ]

    def _why_provisional(self, index: int) -> str | None:
        return holds.sentence(one for one in self.class_holds if one.holds_part(index)) or None

    @property
    def possible(self) -> float:
        return float(sum(scale.possible for scale in self.scales))

    def _score(self, index: int, work: Work, *, late: bool) -> tuple[Decimal | None, bool]:
        """A part's score, and whether it is a late file's. A team keeps its on-time rank."""
        source = self.sources[index]
        keeps = self.scales[index].part.kind == Kind.RANK and source in work.on_time
        if late and source in work.late and not keeps:
            return work.late[source], True
        return work.on_time.get(source), False

    def _mark(self, index: int, work: Work) -> Mark:
        part = self.scales[index].part
        return work.marks.get(part.name, Mark()) if part.kind == Kind.MARKED else Mark()

    def _earned(self, work: Work, *, late: bool) -> list[Decimal]:
        earned = []
        for index, scale in enumerate(self.scales):
            score, is_late = self._score(index, work, late=late)
            mark = self._mark(index, work).points or 0
            earned.append(scale.earn(score, mark=mark, ranks=not is_late))
        return earned

    def assess(self, work: Work) -> Assessment:
        parts = self._earned(work, late=False)
        on_time = sum(parts, ZERO)
        if not work.late:
            return Assessment(work, parts, on_time, None, False, on_time)
        late_parts = self._earned(work, late=True)
        late = sum(late_parts, ZERO)
        if late - self.penalty > on_time:
            return Assessment(work, late_parts, on_time, late, True, late - self.penalty)
        return Assessment(work, parts, on_time, late, False, on_time)

    def explain(
        self, assessment: Assessment, override: Override | None = None
    ) -> list[ExplanationLine]:
        lines, work = [], assessment.work
        for index, (rule, scale) in enumerate(zip(self.rules, self.scales, strict=True)):
            score, late = self._score(index, work, late=assessment.late_counts)
            mark, revealed = self._mark(index, work), schedule.is_revealed(self.competition)
            marked = mark.points is not None
            reason = wording.reason(scale, score, revealed=revealed, late=late, marked=marked)
            points = float(assessment.parts[index])
            lines.append(ExplanationLine(rule.title, points, rule.possible, reason, mark.comment))
        if assessment.late is not None:
            lines.append(self._late_line(assessment, assessment.late))
        if override:
            when = schedule.format_time(self.competition, override.at)
            text = f"{override.by} set the points to {wording.number(override.points)} on {when}."
            difference = exact(override.points) - assessment.total
            lines.append(ExplanationLine("Override", float(difference), None, text))
        return lines

    def _late_line(self, assessment: Assessment, late: Decimal) -> ExplanationLine:
        figures = (late, self.penalty, assessment.on_time)
        gross, penalty, on_time = map(wording.number, figures)
        verdict = "more" if assessment.late_counts else "no more"
        return ExplanationLine(
            "Late files",
            float(ZERO - self.penalty) if assessment.late_counts else 0.0,
            None,
            f"With late files the points are {gross}, less a penalty of {penalty}. "
            f"That is {verdict} than the {on_time} earned on time.",
        )
