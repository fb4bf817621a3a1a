"""Reading the points as they were last calculated. `actions.points` stores them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from pydantic import TypeAdapter

from competition.core.rules import schedule
from competition.grading.reads import evidence
from competition.grading.rules import schemes
from competition.grading.rules.assessing import ExplanationLine, Rule
from competition.grading.rules.holds import Code, Hold, HoldText, distinct_texts
from competition.grading.rules.outcome import Outcome, StudentOutcome, outcome
from competition.models import Competition, Evaluation, PointsEdition, StoredPoints, Team, compiled


@dataclass(frozen=True)
class Summary:
    """The part of the outcome that is the same for the whole class."""

    rules: list[Rule]
    possible: float | None
    # Each hold, with the number of students who have it.
    holds: list[tuple[HoldText, int]]
    # Like `holds`, but a student's own hold counts only if it is on a past checkpoint.
    checkpoint_holds: list[tuple[HoldText, int]] = field(default_factory=list)

    @classmethod
    def from_outcome(cls, book: Outcome) -> "Summary":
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
            _hold_counts(book, lambda _: True),
            _hold_counts(book, lambda one: any(map(one.holds_part, passed))),
        )


def _hold_counts(book: Outcome, wanted: Callable[[Hold], bool]) -> list[tuple[HoldText, int]]:
    counts = Counter(dict.fromkeys(distinct_texts(book.holds), 0))
    for grade in book.grades:
        counts.update(distinct_texts(one for one in grade.holds if wanted(one)))
    return list(counts.items())


@dataclass(frozen=True)
class StudentLine:
    status: str
    points: float | None
    explanation: list[ExplanationLine]
    holds: list[HoldText]

    @classmethod
    def from_outcome(cls, grade: StudentOutcome) -> "StudentLine":
        return cls(grade.status, grade.points, grade.explanation, grade.hold_texts)


SUMMARY_JSON, LINE_JSON = TypeAdapter(Summary), TypeAdapter(StudentLine)


@compiled.rows
def _editions(competition_id: int) -> QuerySet[PointsEdition]:
    return PointsEdition.objects.filter(competition=competition_id)


@compiled.rows
def _lines(competition_id: int, key: str) -> QuerySet[StoredPoints, Any]:
    own = StoredPoints.objects.filter(competition=competition_id, student=key)
    return own.values_list("line", flat=True)


def edition_of(competition: Competition) -> PointsEdition | None:
    return next(iter(_editions(competition.pk)), None)


def summary_and_line(
    competition: Competition, key: str | None = None, team: Team | None = None, *, now: datetime
) -> tuple[Summary, StudentLine | None]:
    """The summary, and the line of the student with `key`, who is in `team`.

    If the stored points are too old, they are recalculated but not stored.
    """
    edition = edition_of(competition)
    if edition and _is_recent_enough(edition, competition, team, now=now):
        stored = _lines(competition.pk, key) if key else []
        line = LINE_JSON.validate_python(stored[0]) if stored else None
        return SUMMARY_JSON.validate_python(edition.summary), line
    book = outcome(evidence.load(competition, schemes.in_force(competition), now=now))
    own = (StudentLine.from_outcome(grade) for grade in book.grades if grade.student.key == key)
    return Summary.from_outcome(book), next(own, None)


def is_fresh(edition: PointsEdition, *, now: datetime) -> bool:
    return edition.recorded == edition.changes and not (edition.due_at and edition.due_at <= now)


def allowed_lag(edition: PointsEdition) -> timedelta:
    """How old other teams' scores may be in provisional points. Large classes are slower."""
    return edition.students * timedelta(milliseconds=15)


def _is_recent_enough(
    edition: PointsEdition, competition: Competition, team: Team | None, *, now: datetime
) -> bool:
    """While the class submits, other teams' scores may be a few seconds old, as on the board."""
    if is_fresh(edition, now=now):
        return True
    recent = edition.edition == competition.edition and now < edition.true_until + allowed_lag(
        edition
    )
    provisional = edition.summary and any(rule["provisional"] for rule in edition.summary["rules"])
    if not (recent and provisional) or schedule.is_revealed(competition):
        return False
    since = Q(created_at__gte=edition.read_at) | Q(finished_at__gte=edition.read_at)
    return not (team and Evaluation.objects.filter(since, submission__team=team).exists())
