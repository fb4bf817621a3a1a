"""A student's ranks and points in a course. It shows no more than the competitions' pages."""

from dataclasses import dataclass

from competition.access import CourseSeat, Seat
from competition.core.reads.boards import Board, Part, Row, deciding_part
from competition.courses.reads import course_contents, course_gradebook
from competition.grading.reads.own_points import OwnPoints, points_of
from competition.grading.rules.holds import WORDINGS, Code
from competition.models import Phase


@dataclass(frozen=True)
class CompetitionResult:
    # The seat has no participant if the student has yet to join.
    seat: Seat
    board: Part
    row: Row | None
    teams: int
    points: OwnPoints


@dataclass(frozen=True)
class StudentHome:
    entries: list[CompetitionResult]
    # The titles of the competitions that still have the student as dropped, and why.
    shut_out: list[tuple[str, str]]

    @property
    def shown(self) -> list[OwnPoints]:
        return [entry.points for entry in self.entries if entry.points.shown]

    @property
    def total(self) -> float | None:
        """The sum of the points that the student may see."""
        return course_gradebook.sum_points(one.points for one in self.shown)

    @property
    def possible(self) -> float | None:
        return course_gradebook.sum_points(one.possible for one in self.shown)

    @property
    def is_provisional(self) -> bool:
        return bool(self.shut_out) or any(one.provisional for one in self.shown)

    @property
    def not_shown(self) -> int:
        """How many competitions give points that the total lacks."""
        return sum(not e.points.shown for e in self.entries if e.seat.competition.grading)


def results_of(seat: CourseSeat) -> StudentHome:
    listed = seat.user.roster_entries.filter(course=seat.course).values("course")
    dropped = seat.user.participants.filter(
        active=False, competition__course__in=listed, competition__phase=Phase.LAUNCHED
    )
    titles = dropped.order_by("competition__closes_at").values_list("competition__title", flat=True)
    return StudentHome(
        [_result_in(one) for one in course_contents.seats_in(seat)],
        [(title, WORDINGS[Code.SHUT_OUT].text) for title in titles],
    )


def _result_in(seat: Seat) -> CompetitionResult:
    board = Board(seat, deciding_part(seat.competition))
    row = board.row_of(seat.team.pk) if seat.participant else None
    return CompetitionResult(seat, board.part, row, len(board), points_of(seat))
