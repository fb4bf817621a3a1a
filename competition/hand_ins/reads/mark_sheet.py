"""The sheet of marks: writing it, and reading it once it is filled in."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from competition.core.rules import team_names
from competition.courses.rules import class_list
from competition.courses.rules.columns import unnumbered
from competition.courses.rules.list_file import ListFile
from competition.errors import Conflict, Refused
from competition.grading.rules.marks import CommonMark, MarkEdit
from competition.grading.rules.schemes import SchemePart
from competition.hand_ins.reads import marking
from competition.hand_ins.reads.marking import ClassWork, TeamWork
from competition.infra import sheets
from competition.infra.sheets import Cell, Sheet
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import quoted, some
from scoring.tables.table import folded

ID, TEAM, STAMP = "team_id", "team", "stamp"
DIFFERING = "marks that differ"
ABOUT = (ID, TEAM, "members", "missing")
# Ends the stamps of the Excel download, whose texts have no added apostrophe. The file's format
# would not tell, since either download may be saved as the other.
UNESCAPED = "-x"

Row = dict[str, str]


@dataclass(frozen=True)
class SheetEdits:
    changes: list[MarkEdit]
    notes: list[str]
    # Warnings about text that may have been read in the wrong encoding.
    doubts: list[str]


def _part_headings(part: SchemePart) -> tuple[str, str]:
    return f"{part.name} points", f"{part.name} comment"


def headings(work: ClassWork) -> list[str]:
    if not work.parts:
        raise Conflict("The scheme for points has no marked part. Add one in the gradebook.")
    return [*ABOUT, *(name for part in work.parts for name in _part_headings(part)), STAMP]


def _differing(team: TeamWork) -> str:
    marks = team.marks.items()
    return ". ".join(f"{part} – {given.differing}" for part, given in marks if given.differing)


def write(work: ClassWork, name: str) -> Sheet:
    # A team whose students' marks differ has blank cells, so a column says why.
    mixed = [DIFFERING] if any(map(_differing, work.teams)) else []
    rows: list[list[Cell]] = [[*headings(work), *mixed]]
    is_excel = name.endswith(".xlsx")
    for team in work.teams:
        status, stamp = team.status, team.stamp + (UNESCAPED if is_excel else "")
        about: list[Cell] = [status.team_id, status.team, team.names, "; ".join(status.missing)]
        marks = [cell for given in team.marks.values() for cell in (given.points, given.comment)]
        rows.append([*about, *marks, stamp, *(_differing(team) for _ in mixed)])
    return (sheets.as_xlsx if is_excel else sheets.as_csv)(name, rows)


def parse(work: ClassWork, sheet: ListFile) -> SheetEdits:
    """The edits that the sheet asks for. Raises InvalidFile with the sheet's problems."""
    columns = _columns(work, sheet)
    teams = _TeamFinder(work)
    changes: dict[tuple[int, str], MarkEdit] = {}
    problems = []
    for number, line in enumerate(sheet.lines):
        row = {name: cells[number] for name, cells in columns.items()}
        try:
            for change in _row_edits(work, teams, row):
                if changes.setdefault((change.team_id, change.part), change).new != change.new:
                    raise Refused(f"An earlier line gives “{change.team}” another mark.")
        except Refused as refusal:
            problems.append(f"Line {line}: {refusal.detail}")
    class_list.refuse(problems)
    wanted = set(map(folded, [*headings(work), DIFFERING]))
    ignored = [name for name in sheet.cells if folded(_heading(name, wanted)) not in wanted]
    notes = [f"Columns ignored: {some(ignored)}."] if ignored else []
    return SheetEdits(list(changes.values()), notes, sheet.doubts)


def _heading(cell: str, wanted: set[str]) -> str:
    plain = sheets.unescaped(cell)
    return plain if folded(plain) in wanted else cell


def _text(row: Row, heading: str) -> str:
    cell = row.get(heading, "")
    return cell if row.get(STAMP, "").endswith(UNESCAPED) else sheets.unescaped(cell).strip()


def _comment(row: Row, team: TeamWork, part: SchemePart) -> str:
    """The row's comment. Spreadsheets rewrite escapes and accents, which is not an edit.

    So if any reading of the cell equals the stored or the downloaded comment, that one is used.
    """
    from openpyxl.utils.escape import unescape

    heading = _part_headings(part)[1]
    text, cell = _text(row, heading), row.get(heading, "")
    known = {
        *row.get(STAMP, "").split("-"),
        *marking.digests(part.name, team.marks[part.name]),
    }
    for reading in (text, cell, unescape(cell), unicodedata.normalize("NFC", text)):
        if marking.digests(part.name, CommonMark(comment=reading))[1] in known:
            return reading
    return text


def _columns(work: ClassWork, sheet: ListFile) -> dict[str, list[str]]:
    wanted, found = set(map(folded, headings(work))), {}
    names = {column: _heading(unnumbered(column), wanted) for column in sheet.cells}
    for heading in headings(work):
        alike = [column for column, name in names.items() if folded(name) == folded(heading)]
        meant = [column for column in alike if names[column] == heading] or alike
        if len(meant) > 1:
            raise InvalidFile(f"Several columns are named {quoted(heading)}. Keep one.")
        if meant:
            found[heading] = [cell.strip() for cell in sheet.cells[meant[0]]]
    marks = [_part_headings(part)[0] for part in work.parts]
    if not (found.keys() & {ID, TEAM} and found.keys() & marks):
        raise InvalidFile(
            f"The sheet needs a column '{ID}' or '{TEAM}', and one of {some(marks)}. "
            f"Its columns are {some(list(names), 10)}. Download the sheet, and keep its first line."
        )
    return found


class _TeamFinder:
    def __init__(self, work: ClassWork) -> None:
        self.by_id = {str(team.status.team_id): team for team in work.teams}
        self.by_name = {team_names.folded(team.status.team): team for team in work.teams}

    def find(self, row: Row) -> TeamWork:
        number, name = re.sub(r"[.,]0*$", "", row.get(ID, "")), _text(row, TEAM)
        named = self.by_name.get(team_names.folded(name))
        team = self.by_id.get(number.lstrip("0")) if number else named
        if not (number or name):
            raise Refused("It has a mark, but names no team.")
        if team is None:
            raise Refused(f"There is no team {quoted(number or name)} here, or no longer.")
        if named and named is not team:
            raise Refused(f"Team {number} is “{team.status.team}”, and not “{named.status.team}”.")
        return team


def _row_edits(work: ClassWork, teams: _TeamFinder, row: Row) -> Iterator[MarkEdit]:
    for part in work.parts:
        points, comment = (_text(row, heading) for heading in _part_headings(part))
        if not (points or comment):
            continue
        team, stamp = teams.find(row), row.get(STAMP, "")
        comment = _comment(row, team, part)
        if found := marking.edit_from_cells(
            team, part, points=points, comment=comment or None, stamp=stamp
        ):
            yield found
