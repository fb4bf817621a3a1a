"""Reading the marks and comments of a competition's students."""

import hashlib

from django.db.models import Q

from competition.core.reads import students
from competition.core.reads.students import Student
from competition.core.rules import team_names
from competition.core.rules.facts import Decisions
from competition.grading.rules import schemes
from competition.grading.rules.marks import CommonMark, StudentMark, common_mark
from competition.grading.rules.schemes import SchemePart
from competition.models import Competition, Decision

# Starts the digest of a team's students in a stamp. Sheets downloaded from 0.2.0 have none.
RECIPIENTS_PREFIX = "s"


class Marks:
    """Each student's marks, and the students who receive each team's mark."""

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

    def of_students(self, team_id: int, part: SchemePart) -> list[StudentMark]:
        found = []
        for student in self.students.get(team_id, ()):
            rulings = self._decisions.of(student.participant_id, student.entries)
            mark = rulings.get((Decision.Kind.MARK, str(part.id)))
            comment = rulings.get((Decision.Kind.COMMENT, str(part.id)))
            points, by, at = (mark.value, mark.actor_id, mark.at) if mark else (None, None, None)
            found.append(StudentMark(student, points, comment.value if comment else "", by, at))
        return found

    def recipients(self, team_id: int) -> str:
        """A digest of the students who receive the team's mark."""
        keys = sorted(student.key for student in self.students.get(team_id, ()))
        return RECIPIENTS_PREFIX + hashlib.sha256(repr(keys).encode()).hexdigest()[:8]

    def of_team(self, team_id: int, part: SchemePart) -> CommonMark:
        return common_mark(self.of_students(team_id, part))
