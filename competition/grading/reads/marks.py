"""Each student's marks and comments, and a change to those of a team."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q

from competition.core.reads import students
from competition.core.reads.students import Student
from competition.core.rules import team_names
from competition.core.rules.facts import Decisions
from competition.errors import Refused
from competition.grading.rules import schemes, wording
from competition.grading.rules.schemes import SchemePart
from competition.models import Competition, Decision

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
