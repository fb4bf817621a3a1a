"""An organizer sets one student's points by hand."""

from django.db import transaction

from competition.access import Seat
from competition.core.actions import audit, inputs, ledger, locks
from competition.errors import Conflict, Refused
from competition.grading.actions import waivers
from competition.grading.actions.points import can_be_final, store_if_stale
from competition.grading.reads import gradebook
from competition.grading.rules import wording
from competition.grading.rules.marks import require_points
from competition.grading.rules.schemes import MOST_POINTS
from competition.models import Decision, Role
from competition.models.change_causes import by_staff


@transaction.atomic
def override(
    seat: Seat, key: str, *, points: float | None, reason: str, allow_above: bool = False
) -> None:
    """Set one student's points, whatever the scheme gives. None undoes the override.

    More than the points possible may be a typing error, so it needs `allow_above`.
    """
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    book = gradebook.for_one_student(seat, key)
    (grade,) = book.grades
    student, reason = grade.student, inputs.reason(reason)
    was = "none" if grade.points is None else wording.number(grade.points)
    if points is None:
        if grade.override is None:
            raise Conflict("These points are not overridden.")
        text, cause = f"Undid the override to {was}", "An override was undone."
    else:
        require_points(points, most=MOST_POINTS)
        if book.possible is None:
            raise Conflict("Save a scheme for points first.")
        if not student.is_graded:
            raise Conflict(f"{student.name} is {student.status}, and so gets no points.")
        if points > book.possible and not allow_above:
            raise Refused(
                f"{wording.number(points)} is more than the "
                f"{wording.amount(book.possible)} possible.",
                field="allow_above",
                for_scripts="Send `allow_above` if you mean it.",
            )
        text = f"Overrode the points, from {was} to {wording.number(points)}"
        cause = "The points were overridden."
    with ledger.writing(
        seat.competition, by_staff(seat.user, cause), teams=ledger.NO_TEAM
    ) as write:
        write.decide(
            [waivers.decision_about(student, Decision.Kind.OVERRIDE, value=points, reason=reason)]
        )
    if can_be_final(seat.competition, now=write.now):
        store_if_stale(seat.competition)  # The override commits with its line in the history.
    audit.record(seat, f"{text}, for {student.name}.", reason=reason)
