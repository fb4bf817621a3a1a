"""Reading a class list as it comes: from Canvas, from Moodle, or from any sheet."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from competition.courses.rules import columns, vocabulary
from competition.courses.rules.list_file import ListFile
from competition.courses.rules.vocabulary import plain
from competition.grading.reads import exports
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import SHOWN, listed, on_lines, quoted, some

MAX_PROBLEMS = 20
LONGEST = {"student_id": 100, "canvas_id": 100}
LONGEST_TEXT = 200
# The fields that a roster keeps.
LABELS = {
    field: columns.FIELDS[field]
    for field in ("name", "email", "student_id", "canvas_id", "login", "section", "team")
}
TEST_STUDENT = ("Student, Test", "Test Student")
SUMMARY = re.compile(r"((grand|overall) )?(totals?|sum|average|mean):?", re.I)
NO_VALUE = ("-", "–", "n/a", "#n/a")


@dataclass(frozen=True)
class ListedStudent:
    """A student on a line of the file. `values` has only the fields that the file has."""

    line: int
    values: dict[str, str]
    # The roster's entry, where the list's source knows it.
    entry_id: int | None = None


@dataclass(frozen=True)
class LeftOut:
    line: int
    name: str
    reason: str


@dataclass(frozen=True)
class ClassList:
    students: list[ListedStudent]
    # The heading that each field was read from.
    columns: dict[str, str]
    notes: list[str]
    ignored_columns: list[str]
    left_out: list[LeftOut]

    @property
    def needs_mail_domain(self) -> bool:
        return any(s.values.get("login") and not s.values.get("email") for s in self.students)


def match_key(identifier: str) -> str:
    """Identifiers that differ only in case are one. Look-alikes from other alphabets are not."""
    return identifier.lower() if identifier.isascii() else identifier


def identity(field: str, identifier: str) -> str:
    """Like `match_key`, also ignoring the # that Brightspace puts before an id or a login."""
    return match_key(identifier if field == "email" else identifier.removeprefix("#"))


def refuse(problems: Sequence[str]) -> None:
    if problems:
        more = len(problems) - MAX_PROBLEMS
        raise InvalidFile(*problems[:MAX_PROBLEMS], *([f"And {more:,} more."] * (more > 0)))


def interpret(
    file: ListFile, *, assigned: Mapping[str, str] | None = None, mail_domain: str = ""
) -> ClassList:
    """The students, or InvalidFile with what to put right on which lines.

    `assigned` gives the column of some fields. With `mail_domain`, a login makes an address.
    """
    candidates = columns.candidates(file.cells, assigned or {})
    columns.require_enough(file.cells, candidates)
    found, canvas = columns.unambiguous(candidates), columns.is_canvas(file.cells)
    students, left_out = [], []
    for row, line in enumerate(file.lines):
        given = {field: _tidy(file.cells[column][row]) for field, column in found.items()}
        values = _values(given)
        if not any(values.values()) or exports.POINTS_POSSIBLE in given.values():
            continue
        if reason := _why_left_out(given, found, canvas=canvas):
            name = values.get("name") or next(filter(None, values.values()))
            left_out.append(LeftOut(line, name, reason))
        else:
            students.append(ListedStudent(line, _with_address(values, mail_domain)))
    if not students:
        raise InvalidFile("The file lists no students.", *_left_out_note(left_out))
    refuse([*(fault for student in students for fault in _faults(student)), *_repeats(students)])
    _spell_teams_alike(students)
    notes = [*_left_out_note(left_out), *_column_notes(candidates), *_address_note(students)]
    notes += [*_participants_note(file.cells, found), *_mixed_teams_note(students), *file.doubts]
    ignored = [column for column in file.cells if column not in found.values()]
    return ClassList(students, found, notes, ignored, left_out)


def _left_out_note(left_out: Sequence[LeftOut]) -> Iterator[str]:
    if first := [f"{quoted(o.name)} on line {o.line} ({o.reason})" for o in left_out[:SHOWN]]:
        yield f"Left out: {listed(first, len(left_out))}."


def _column_notes(candidates: Mapping[str, Sequence[str]]) -> Iterator[str]:
    sections = candidates.get("section", [])
    if len(sections) > 1:
        yield columns.ambiguity_message("section", sections)
    elif sections and "team" not in candidates and plain(sections[0]) in vocabulary.GROUPS:
        yield f"{quoted(sections[0])} is read as the section. For teams, read it as the team."


def _participants_note(cells: columns.Cells, found: Mapping[str, str]) -> Iterator[str]:
    if columns.is_moodle_participants(cells) and not found.keys() & {"role", "status"}:
        yield (
            "This looks like Moodle's list of participants, which does not say who teaches or is "
            "suspended: everybody in it becomes a student. If you did not filter it there by the "
            "role Student and the status Active, do that, or upload the export of the grades."
        )


def _address_note(students: Sequence[ListedStudent]) -> Iterator[str]:
    lacking = [s for s in students if s.values.get("login") and not s.values.get("email")]
    if lacking:
        yield (
            f"The file has a login but no address for {len(lacking):,} of {len(students):,} "
            "students. Mailed invitations and campus sign-in need one. If their addresses are "
            "login@domain, give the mail domain."
        )


def _mixed_teams_note(students: Sequence[ListedStudent]) -> Iterator[str]:
    """Warn of a team that spans sections: each section may number its groups from 1."""
    sections = defaultdict(set)
    for student in students:
        if (team := student.values.get("team")) and (section := student.values.get("section")):
            sections[team].add(section.casefold())
    if mixed := [team for team, found in sections.items() if len(found) > 1]:
        yield (
            f"Students of different sections share a team: {some(mixed)}. If each section has "
            "teams of its own, give them different names, such as “Monday 1” and “Tuesday 1”."
        )


def _with_address(values: dict[str, str], mail_domain: str) -> dict[str, str]:
    login = values.get("login")
    if not mail_domain or not login or values.get("email"):
        return values
    return {**values, "email": login if "@" in login else f"{login}@{mail_domain}"}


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
    for field in values.keys() & {"student_id", "login"}:
        values[field] = values[field].removeprefix("#")  # Brightspace's mark for text.
    if vocabulary.is_no_team(values.get("team", "")):
        values["team"] = ""
    if len(values.get("section", "")) > LONGEST_TEXT:
        values["section"] = values["section"][: LONGEST_TEXT - 1] + "…"
    for field in ("student_id", "canvas_id", "team"):
        # A data frame writes 1234.0 as soon as a column has a gap, and a spreadsheet 1,234.
        number = unicodedata.normalize("NFKC", values.get(field, ""))
        if digits := re.fullmatch(r"(\d+|\d{1,3}([, ]\d{3})+)([.,]0)?", number):
            values[field] = re.sub("[, ]", "", digits[1])
    if address := re.fullmatch(r"mailto:(.*)|.*<(.*)>", values.get("email", "")):
        values["email"] = address[1] or address[2] or ""
    if "login" in given and given.get("email") == given["login"]:
        values["email"] = values["login"] if "@" in values["login"] else ""
    return values


def _why_left_out(
    given: Mapping[str, str], found: Mapping[str, str], *, canvas: bool
) -> str | None:
    name = _values(given).get("name", "")
    if canvas and name in TEST_STUDENT and not given.get("student_id"):
        return "Canvas's test student"
    if SUMMARY.fullmatch(name) and "@" not in given.get("email", ""):
        return "a summary"
    if vocabulary.is_staff(given.get("role", "")):
        return f"{found['role']}: {given['role']}"
    if "status" in given and vocabulary.is_inactive(given["status"], heading=found["status"]):
        return f"{found['status']}: {given['status']}"
    return None


def _faults(student: ListedStudent) -> Iterator[str]:
    values, where = student.values, f"on line {student.line}"
    if not any(map(values.get, columns.IDENTIFIERS)):
        yield f"{quoted(values.get('name', ''))} {where} has neither an address nor an id."
    for field, text in values.items():
        if len(text) > (longest := LONGEST.get(field, LONGEST_TEXT)):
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


def _repeats(students: Sequence[ListedStudent]) -> Iterator[str]:
    reported = set()
    for field in columns.IDENTIFIERS:
        lines = defaultdict(list)
        for student in students:
            if text := student.values.get(field):
                lines[match_key(text)].append(student.line)
        for text, found in lines.items():
            if len(found) > 1 and tuple(found) not in reported:
                reported.add(tuple(found))
                where = on_lines(found, len(found))
                yield f"The {LABELS[field]} {quoted(text)} is on {where}. List each student once."


def _spell_teams_alike(students: Sequence[ListedStudent]) -> None:
    spelled: dict[str, str] = {}
    for student in students:
        if team := student.values.get("team"):
            student.values["team"] = spelled.setdefault(team.casefold(), team)
