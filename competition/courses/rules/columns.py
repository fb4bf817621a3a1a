"""Finding the column of a class list that holds each field."""

import re
from collections.abc import Mapping, Sequence

from competition.courses.rules import vocabulary
from competition.courses.rules.vocabulary import HEADINGS, plain
from competition.grading.reads.exports import POINTS_POSSIBLE
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import quoted, some

Cells = Mapping[str, Sequence[str]]

FIELDS = {
    "name": "name",
    "first_name": "first name",
    "last_name": "last name",
    "email": "address",
    "student_id": "student id",
    "canvas_id": "Canvas id",
    "login": "login",
    "section": "section",
    "team": "team",
    "role": "role",
    "status": "status",
}
IDENTIFIERS = ("student_id", "email", "canvas_id", "login")
NAMES = ("name", "first_name", "last_name")
ADDRESS = re.compile(r"([^<@]*<)?[^\s@]+@[^\s@]+")


def numbered(heading: str, place: int) -> str:
    """The name of a column that repeats an earlier heading."""
    return f"{heading} (column {place + 1})"


def unnumbered(column: str) -> str:
    return re.sub(r" \(column \d+\)$", "", column)


def is_canvas(cells: Cells) -> bool:
    first = next(iter(cells.values()))
    return POINTS_POSSIBLE in first[:3] or "sisloginid" in map(plain, cells)


def is_moodle_participants(cells: Cells) -> bool:
    """Moodle's participants start with the names and, unlike its grades, end with the groups."""
    headings = list(cells)
    named = _by_heading(headings[:1], "first_name") and len(headings) > 2
    return bool(named) and plain(headings[-1]) in vocabulary.GROUPS


def candidates(cells: Cells, assigned: Mapping[str, str]) -> dict[str, list[str]]:
    """The columns that could hold each field. One that is `assigned` "" has none."""
    found = {field: [column] if column else [] for field, column in assigned.items()}
    free = [column for column in cells if column not in assigned.values()]
    if is_canvas(cells) and (own := [column for column in free if plain(column) == "id"]):
        found.setdefault("canvas_id", own[:1])
        free.remove(own[0])
    # An unused column, such as Moodle's ID number at many schools, gives way to a used one.
    used = [column for column in free if any(cells[column])]
    for field in HEADINGS:
        found.setdefault(field, _by_heading(used, field) or _by_heading(free, field)[:1])
    if len(found["status"]) > 1:
        found["status"] = [max(found["status"], key=lambda column: _inactive(cells, column))]
    if not found["email"] and "email" not in assigned:
        found["email"] = _by_addresses(cells, free, found)
    return {field: found[field] for field in FIELDS if found[field]}


def unambiguous(found: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return {field: columns[0] for field, columns in found.items() if len(columns) == 1}


def ambiguity_message(field: str, columns: Sequence[str]) -> str:
    return f"The columns {some(columns)} could each be the {FIELDS[field]}. Say which one it is."


def require_enough(cells: Cells, found: Mapping[str, Sequence[str]]) -> None:
    """A class list can do without sections, so a doubt about them stops nothing."""
    if doubts := [
        ambiguity_message(f, names) for f, names in found.items() if names[1:] and f != "section"
    ]:
        raise InvalidFile(*doubts)
    has = f"The file's columns are {some(list(cells), 10)}."
    if not found.keys() & IDENTIFIERS:
        raise InvalidFile(
            "Names alone cannot tell students apart. Add a column Email or Student ID, "
            f"or say which column holds one. {has}"
        )
    if not found.keys() & NAMES and set(cells) - set(unambiguous(found).values()):
        raise InvalidFile(
            f"Call the column with the students' names Name, or say which one it is. {has}"
        )


def require_header(cells: Cells) -> None:
    known = set(map(plain, vocabulary.EXPECTED)) & set(map(plain, cells))
    if not known and any(ADDRESS.fullmatch(c) or re.fullmatch(r"\w?\d{3,}", c) for c in cells):
        raise InvalidFile("The file has no header. Add a first line such as: Name, Email.")


def check_assigned(cells: Cells, assigned: Mapping[str, str]) -> None:
    for field, column in assigned.items():
        if field not in FIELDS:
            raise InvalidFile(f"A class list has no {quoted(field)}, only: {', '.join(FIELDS)}.")
        if column and column not in cells:
            has = some(list(cells), 10)
            raise InvalidFile(f"The file has no column {quoted(column)}. Its columns are {has}.")


def _by_heading(columns: Sequence[str], field: str) -> list[str]:
    for rank in HEADINGS[field]:
        wanted = set(map(plain, rank.split("|")))
        if found := [column for column in columns if plain(unnumbered(column)) in wanted]:
            return found
    return []


def _inactive(cells: Cells, column: str) -> int:
    return sum(vocabulary.is_inactive(cell, heading=column) for cell in cells[column])


def _addresses(cells: Sequence[str]) -> set[str]:
    return {cell.lower() for cell in cells if ADDRESS.fullmatch(cell)}


def _by_addresses(
    cells: Cells, free: Sequence[str], found: Mapping[str, Sequence[str]]
) -> list[str]:
    """Where no heading says so, the columns whose cells are the students' addresses."""
    taken = {column for columns in found.values() for column in columns}
    others = [c for c in free if c not in taken and not vocabulary.OTHER_PEOPLE.search(plain(c))]
    filled = {column: sum(map(bool, cells[column])) for column in cells}

    def mostly(columns: Sequence[str]) -> list[str]:
        return [c for c in columns if len(_addresses(cells[c])) > filled[c] / 2]

    if not any(found[field] for field in IDENTIFIERS):
        return mostly(others) or mostly([*found["name"]])
    # The list can do without them, so only a column that leaves no doubt is taken.
    half = max(filled.values()) / 2
    sure = [c for c in others if len(_addresses(cells[c])) == filled[c] > half]
    return sure if len(sure) == 1 else mostly(found["login"])
