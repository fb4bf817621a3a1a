"""A gradebook from the stored points, for pages that show many competitions at once.

It is given only where the stored points are up to date and nobody on the page is held, so it shows
what `gradebook` would calculate.
"""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q

from competition.core.reads import students
from competition.core.reads.students import Student
from competition.core.rules.facts import Decisions
from competition.grading.reads import stored_points
from competition.grading.reads.stored_points import LINE_JSON, SUMMARY_JSON
from competition.grading.rules import schemes
from competition.grading.rules.assessing import ExplanationLine
from competition.grading.rules.schemes import Scheme
from competition.models import Competition, Decision


@dataclass(frozen=True)
class SettledGrade:
    student: Student
    status: str
    points: float | None
    explanation: list[ExplanationLine]
    hold_texts = own_holds = ()


@dataclass(frozen=True)
class SettledBook:
    grades: list[SettledGrade]
    scheme: Scheme
    possible: float | None
    provisional = None
    hold_texts = held = waived = ()


def book(competition: Competition, *, only: str | None, now: datetime) -> SettledBook | None:
    """The class's points, or `only` those of the student with this key. None if not settled."""
    scheme, edition = schemes.in_force(competition), stored_points.edition_of(competition)
    if not (scheme and edition and stored_points.is_fresh(edition, now=now)):
        return None
    summary = SUMMARY_JSON.validate_python(edition.summary)
    if any(only is None or not hold.waivable for hold, _ in summary.holds):
        return None
    shown = students.one_student(competition, only) if only else students.everybody(competition)
    rows = competition.stored_points.all()
    if only:
        if any(_has_waiver(competition, student) for student in shown):
            return None  # Their page offers to put the hold back.
        rows = rows.filter(student__in=[student.key for student in shown])
    lines = {k: LINE_JSON.validate_python(line) for k, line in rows.values_list("student", "line")}
    grades = []
    for student in shown:
        if (line := lines.get(student.key)) is None or line.holds:
            return None
        grades.append(SettledGrade(student, line.status, line.points, line.explanation))
    return SettledBook(grades, scheme, summary.possible)


def _has_waiver(competition: Competition, student: Student) -> bool:
    waivers = Decisions(Q(competition=competition, kind=Decision.Kind.WAIVER))
    return bool(waivers.of(student.participant_id, student.entries))
