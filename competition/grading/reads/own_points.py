"""The public description of the scheme, and a student's own points once they are shown."""

from dataclasses import dataclass, field

from django.db.models import QuerySet
from django.utils import timezone

from competition.access import Seat
from competition.core.reads.students import Progress, keys
from competition.core.rules import membership
from competition.grading.reads import history, stored_points
from competition.grading.reads.history import HistoryEntry
from competition.grading.rules import holds, schemes
from competition.grading.rules.assessing import ExplanationLine, Rule
from competition.grading.rules.holds import HoldText
from competition.models import RosterEntry, compiled


@dataclass(frozen=True)
class OwnPoints:
    # Empty without a scheme.
    rules: list[Rule] = field(default_factory=list)
    possible: float | None = None
    shown: bool = False
    points: float | None = None
    explanation: list[ExplanationLine] = field(default_factory=list)
    holds: list[HoldText] = field(default_factory=list)
    # Why the scheme gives them nothing.
    note: str = ""
    changes: list[HistoryEntry] = field(default_factory=list)

    @property
    def provisional(self) -> str | None:
        return holds.sentence(self.holds) or None


@compiled.rows
def _entry_ids(course_id: int, user_id: int) -> QuerySet[RosterEntry, int]:
    return RosterEntry.objects.filter(course=course_id, user=user_id).values_list("pk", flat=True)


def points_of(seat: Seat) -> OwnPoints:
    """The viewer's points. A student on the roster has them even before joining."""
    competition = seat.competition
    if schemes.in_force(competition) is None:
        is_held = competition.show_points and schemes.is_stale(competition)
        return OwnPoints(
            holds=holds.distinct_texts([holds.hold(holds.Code.STALE_SCHEME)] if is_held else [])
        )
    known_as = []
    if competition.show_points and seat.viewer.is_authenticated and not seat.is_staff:
        entry = next(iter(_entry_ids(competition.course_id, seat.user.pk)), None)
        known_as = keys(entry_id=entry, user_id=seat.user.pk)
    team = seat.team if seat.participant else None
    summary, line = stored_points.summary_and_line(
        competition, next(iter(known_as), None), team, now=timezone.now()
    )
    if line is None or line.points is None:
        return OwnPoints(summary.rules, summary.possible)
    return OwnPoints(
        summary.rules,
        summary.possible,
        shown=True,
        points=line.points,
        explanation=line.explanation,
        holds=line.holds,
        note=membership.DISQUALIFIED if line.status == Progress.DISQUALIFIED else "",
        changes=history.final_points_changes(competition, known_as),
    )
