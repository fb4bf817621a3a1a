"""The points as they were last worked out. `actions.points` writes them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Q
from pydantic import TypeAdapter

from competition.core.rules import schedule
from competition.grading.rules import evidence, schemes
from competition.grading.rules.assessing import Line, Rule
from competition.grading.rules.holds import Code, Hold, Told, told
from competition.grading.rules.outcome import Outcome, StudentOutcome, outcome
from competition.models import Competition, Evaluation, PointsEdition, Team


@dataclass(frozen=True)
class Summary:
    """What all students' points have in common."""

    rules: list[Rule]
    possible: float | None
    # Each hold, with the number of students who have it.
    holds: list[tuple[Told, int]]
    # The same, of the students' holds only those on a checkpoint that has passed.
    checkpoint_holds: list[tuple[Told, int]] = field(default_factory=list)

    @classmethod
    def of(cls, book: Outcome) -> "Summary":
        parts = book.scheme.parts if book.scheme else ()
        ahead = [one for one in book.holds if one.code == Code.CHECKPOINT_AHEAD]
        passed = [
            index
            for index, part in enumerate(parts)
            if part.at and not any(one.holds_part(index) for one in ahead)
        ]
        return cls(
            book.rules,
            book.possible,
            _counted(book, lambda _: True),
            _counted(book, lambda one: any(map(one.holds_part, passed))),
        )


def _counted(book: Outcome, wanted: Callable[[Hold], bool]) -> list[tuple[Told, int]]:
    counts = Counter(dict.fromkeys(told(book.holds), 0))
    for grade in book.grades:
        counts.update(told(one for one in grade.holds if wanted(one)))
    return list(counts.items())


@dataclass(frozen=True)
class StudentLine:
    status: str
    points: float | None
    explanation: list[Line]
    holds: list[Told]

    @classmethod
    def of(cls, grade: StudentOutcome) -> "StudentLine":
        return cls(grade.status, grade.points, grade.explanation, grade.told_holds)


SUMMARY, LINE = TypeAdapter(Summary), TypeAdapter(StudentLine)


def read(
    competition: Competition, key: str | None = None, team: Team | None = None, *, now: datetime
) -> tuple[Summary, StudentLine | None]:
    """With the line of one student, who is in that team. What is out of date is worked out."""
    edition = PointsEdition.objects.filter(competition=competition).first()
    if edition and _serves(edition, competition, team, now=now):
        row = competition.stored_points.filter(student=key).first() if key else None
        line = LINE.validate_python(row.line) if row else None
        return SUMMARY.validate_python(edition.summary), line
    book = outcome(evidence.read(competition, schemes.saved(competition), now=now))
    own = (StudentLine.of(grade) for grade in book.grades if grade.student.key == key)
    return Summary.of(book), next(own, None)


def is_fresh(edition: PointsEdition, *, now: datetime) -> bool:
    return edition.recorded == edition.changes and not (edition.due_at and edition.due_at <= now)


def lag(edition: PointsEdition) -> timedelta:
    """How old other teams' scores may be in provisional points. A larger class costs more."""
    return edition.students * timedelta(milliseconds=15)


def _serves(
    edition: PointsEdition, competition: Competition, team: Team | None, *, now: datetime
) -> bool:
    """While the class submits, other teams' scores may be a few seconds old, as on the board."""
    if is_fresh(edition, now=now):
        return True
    recent = edition.edition == competition.edition and now < edition.true_until + lag(edition)
    provisional = edition.summary and any(rule["provisional"] for rule in edition.summary["rules"])
    if not (recent and provisional) or schedule.is_revealed(competition):
        return False
    since = Q(created_at__gte=edition.read_at) | Q(finished_at__gte=edition.read_at)
    return not (team and Evaluation.objects.filter(since, submission__team=team).exists())
