"""Comparing a platform's grade with the points that Shakeup has sent, and wants to send."""

from dataclasses import dataclass

from competition.models.lti import Delivery

State = Delivery.State
# Moodle keeps five decimals, and rounds again whenever it scales.
TOLERANCE = 0.0005
STAYS = "It stays until an organizer replaces it."
CHANGED = f"The grade was changed on the platform. {STAYS}"
TAKEN = f"The platform already has another grade. {STAYS}"
UNSEEN = f"The points have changed, and Shakeup cannot see whether the grade was edited. {STAYS}"
KEPT = (
    "The platform took the points, but keeps another grade. In Moodle, edit that grade and "
    "untick “Overridden”."
)
CAPPED = "The platform keeps grades between 0 and the column's maximum."
SCALED = "The column has another maximum on the platform."


@dataclass(frozen=True)
class Result:
    """A student's grade in a column."""

    points: float
    possible: float


def same(one: float, other: float) -> bool:
    return abs(one - other) <= TOLERANCE


def is_unedited(row: Delivery, result: Result | None) -> bool:
    """Whether the grade is one that Shakeup sent or would send, so sending loses no edit."""
    if result and row.points is not None and same(result.points, row.points):
        return True
    if result is None or row.sent_points is None:
        return result is None and row.sent_points is None
    scaled = row.sent_points * result.possible / (row.sent_possible or row.possible)
    capped = min(max(scaled, 0), result.possible)
    return any(same(result.points, points) for points in (row.sent_points, scaled, capped))


def is_last_sent(row: Delivery) -> bool:
    return (row.sent_points, row.sent_possible) == (row.points, row.possible)


def update_state(row: Delivery, result: Result | None, *, maximum: float | None, new: bool) -> None:
    """Set a delivery's state. `maximum` is the column's, and `new` means it was just sent."""
    found = (result.points, result.possible) if result else (None, None)
    unchanged = found == (row.found_points, row.found_possible)
    row.found_points, row.found_possible = found
    row.may_replace &= unchanged
    if row.points is None or row.state == State.HELD:
        return
    if not (is_unedited(row, result) or row.may_replace):
        if not (unchanged and row.state == State.EDITED and row.problem == KEPT):
            row.problem = KEPT if new else TAKEN if row.sent_points is None else CHANGED
        row.state = State.EDITED
    elif row.state in (State.WAITING, State.FAILED):
        return
    elif result and _is_out_of(row.possible, result, maximum) and same(result.points, row.points):
        row.state, row.problem = State.SENT, ""
        row.sent_points, row.sent_possible = row.points, row.possible
    elif result and is_last_sent(row):
        cause = CAPPED if _is_out_of(row.possible, result, maximum) else SCALED
        row.state, row.problem = State.DIFFERS, cause
    else:
        row.state, row.problem = State.WAITING, ""


def _is_out_of(possible: float, result: Result, maximum: float | None) -> bool:
    """Canvas gives a result in the scale in which it was sent, whatever the column's is."""
    return same(result.possible, possible) and (maximum is None or same(maximum, possible))


def update_state_without_results(row: Delivery) -> None:
    """Set a delivery's state where the platform does not show its grades."""
    row.found_points = row.found_possible = None
    if row.state == State.WAITING and row.sent_points is not None and not row.may_replace:
        row.state, row.problem = State.EDITED, UNSEEN
    elif row.state in (State.SENT, State.DIFFERS):
        row.state, row.problem = State.UNCHECKED, ""
