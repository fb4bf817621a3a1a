"""Reading a class list as it comes: from Canvas, from Moodle, or from any sheet."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from competition.course import columns
from scoring.errors import InvalidFile
from scoring.messages import on_lines, quoted
from scoring.tables import FilePath, read_table

MAX_BYTES = 10 * 2**20
MAX_STUDENTS = 5000
MAX_PROBLEMS = 20
LONGEST = {"student_id": 100, "canvas_id": 100}
LABELS = {
    "name": "name",
    "email": "address",
    "student_id": "student id",
    "canvas_id": "Canvas id",
    "login": "login",
    "section": "section",
    "team": "team",
}
TEST_STUDENT = ("Student, Test", "Test Student")
STAFF_ROLE = re.compile(r"teach|instructor|lecturer|manager|designer|observer|\bta\b", re.I)
SUMMARY = re.compile(r"((grand|overall) )?(totals?|sum|average|mean):?", re.I)
NO_VALUE = ("-", "–", "n/a", "#n/a")


@dataclass(frozen=True)
class Listed:
    """A student on a line of the file. `values` has only the fields that the file has."""

    line: int
    values: dict[str, str]


@dataclass(frozen=True)
class ClassList:
    students: list[Listed]
    # The heading that each field was read from.
    columns: dict[str, str]
    notes: list[str]


def key(identifier: str) -> str:
    """Identifiers that differ only in case are one. Look-alikes from other alphabets are not."""
    return identifier.lower() if identifier.isascii() else identifier


def refuse(problems: Sequence[str]) -> None:
    if problems:
        more = len(problems) - MAX_PROBLEMS
        raise InvalidFile(*problems[:MAX_PROBLEMS], *([f"And {more:,} more."] * (more > 0)))


def read(path: FilePath) -> ClassList:
    """The students, or InvalidFile with what to put right on which lines."""
    table = read_table(path, max_bytes=MAX_BYTES, expect=columns.EXPECTED)
    if table.cells.num_rows > MAX_STUDENTS:
        raise InvalidFile(f"A class list has at most {MAX_STUDENTS:,} rows.")
    cells = table.cells.to_pydict()
    found, canvas = columns.find(cells), columns.is_canvas(cells)
    students, notes = [], []
    for row in range(table.cells.num_rows):
        given = {field: _tidy(cells[column][row]) for field, column in found.items()}
        values = _values(given)
        if not any(values.values()) or columns.POINTS_POSSIBLE in given.values():
            continue
        if _is_no_student(given, canvas=canvas):
            name = quoted(values.get("name", ""))
            notes.append(f"{name} on line {table.line(row)} is no student, and is left out.")
        else:
            students.append(Listed(table.line(row), values))
    if not students:
        raise InvalidFile("The file lists no students.")
    refuse([*(fault for student in students for fault in _faults(student)), *_repeats(students)])
    _spell_teams_alike(students)
    if found.get("section", "").casefold() == "groups" and "team" not in found:
        notes.append("“Groups” is read as the section. To make them teams, call the column Team.")
    return ClassList(students, found, notes)


def _tidy(cell: str) -> str:
    words = " ".join(unicodedata.normalize("NFC", cell).split())
    # Persian and Indic names need the two joiners, which do not print either.
    text = "".join(c for c in words if c.isprintable() or c in "\u200c\u200d").strip()
    return "" if text.casefold() in NO_VALUE else text


def _values(given: Mapping[str, str]) -> dict[str, str]:
    values = {field: text for field, text in given.items() if field in LABELS}
    first, last, name = given.get("first_name"), given.get("last_name"), given.get("name", "")
    if first is not None or last is not None:
        # Beside a column of first or of last names, “Name” is the other half, or else the whole.
        parts = [name if first is None else first, name if last is None else last]
        whole = None in (first, last) and set((first or last or "").split()) <= set(name.split())
        values["name"] = name if whole else " ".join(filter(None, parts)) or name
    for field in ("student_id", "canvas_id", "team"):
        # A data frame writes 1234.0 as soon as a column has a gap, and a spreadsheet 1,234.
        number = unicodedata.normalize("NFKC", values.get(field, ""))
        if re.fullmatch(r"(\d+|\d{1,3}(,\d{3})+)(\.0)?", number):
            values[field] = number.removesuffix(".0").replace(",", "")
    if address := re.fullmatch(r"mailto:(.*)|.*<(.*)>", values.get("email", "")):
        values["email"] = address[1] or address[2] or ""
    if given.get("email") == given.get("login") and "@" not in given.get("email", "@"):
        values["email"] = ""
    return values


def _is_no_student(given: Mapping[str, str], *, canvas: bool) -> bool:
    name = _values(given).get("name", "")
    if canvas and name in TEST_STUDENT and not given.get("student_id"):
        return True
    if SUMMARY.fullmatch(name) and "@" not in given.get("email", ""):
        return True
    role = given.get("role", "")
    return bool(STAFF_ROLE.search(role)) and "student" not in role.casefold()


def _faults(student: Listed) -> Iterator[str]:
    values, where = student.values, f"on line {student.line}"
    if not any(map(values.get, columns.IDENTIFIERS)):
        yield f"{quoted(values.get('name', ''))} {where} has neither an address nor an id."
    for field, text in values.items():
        if len(text) > (longest := LONGEST.get(field, 200)):
            yield f"The {LABELS[field]} {where} is longer than {longest} characters."
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", values.get("student_id", ""), re.I):
        yield (
            f"A spreadsheet has rounded the id {where} to {quoted(values['student_id'])}. "
            "Export the list again, and upload it without opening it."
        )
    if address := values.get("email"):
        try:
            validate_email(address)
        except ValidationError:
            yield f"{quoted(address)} {where} is not an e-mail address."


def _repeats(students: Sequence[Listed]) -> Iterator[str]:
    told = set()
    for field in columns.IDENTIFIERS:
        lines = defaultdict(list)
        for student in students:
            if text := student.values.get(field):
                lines[key(text)].append(student.line)
        for text, found in lines.items():
            if len(found) > 1 and tuple(found) not in told:
                told.add(tuple(found))
                where = on_lines(found, len(found))
                yield f"The {LABELS[field]} {quoted(text)} is on {where}. List each student once."


def _spell_teams_alike(students: Sequence[Listed]) -> None:
    spelled: dict[str, str] = {}
    for student in students:
        if team := student.values.get("team"):
            student.values["team"] = spelled.setdefault(team.casefold(), team)
