"""Each student's work, finals, points and holds, calculated from the `Evidence` alone."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from competition.core.reads.students import Progress, Student, with_key
from competition.core.rules.facts import DecisionsBySubject
from competition.core.rules.placement import TeamTerms
from competition.grading.rules import hold_checks, holds
from competition.grading.rules.assessing import (
    Assessment,
    Assessor,
    ExplanationLine,
    Mark,
    Override,
    Rule,
    Work,
)
from competition.grading.rules.boards import NO_SCORES, Boards
from competition.grading.rules.evidence import Evidence
from competition.grading.rules.holds import Hold, HoldText
from competition.grading.rules.schemes import BoardChoice, Scheme
from competition.grading.rules.scores import TeamScores
from competition.models import Decision

NOT_RESCORED = "The team's files went with its last account, so a rescore could not reach them."


@dataclass(frozen=True)
class StudentOutcome:
    student: Student
    status: str
    # Their team's files and terms. Empty for a student without a team.
    team: TeamScores
    terms: TeamTerms | None
    work: Work
    # These three are None without a scheme, and for a student who is not graded. Kept points
    # have no assessment: see `Boards.kept_points`.
    points: float | None
    assessment: Assessment | None
    override: Override | None
    # The open holds, the class's included, and the holds that an organizer has waived.
    holds: list[Hold]
    waived: list[Hold]
    assessor: Assessor | None = field(compare=False, repr=False)

    @property
    def is_final(self) -> bool:
        return not self.holds

    @property
    def final_points(self) -> float | None:
        """For Canvas and Moodle, which show students a number with no room for a caveat."""
        return self.points if self.is_final else None

    @property
    def hold_texts(self) -> list[HoldText]:
        return holds.distinct_texts(self.holds)

    @property
    def own_holds(self) -> list[HoldText]:
        return [one for one in self.hold_texts if one.waivable]

    @property
    def parts(self) -> list[float | None]:
        if self.assessment:
            return list(map(float, self.assessment.parts))
        return [None] * len(self.assessor.scales) if self.assessor else []

    def only_part(self, index: int) -> Self:
        """The outcome with just the points and holds of one part, counted from 0."""
        held = [one for one in self.holds if one.holds_part(index)]
        return replace(self, points=self.parts[index], override=None, holds=held)

    @property
    def late_penalty(self) -> float | None:
        """The penalty that was taken off, or None if the on-time points count."""
        if self.assessor and self.assessment and self.assessment.late_counts:
            return float(self.assessor.penalty)
        return None

    @cached_property
    def explanation(self) -> list[ExplanationLine]:
        if self.assessor and self.assessment:
            return self.assessor.explain(self.assessment, self.override)
        if self.points is None:
            return []
        if self.override:
            return [
                ExplanationLine(
                    "Override", self.points, None, f"{self.override.by} set the points."
                )
            ]
        return [ExplanationLine("Kept", self.points, None, NOT_RESCORED)]


@dataclass(frozen=True)
class Outcome:
    grades: list[StudentOutcome]
    scheme: Scheme | None
    rules: list[Rule]
    possible: float | None
    # The holds on the whole class.
    holds: list[Hold]


def outcome(evidence: Evidence, *, only: str | None = None) -> Outcome:
    """The grades of the class, or `only` of the student with this key."""
    grader = _Grader(evidence)
    assessor = grader.assessor
    return Outcome(
        grades=list(map(grader.grade, with_key(evidence.students, only))),
        scheme=evidence.scheme,
        rules=assessor.rules if assessor else [],
        possible=assessor.possible if assessor else None,
        holds=grader.class_holds,
    )


class _Grader:
    def __init__(self, evidence: Evidence) -> None:
        self.scheme, self.boards = evidence.scheme, Boards(evidence)
        decisions = evidence.facts.decisions
        self.rulings = {s.key: decisions.of(s.participant_id, s.entries) for s in evidence.students}
        self.class_holds = hold_checks.class_holds(evidence, self.boards)
        self.student_holds = hold_checks.StudentHolds(self.boards, self.rulings)
        self.gives_points = bool(evidence.scheme) or evidence.is_stale
        self.assessor = None
        if scheme := self.scheme:
            rivals = {source: self.boards.rivals(source) for source in scheme.sources}
            self.assessor = Assessor(evidence.competition, scheme, rivals, self.class_holds)

    def grade(self, student: Student) -> StudentOutcome:
        now, participant = self.boards.now, student.participant_id
        rulings, team, terms, work = self.rulings[student.key], NO_SCORES, None, Work()
        is_graded = now.placed.is_active(participant) if participant else not student.dropped
        if participant and is_graded:
            terms = now.placed.terms(now.placed.team_of[participant])
            team = now.scores_of(participant)
        if participant and now.competes(participant):
            work = Work(*self.boards.scores_of(participant), self._marks(rulings))
        assessment = self.assessor.assess(work) if self.assessor and is_graded else None
        override = _override(rulings) if assessment else None
        points = float(assessment.total) if assessment else None
        kept = self.boards.kept_points(participant) if participant and assessment else None
        if kept is not None:
            points, assessment = kept, None
        own = self.student_holds.find(student, work.on_time, work.late) if self.assessor else []
        return StudentOutcome(
            student=student,
            status=_status(student, team, work),
            team=team,
            terms=terms,
            work=work,
            points=override.points if override else points,
            assessment=assessment,
            override=override,
            holds=[
                *(self.class_holds if is_graded and self.gives_points else ()),
                *(one for one in own if self.student_holds.is_open(student, one)),
            ],
            waived=[one for one in own if hold_checks.is_waived(one, rulings)],
            assessor=self.assessor,
        )

    def _marks(self, rulings: DecisionsBySubject) -> dict[str, Mark]:
        found = {}
        for part in self.scheme.marked if self.scheme else ():
            mark = rulings.get((Decision.Kind.MARK, str(part.id)))
            comment = rulings.get((Decision.Kind.COMMENT, str(part.id)))
            points, text = mark.value if mark else None, comment.value if comment else ""
            if points is not None or text:
                found[part.name] = Mark(points, text)
        return found


def _override(rulings: DecisionsBySubject) -> Override | None:
    ruling = rulings.get((Decision.Kind.OVERRIDE, ""))
    if ruling is None or ruling.value is None:
        return None
    return Override(ruling.value, ruling.reason, ruling.by or "a deleted account", ruling.at)


def _status(student: Student, team: TeamScores, work: Work) -> str:
    if BoardChoice.PRIVATE in work.on_time:
        return "scored"
    if work.late:
        return "late"
    if (team.has_sent or team.awaited) and student.status != Progress.DISQUALIFIED:
        return "no scored submission"
    if student.status not in (Progress.SUBMITTED, Progress.DELETED):
        return str(student.status)
    return "no scored submission" if student.submissions else str(Progress.NO_SUBMISSION)
