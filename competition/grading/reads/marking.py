"""The teams as a marker sees them, and what marks entered on a page or in a sheet would change.

A page and a sheet carry a stamp of the students and marks that they showed. A cell that still
holds what it showed, or nothing, changes nothing.
"""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q

from competition.access import Seat
from competition.core.reads import students
from competition.core.reads.students import Student
from competition.core.rules import team_names
from competition.core.rules.facts import Decisions
from competition.errors import Refused
from competition.grading.rules import schemes, wording
from competition.grading.rules.schemes import SchemePart
from competition.hand_ins.reads import receipts
from competition.hand_ins.reads.receipts import Due
from competition.models import Competition, Decision
from scoring.tables.messages import quoted

REMOVE = "remove"
COMMENT_LENGTH = 5_000
# In a stamp it starts the digest of the team's students. Sheets of 0.2.0 have none.
RECIPIENTS = "s"


@dataclass(frozen=True)
class Given:
    """What a team's students have in common. A field in which they differ is empty."""

    points: float | None = None
    comment: str = ""
    # What each of them has, where they differ.
    differing: str = ""

    @property
    def written(self) -> str:
        return "" if self.points is None else wording.number(self.points)

    @property
    def told(self) -> str:
        return self.written or self.differing or "none"


class Own(NamedTuple):
    """One student's mark for one part."""

    student: Student
    points: float | None
    comment: str
    marked_by: int | None
    marked_at: datetime | None


class Marks:
    """Each student's marks, and whom a team's mark goes to."""

    def __init__(self, competition: Competition) -> None:
        self.parts = schemes.marked_parts(competition)
        kinds = (Decision.Kind.MARK, Decision.Kind.COMMENT)
        self._decisions = Decisions(Q(competition=competition, kind__in=kinds))
        self.staff_team = competition.teams.get(is_staff=True).pk
        listed = competition.teams.exclude(roster_name="") if competition.teams_fixed else []
        by_name = {team_names.folded(team.roster_name): team.pk for team in listed}
        self.not_joined: list[Student] = []
        self.students: dict[int, list[Student]] = {}
        for student in students.everybody(competition):
            team = student.team_id
            if student.status == students.Progress.NOT_JOINED:
                self.not_joined.append(student)
                team = by_name.get(team_names.folded(student.roster_team))
            if team and student.is_graded:
                self.students.setdefault(team, []).append(student)

    def of_students(self, team_id: int, part: SchemePart) -> list[Own]:
        found = []
        for student in self.students.get(team_id, ()):
            rulings = self._decisions.of(student.participant_id, student.entries)
            mark = rulings.get((Decision.Kind.MARK, str(part.id)))
            comment = rulings.get((Decision.Kind.COMMENT, str(part.id)))
            points, by, at = (mark.value, mark.actor_id, mark.at) if mark else (None, None, None)
            found.append(Own(student, points, comment.value if comment else "", by, at))
        return found

    def recipients(self, team_id: int) -> str:
        """A digest of the students whom the team's mark goes to."""
        keys = sorted(student.key for student in self.students.get(team_id, ()))
        return RECIPIENTS + hashlib.sha256(repr(keys).encode()).hexdigest()[:8]

    def of_team(self, team_id: int, part: SchemePart) -> Given:
        return in_common(self.of_students(team_id, part))


def in_common(theirs: Sequence[Own]) -> Given:
    points, comments = {own.points for own in theirs}, {own.comment for own in theirs}

    def told(own: Own) -> str:
        comment = f" (“{own.comment}”)" if own.comment and len(comments) > 1 else ""
        return f"{own.student.name}: {Given(own.points).told}{comment}"

    return Given(
        next(iter(points)) if len(points) == 1 else None,
        next(iter(comments)) if len(comments) == 1 else "",
        "; ".join(map(told, theirs)) if len(points) > 1 or len(comments) > 1 else "",
    )


@dataclass(frozen=True)
class TeamWork:
    due: Due
    members: list[Student]
    # As in `Marks.recipients`.
    recipients: str
    # For each marked part.
    marks: dict[str, Given]
    # Whether any of its students lacks one of them.
    unmarked: bool
    # Whether a file came in after one of the marks was given.
    newer_than_mark: bool

    @property
    def names(self) -> str:
        return "; ".join(student.name for student in self.members)

    @property
    def stamp(self) -> str:
        shown = self.marks.items()
        return "-".join(
            ["v", self.recipients, *(digest for one in shown for digest in digests(*one))]
        )

    def had_other_students(self, stamp: str) -> bool:
        return any(s.startswith(RECIPIENTS) and s != self.recipients for s in stamp.split("-"))


@dataclass(frozen=True)
class Marking:
    parts: list[SchemePart]
    teams: list[TeamWork]
    # On the roster, and so in no team yet.
    not_joined: list[Student]


@dataclass(frozen=True)
class Change:
    team_id: int
    team: str
    part: str
    # What it replaces. None is whatever stands.
    old: Given | None
    new: Given
    # Which fields of `new` are set. In the others each student keeps what they have.
    sets_points: bool = True
    sets_comment: bool = True
    # Whether it replaces something, or goes to students, that its author has not seen.
    unseen: bool = False
    # As in `Marks.recipients`. Empty is whoever is in the team.
    recipients: str = ""


def read(seat: Seat, *, now: datetime) -> Marking:
    dues, marks, teams = receipts.of_class(seat, now=now), Marks(seat.competition), []
    for due in dues:
        theirs = {part.name: marks.of_students(due.team_id, part) for part in marks.parts}
        given = [own for each in theirs.values() for own in each if own.points is not None]
        first = min((own.marked_at for own in given if own.marked_at), default=None)
        teams.append(
            TeamWork(
                due=due,
                members=[one for one in marks.students.get(due.team_id, ()) if one.team_id],
                recipients=marks.recipients(due.team_id),
                marks={name: in_common(each) for name, each in theirs.items()},
                unmarked=any(own.points is None for each in theirs.values() for own in each),
                newer_than_mark=any(first and file.received_at > first for file in due.files),
            )
        )
    return Marking(marks.parts, teams, marks.not_joined)


def digests(part: str, given: Given) -> list[str]:
    """Of the points, the comment and any differences. A spreadsheet may change the spacing."""
    texts = [f"p{given.written}", f"c{' '.join(given.comment.split())}"]
    texts += [f"d{given.differing}"] if given.differing else []
    return [hashlib.sha256(f"{part}\n{text}".encode()).hexdigest()[:8] for text in texts]


def tidy(comment: str) -> str:
    return comment.replace("\r\n", "\n").strip()


def require_points(points: float, *, most: float) -> None:
    if not 0 <= points <= most:
        raise Refused(f"Give a number from 0 to {wording.number(most)}.", field="points")
    if schemes.exact(points) * 100 % 1:
        raise Refused("Points have at most two decimals.", field="points")


def require_comment_fits(change: Change, *, has_mark: bool) -> None:
    given = change.new
    if given.comment and not (given.points is not None if change.sets_points else has_mark):
        raise Refused("A comment needs a mark.", field="points")
    if len(given.comment) > COMMENT_LENGTH or "\0" in given.comment:
        told = f"A comment is text of at most {COMMENT_LENGTH:,} characters."
        raise Refused(told, field="comment")


def _points(text: str, *, most: float) -> float:
    """Points have two decimals, so a comma is a decimal mark wherever 1,000 is out of range."""
    if re.fullmatch(r"\+?(\d{1,6}[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", text):
        number = float(text.replace(",", "."))
        grouped = re.fullmatch(r"[1-9]\d?[.,]\d{3}", text) and number * 1000 <= most
        if not grouped and abs(number - round(number, 2)) < 1e-9 and round(number, 2) <= most:
            return round(number, 2)
    raise Refused(
        f"{quoted(text)} is not a number from 0 to {wording.number(most)} "
        "with at most two decimals."
    )


def change(
    team: TeamWork, part: SchemePart, *, points: str, comment: str | None, stamp: str
) -> Change | None:
    """What these cells ask for, if anything. A comment of None stays as it is."""
    old, text = team.marks[part.name], unicodedata.normalize("NFKC", points).strip()
    removed = text.casefold() == REMOVE
    if removed and old == Given():
        return None
    typed = Given(
        old.points if removed or not text else _points(text, most=part.points),
        old.comment if comment is None else tidy(comment),
    )
    shown, stored = stamp.split("-"), digests(part.name, old)
    edited = [
        removed or (now != was and now not in shown)
        for now, was in zip(digests(part.name, typed), stored, strict=False)
    ]
    if not any(edited):
        return None
    new = Given(
        typed.points if edited[0] else old.points, typed.comment if edited[1] else old.comment
    )
    # Whatever is set replaces the differences too.
    replaced = (was for touched, was in zip([*edited, True], stored, strict=False) if touched)
    is_overtaken = bool(stamp) and any(was not in shown for was in replaced)
    unseen = is_overtaken or team.had_other_students(stamp)
    due, new = team.due, Given() if removed else new
    found = Change(
        due.team_id, due.team, part.name, old, new, edited[0], edited[1], unseen, team.recipients
    )
    require_comment_fits(found, has_mark=old.points is not None or bool(old.differing))
    return found
