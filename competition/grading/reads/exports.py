"""The gradebook as a file: whole, or in the shape that Canvas or Moodle imports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from competition.access import Seat
from competition.core.reads.students import Student
from competition.errors import Conflict, NotFound
from competition.grading.reads import gradebook
from competition.grading.reads.gradebook import Grade, Gradebook
from competition.grading.rules import holds
from competition.grading.rules.holds import Code
from competition.grading.rules.schemes import Scheme
from competition.infra import sheets
from competition.infra.sheets import Cell, Rows, Sheet
from scoring.tables.messages import some

# The name of the row in which a Canvas gradebook has each column's maximum.
POINTS_POSSIBLE = "Points Possible"
WHOLE_CSV, WHOLE_XLSX = "gradebook.csv", "gradebook.xlsx"
CANVAS, MOODLE = "gradebook-canvas.csv", "gradebook-moodle.csv"
WHOLE = (WHOLE_CSV, WHOLE_XLSX)
NAMES = (*WHOLE, CANVAS, MOODLE)
NEEDS_ROSTER = "Canvas and Moodle know students by their ids or addresses. Upload a roster first."

COLUMNS: dict[str, Callable[[Grade], Cell]] = {
    "name": attrgetter("student.name"),
    "student_id": attrgetter("student.student_id"),
    "email": attrgetter("student.email"),
    "login": attrgetter("student.login"),
    "username": attrgetter("student.username"),
    "section": attrgetter("student.section"),
    "team": attrgetter("student.team"),
    "roster_team": attrgetter("student.roster_team"),
    "on_roster": lambda grade: "yes" if grade.student.entry_id else "no",
    "status": attrgetter("status"),
    "submissions": attrgetter("student.submissions"),
    "own_submissions": attrgetter("student.own_submissions"),
    "public_score": lambda grade: grade.public.score if grade.public else None,
    "public_rank": lambda grade: grade.public.rank if grade.public else None,
    "private_score": lambda grade: grade.private.score if grade.private else None,
    "private_rank": lambda grade: grade.private.rank if grade.private else None,
    "baselines_beaten": attrgetter("beaten"),
    "points": attrgetter("points"),
}
MOODLE_IDENTIFIERS = {"ID number": "student_id", "Email address": "email", "Username": "login"}


@dataclass(frozen=True)
class Assignment:
    """A column for Canvas or Moodle, with one number for each student."""

    # Not a title: Canvas skips a heading with “Final Score” in it, and takes “(2)” for an id.
    slug: str
    possible: float | None
    points: Sequence[float | None]


def export(seat: Seat, name: str, *, part: str = "") -> Sheet:
    """`part` limits the file to the part with that number, such as a checkpoint."""
    require_known(name)
    book, slug = gradebook.for_staff(seat), seat.competition.slug
    if part:
        book, slug = _only_part(book, part), f"{slug}-part-{part}"
    if name in WHOLE:
        return whole_sheet(slug, name, _whole_rows(book))
    if reason := why_not_importable(book):
        raise Conflict(reason)
    grades = [grade for grade in _enrolled(book) if grade.is_final]
    assignment = Assignment(slug, book.possible, [grade.final_points for grade in grades])
    return import_sheet(slug, name, [grade.student for grade in grades], [assignment])


def require_known(name: str) -> None:
    if name not in NAMES:
        raise NotFound(f"The gradebook comes as {', '.join(NAMES)}.")


def whole_sheet(slug: str, name: str, rows: Rows) -> Sheet:
    write = sheets.as_csv if name == WHOLE_CSV else sheets.as_xlsx
    return write(f"{slug}-{name}", rows)


def import_sheet(
    slug: str, name: str, students: Sequence[Student], assignments: Sequence[Assignment]
) -> Sheet:
    """Students who are held must be left out: in Canvas an empty cell clears a grade."""
    if name == CANVAS:
        heads, who = _canvas_columns(students)
        possible = [
            [POINTS_POSSIBLE, *[None] * (len(heads) - 1), *(a.possible for a in assignments)]
        ]
    else:
        (heads, who), possible = _moodle_columns(students), []
    points = zip(*(assignment.points for assignment in assignments), strict=True)
    body = [[*known, *own] for known, own in zip(who, points, strict=True)]
    headings = [*heads, *(f"Shakeup {assignment.slug}" for assignment in assignments)]
    return sheets.as_csv(f"{slug}-{name}", [headings, *possible, *body], encoding="utf-8")


def _only_part(book: Gradebook, number: str) -> Gradebook:
    rule = next((rule for rule in book.rules if str(rule.number) == number), None)
    if rule is None or book.scheme is None:
        raise NotFound("The scheme has no such part.")
    index = rule.number - 1
    return replace(
        book,
        grades=[grade.only_part(index) for grade in book.grades],
        scheme=Scheme((book.scheme.parts[index],)),
        rules=[],
        possible=rule.possible,
        holds=[one for one in book.holds if one.holds_part(index)],
    )


def why_not_importable(book: Gradebook) -> str | None:
    """Canvas and Moodle show students whatever is imported, with no room for a caveat."""
    if book.provisional:
        return f"Canvas and Moodle get final points only. {book.provisional}"
    if book.scheme is None:
        return "Canvas and Moodle need points. Save a grading scheme first."
    if not _enrolled(book):
        return NEEDS_ROSTER
    return None


def _enrolled(book: Gradebook) -> list[Grade]:
    """The graded students on the roster. Moodle abandons an import at an unknown student."""
    graded = (grade for grade in book.grades if grade.student.is_graded)
    return [grade for grade in graded if grade.student.entry_id and not grade.student.dropped]


def _whole_rows(book: Gradebook) -> Rows:
    """Scripts rely on the order of the columns, so those of the parts come after the fixed ones."""
    shared = [book.possible, book.source]
    adjusted = any(grade.late_penalty is not None or grade.override for grade in book.grades)
    rules = book.rules if book.rules and (adjusted or len(book.rules) > 1) else []
    heads: list[Cell] = [*COLUMNS, "points_possible", "points_from"]
    heads += ["public_submission", "private_submission"]
    if rules:
        heads += [*(f"points: {rule.title}" for rule in rules), "late_penalty", "override"]
    marked = bool(book.scheme and book.scheme.marked)
    if marked:
        heads.append("mark_missing")
    rows = [[*heads, "holds"]]
    for grade in book.grades:
        scored = [row.submission_id if row else None for row in (grade.public, grade.private)]
        rows.append([*(cell(grade) for cell in COLUMNS.values()), *shared, *scored])
        if rules:
            rows[-1] += [*grade.parts, grade.late_penalty, grade.points if grade.override else None]
        if marked:
            rows[-1].append("yes" if Code.UNMARKED in (one.code for one in grade.holds) else "no")
        rows[-1].append(holds.sentence(grade.holds))
    return rows


def _canvas_columns(students: Sequence[Student]) -> tuple[list[str], Rows]:
    who = [[s.name, s.canvas_id, s.student_id, s.login or s.email, s.section] for s in students]
    return ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"], who


def _moodle_columns(students: Sequence[Student]) -> tuple[list[str], Rows]:
    # Moodle can give the grade of a row with an empty identifier to the student above it.
    lacking = {
        label: [student.name for student in students if not getattr(student, field)]
        for label, field in MOODLE_IDENTIFIERS.items()
    }
    complete = {label: MOODLE_IDENTIFIERS[label] for label in lacking if not lacking[label]}
    if not complete:
        nearest = min(lacking, key=lambda label: len(lacking[label]))
        raise Conflict(
            "Moodle needs one kind of identifier that every student has. "
            f"Upload a roster with the column “{nearest}” filled in for {some(lacking[nearest])}."
        )
    who = [[s.name, *(getattr(s, field) for field in complete.values())] for s in students]
    return ["Full name", *complete], who
