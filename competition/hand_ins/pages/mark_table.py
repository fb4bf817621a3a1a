"""The table in which staff type marks: a row for each team, and cells for each marked part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from competition.errors import Refused
from competition.grading.rules.marks import CommonMark, MarkEdit
from competition.grading.rules.schemes import SchemePart
from competition.hand_ins.reads import marking
from competition.hand_ins.reads.marking import ClassWork, TeamWork


@dataclass(frozen=True)
class Cells:
    """One team's inputs for one part."""

    key: str
    part: SchemePart
    points: str
    comment: str
    change: MarkEdit | None = None
    problem: str = ""
    # As in `CommonMark`.
    differing: str = ""


@dataclass(frozen=True)
class TeamRow:
    team: TeamWork
    cells: list[Cells]


def _key(team_id: int | str, part: str) -> str:
    """The suffix of an input's name. It hashes the part's name, so an old tab marks no other."""
    return f"{team_id}-{marking.digests(part, CommonMark())[0]}"


def team_rows(work: ClassWork, teams: Sequence[TeamWork], sent: Mapping[str, str]) -> list[TeamRow]:
    """The rows of the table: the stored marks, overlaid with the typed ones."""
    return [TeamRow(team, [_cells(team, part, sent) for part in work.parts]) for team in teams]


def _cells(team: TeamWork, part: SchemePart, sent: Mapping[str, str]) -> Cells:
    key, stored = _key(team.status.team_id, part.name), team.marks[part.name]
    points, comment = sent.get(f"points-{key}", ""), sent.get(f"comment-{key}")
    stamp = sent.get(f"stamp-{team.status.team_id}", "")
    try:
        change = marking.edit_from_cells(team, part, points=points, comment=comment, stamp=stamp)
    except Refused as refusal:
        untouched = marking.digests(part.name, CommonMark(comment=comment or ""))[1] in stamp
        return Cells(
            key,
            part,
            points,
            stored.comment if untouched else comment or "",
            problem=refusal.detail,
        )
    if change is None:
        return Cells(key, part, stored.written, stored.comment, differing=stored.differing)
    problem = ""
    if team.had_other_students(stamp):
        problem = (
            f"This team has changed since you opened the page. Save again to mark {team.names}."
        )
    elif change.unseen:
        problem = (
            "Somebody has changed this since you opened the page. Save again to replace their "
            f"mark, which is: {stored.summary}. {stored.comment}"
        )
    new = change.new
    typed = new.written or (marking.REMOVE if change.sets_points else "")
    return Cells(key, part, typed, new.comment, change, problem)


def count_stray_marks(shown: Sequence[TeamRow], sent: Mapping[str, str]) -> int:
    """How many marks were sent for a team or a part that no longer exists."""
    known = {f"points-{cells.key}" for line in shown for cells in line.cells}
    return sum(
        name.startswith("points-") and name not in known and bool(sent[name]) for name in sent
    )
