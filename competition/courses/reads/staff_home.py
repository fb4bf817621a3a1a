"""A course's home page for staff: what needs attention, and who has not started."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from competition.access import CourseSeat, Seat
from competition.core.hooks import AttentionItem
from competition.core.reads import attention, students
from competition.core.reads.students import Progress, Student
from competition.core.rules import schedule
from competition.core.rules.schedule import State
from competition.courses.reads import course_contents
from competition.models import Competition, Role

OPENED = (State.OPEN, State.CLOSED, State.REVEALED)
NOT_STARTED = (Progress.NOT_JOINED, Progress.NO_SUBMISSION)


@dataclass(frozen=True)
class CompetitionSummary:
    seat: Seat
    matters: list[AttentionItem]
    # How many students have a submission. None until the competition opens.
    started: int | None


@dataclass(frozen=True)
class Straggler:
    student: Student
    # The student's record in each competition that has opened.
    progress: list[Student]

    @property
    def missed(self) -> int:
        return sum(one.status in NOT_STARTED for one in self.progress)


@dataclass(frozen=True)
class StaffHome:
    summaries: list[CompetitionSummary]
    opened: list[Competition]
    has_roster: bool
    students: int
    # Students who lack a submission in some competition, those who lack the most first.
    stragglers: list[Straggler]


def summarize(seat: CourseSeat, *, now: datetime) -> StaffHome:
    seat.require(Role.ASSISTANT)
    seats = course_contents.seats_in(seat)
    opened = [
        one.competition for one in seats if schedule.state(one.competition, now=now) in OPENED
    ]
    dropped = course_contents.dropped_entry_ids(seat.course)
    classes = [
        {s.key: s for s in students.everybody(one) if s.is_graded and s.entry_id not in dropped}
        for one in opened
    ]
    everybody = [
        Straggler(student, [one.get(key, Student()) for one in classes])
        for key, student in course_contents.distinct_students(classes).items()
    ]
    started = {
        competition: sum(student.submissions > 0 for student in one.values())
        for competition, one in zip(opened, classes, strict=True)
    }
    summaries = [
        CompetitionSummary(
            one,
            [*attention.items(one, now=now), *_missing_scheme(one.competition)],
            started.get(one.competition),
        )
        for one in seats
    ]
    stragglers = sorted((one for one in everybody if one.missed), key=lambda one: -one.missed)
    return StaffHome(summaries, opened, seat.course.roster.exists(), len(everybody), stragglers)


def _missing_scheme(competition: Competition) -> Iterator[AttentionItem]:
    if schedule.is_revealed(competition) and not competition.grading:
        yield AttentionItem(
            "It has no scheme for points, so it adds nothing to the total.", "gradebook"
        )
