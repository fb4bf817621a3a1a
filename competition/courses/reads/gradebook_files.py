"""The course's gradebook as a file. Canvas and Moodle get the columns that are final."""

from competition.access import CourseSeat
from competition.courses.reads import course_gradebook
from competition.courses.reads.course_gradebook import CourseGradebook, StudentRow
from competition.errors import Conflict
from competition.grading.reads import exports
from competition.grading.reads.exports import Assignment
from competition.grading.rules import holds
from competition.infra.sheets import Cell, Rows, Sheet

ABOUT = ("name", "student_id", "email", "login", "username", "section")
BEFORE, AFTER = (
    (*ABOUT, "on_roster", "graded"),
    ("total", "points_possible", "provisional", "holds"),
)


def export(seat: CourseSeat, name: str, *, total: bool = False) -> Sheet:
    """A platform adds up its columns, so it gets either the competitions or the `total`."""
    exports.require_known(name)
    book, slug = course_gradebook.for_file(seat), seat.course.slug
    if name in exports.WHOLE:
        return exports.whole_sheet(slug, name, _all_rows(book))
    if reason := why_not_importable(book, total=total):
        raise Conflict(reason)
    final = [at for at, column in enumerate(book.columns) if column.is_final]
    lines = [line for line in _enrolled(book) if not any(line.held[at] for at in final)]
    assignments = [
        Assignment(column.competition.slug, column.book.possible, [one.points[at] for one in lines])
        for at, column in enumerate(book.columns)
        if at in final
    ]
    if total:
        assignments = [Assignment(f"{slug} total", book.possible, [line.total for line in lines])]
        slug += "-total"
    return exports.import_sheet(slug, name, [line.student for line in lines], assignments)


def why_not_importable(book: CourseGradebook, *, total: bool = False) -> str | None:
    if total and book.provisional:
        return "Canvas and Moodle get final points only, and the total is provisional."
    if not any(column.is_final for column in book.columns):
        return "Canvas and Moodle get final points only, and no competition has any yet."
    return None if _enrolled(book) else exports.NEEDS_ROSTER


def _enrolled(book: CourseGradebook) -> list[StudentRow]:
    return [line for line in book.lines if line.on_roster and line.is_graded]


def _all_rows(book: CourseGradebook) -> Rows:
    slugs = [column.competition.slug for column in book.columns]
    # A competition may be called “total”.
    heads = [f"points: {slug}" if slug in BEFORE + AFTER else slug for slug in slugs]
    possible = book.possible
    rows: list[list[Cell]] = [[*BEFORE, *heads, *AFTER]]
    for line in book.lines:
        about = [getattr(line.student, field) for field in ABOUT]
        flags = ["yes" if flag else "no" for flag in (line.on_roster, line.is_graded)]
        held = [(slug, found) for slug, found in zip(slugs, line.held, strict=True) if found]
        provisional = " ".join(slug for slug, _ in held)
        reasons = " ".join(f"{slug}: {holds.sentence(found)}" for slug, found in held)
        rows.append([*about, *flags, *line.points, line.total, possible, provisional, reasons])
    return rows
