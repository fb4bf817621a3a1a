"""The course's gradebook: each competition's points, and their sum."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.utils import timezone

from competition.access import CourseSeat
from competition.core.reads.students import Student
from competition.courses.reads import course_contents
from competition.errors import NotFound
from competition.grading.reads import gradebook, settled
from competition.grading.reads.gradebook import Grade, Gradebook
from competition.grading.reads.settled import SettledBook, SettledGrade
from competition.grading.rules import schemes
from competition.grading.rules.holds import HoldText
from competition.models import Competition


def sum_points(points: Iterable[float | None]) -> float | None:
    """The sum in decimal arithmetic, or None if there is nothing to add."""
    given = [schemes.exact(one) for one in points if one is not None]
    return float(sum(given)) if given else None


@dataclass(frozen=True)
class Column:
    competition: Competition
    book: Gradebook | SettledBook

    @property
    def provisional(self) -> str | None:
        """Why the column's points may still change. Without a scheme it has no points."""
        return self.book.provisional if self.competition.grading else None

    @property
    def is_final(self) -> bool:
        return bool(self.book.scheme) and not self.provisional


@dataclass(frozen=True)
class StudentRow:
    student: Student
    # One for each column. None if the student is not on the roster and did not join.
    grades: list[Grade | SettledGrade | None]
    dropped: bool

    @property
    def points(self) -> list[float | None]:
        return [grade.points if grade else None for grade in self.grades]

    @property
    def held(self) -> list[Sequence[HoldText]]:
        return [grade.hold_texts if grade else [] for grade in self.grades]

    @property
    def is_final(self) -> bool:
        return not any(self.held)

    @property
    def on_roster(self) -> bool:
        return self.student.entry_id is not None and not self.dropped

    @property
    def is_graded(self) -> bool:
        return any(grade.student.is_graded for grade in self.grades if grade)

    @property
    def total(self) -> float | None:
        return sum_points(self.points)


@dataclass(frozen=True)
class CourseGradebook:
    columns: list[Column]
    lines: list[StudentRow]

    @property
    def possible(self) -> float | None:
        return sum_points(column.book.possible for column in self.columns)

    @property
    def provisional(self) -> list[Column]:
        return [column for column in self.columns if column.provisional]


def for_file(seat: CourseSeat) -> CourseGradebook:
    """Grades that leave Shakeup are always calculated from the facts."""
    seats = course_contents.launched(seat)
    return _combine(seat, [Column(one.competition, gradebook.for_staff(one)) for one in seats])


def for_class(seat: CourseSeat) -> CourseGradebook:
    return _combine(seat, [_column(one.competition) for one in course_contents.launched(seat)])


def for_student(seat: CourseSeat, key: str) -> CourseGradebook:
    """The gradebook with only this student's row."""
    seats = course_contents.launched(seat)
    totals = _combine(seat, [_column(one.competition, only=key) for one in seats])
    if not totals.lines:
        raise NotFound("There is no such student.")
    return totals


def _column(competition: Competition, *, only: str | None = None) -> Column:
    stored = settled.book(competition, only=only, now=timezone.now())
    return Column(competition, stored or gradebook.for_competition(competition, only=only))


def _combine(seat: CourseSeat, columns: Sequence[Column]) -> CourseGradebook:
    books = [{grade.student.key: grade for grade in column.book.grades} for column in columns]
    classes = [{key: grade.student for key, grade in book.items()} for book in books]
    dropped = course_contents.dropped_entry_ids(seat.course)
    rows = [
        StudentRow(student, [book.get(key) for book in books], student.entry_id in dropped)
        for key, student in course_contents.distinct_students(classes).items()
    ]
    return CourseGradebook(list(columns), rows)
