"""Which column of a class list holds what."""

import re
from collections.abc import Mapping, Sequence

from scoring.errors import InvalidFile
from scoring.messages import some
from scoring.tables.table import folded

Cells = Mapping[str, Sequence[str]]

POINTS_POSSIBLE = "Points Possible"
# For each field its usual headings. Those in an earlier string win over those in a later one.
HEADINGS = {
    "name": ("Student Name|Full Name", "Name|Student", "Sortable Name|Display Name"),
    "first_name": ("First Name|Given Name|Forename", "First|Vorname|Prénom"),
    "last_name": ("Last Name|Surname|Family Name", "Last|Nachname|Nom"),
    "email": ("Student Email|University Email|Campus Email", "Email|Email Address|Mail"),
    "student_id": (
        "SIS User ID|Student ID|ID Number",
        "Student Number|Student No|SID|Matriculation Number|Matrikelnummer|Roll Number|Roll No",
        "ID|User ID",
    ),
    "canvas_id": ("Canvas User ID|Canvas ID",),
    "login": ("SIS Login ID", "Login ID|Login|Username|NetID"),
    # Moodle's groups are often whole tutorials, which must not become one team each.
    "section": ("Section|Sections|Section Name", "Class|Tutorial", "Groups"),
    "team": ("Team|Team Name", "Group|Group Name|Team Number|Group Number"),
    "role": ("Role|Roles",),
}
EXPECTED = [name for ranks in HEADINGS.values() for rank in ranks for name in rank.split("|")]
IDENTIFIERS = ("student_id", "email", "canvas_id", "login")
NAMES = ("name", "first_name", "last_name")


def _plain(heading: str) -> str:
    return re.sub(r"[-.:#*]", "", folded(heading))


def _only(candidates: Sequence[str], field: str) -> str | None:
    if len(candidates) > 1:
        raise InvalidFile(
            f"The columns {some(candidates)} could each be the {field.replace('_', ' ')}. "
            "Keep one, and rename or remove the rest."
        )
    return next(iter(candidates), None)


def _by_heading(headings: Sequence[str], field: str) -> str | None:
    for rank in HEADINGS[field]:
        wanted = set(map(_plain, rank.split("|")))
        if found := _only([name for name in headings if _plain(name) in wanted], field):
            return found
    return None


def _holds_addresses(cells: Sequence[str]) -> bool:
    return sum("@" in cell for cell in cells) > sum(map(bool, cells)) / 2


def is_canvas(cells: Cells) -> bool:
    first = next(iter(cells.values()))
    return POINTS_POSSIBLE in first[:3] or "sisloginid" in map(_plain, cells)


def find(cells: Cells) -> dict[str, str]:
    """The column of each field that the list has."""
    headings = list(cells)
    if any(re.fullmatch(r"\S+@\S+", heading) for heading in headings):
        raise InvalidFile("The file has no header. Add a first line such as: Name, Email.")
    found = {}
    if is_canvas(cells) and (own := [name for name in headings if _plain(name) == "id"]):
        found["canvas_id"] = own[0]
        headings.remove(own[0])
    # An unused column, such as Moodle's ID number at many schools, gives way to a used one.
    used = [name for name in headings if any(cells[name])]
    for field in HEADINGS:
        if column := _by_heading(used, field) or _by_heading(headings, field):
            found.setdefault(field, column)
    if "email" not in found:
        addresses = [name for name in headings if _holds_addresses(cells[name])]
        own = [name for name in addresses if name != found.get("login")]
        if column := _only(own or addresses, "email"):
            found["email"] = column
    _require_enough(found, list(cells))
    return found


def _require_enough(found: Mapping[str, str], headings: Sequence[str]) -> None:
    has = f"The file's columns are {some(headings, 10)}."
    if not found.keys() & IDENTIFIERS:
        raise InvalidFile(
            f"Names alone cannot tell students apart. Add a column Email or Student ID. {has}"
        )
    if not found.keys() & NAMES and set(headings) - set(found.values()):
        raise InvalidFile(f"Call the column with the students' names Name. {has}")
