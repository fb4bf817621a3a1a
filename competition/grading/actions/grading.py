"""Choosing how scores become points, entering marks, and overriding a student's points."""

from types import EllipsisType

from django.db import transaction

from competition import access
from competition.access import Seat
from competition.core.actions import audit, inputs, ledger, locks
from competition.errors import Conflict, Refused
from competition.grading.actions import marks, waivers
from competition.grading.reads import gradebook
from competition.grading.reads import marks as marking
from competition.grading.reads.marks import Change, Given, Marks
from competition.grading.rules import schemes, wording
from competition.grading.rules.schemes import MOST_POINTS, Scheme
from competition.models import Competition, Decision, Role
from competition.models.change_causes import by_staff


@transaction.atomic
def save_scheme(seat: Seat, scheme: Scheme) -> None:
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    competition = seat.competition
    scheme = schemes.checked(competition, scheme)
    if scheme == schemes.saved(competition):
        return
    _require_room_for_marks(competition, scheme)
    cause = by_staff(seat.user, "The scheme was changed.")
    with ledger.writing(competition, cause, teams=ledger.NO_TEAM):
        competition.grading = schemes.to_store(competition, scheme)
        competition.save(update_fields=["grading"])
    audit.record(seat, f"Set the scheme for points. {wording.description(competition, scheme)}")


def _require_room_for_marks(competition: Competition, scheme: Scheme) -> None:
    if not scheme.marked:
        return
    given = Marks(competition)
    for part in scheme.marked:
        theirs = (own for team in given.students for own in given.of_students(team, part))
        if (highest := max((own.points or 0 for own in theirs), default=0)) > part.points:
            raise Conflict(
                f"A team has {wording.amount(highest)} for “{part.name}”, which is more than "
                "this scheme allows. Lower that mark first."
            )


def set_mark(
    seat: Seat,
    team_id: int,
    *,
    part: str,
    points: float | EllipsisType | None = ...,
    comment: str | None = None,
) -> bool:
    """What is left out stays. None for the points takes the mark away. True if that is news."""
    seat.require(Role.ASSISTANT)
    team = access.team(seat, team_id)
    change = Change(
        team.pk,
        team.name,
        part,
        old=None,
        new=Given(None if points is ... else points, marking.tidy(comment or "")),
        sets_points=points is not ...,
        sets_comment=comment is not None or points is None,
    )
    return bool(marks.enter(seat, [change]))


@transaction.atomic
def override(
    seat: Seat, key: str, *, points: float | None, reason: str, allow_above: bool = False
) -> None:
    """Set one student's points, whatever the scheme says or, with None, undo that.

    More than the points possible may be a typing error, and takes `allow_above`.
    """
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    book = gradebook.of_one(seat, key)
    (grade,) = book.grades
    student, reason = grade.student, inputs.reason(reason)
    was = "none" if grade.points is None else wording.number(grade.points)
    if points is None:
        if grade.override is None:
            raise Conflict("These points are not overridden.")
        told, cause = f"Undid the override to {was}", "An override was undone."
    else:
        marking.require_points(points, most=MOST_POINTS)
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
        told = f"Overrode the points, from {was} to {wording.number(points)}"
        cause = "The points were overridden."
    with ledger.writing(
        seat.competition, by_staff(seat.user, cause), teams=ledger.NO_TEAM
    ) as write:
        write.decide(
            [waivers.for_line(student, Decision.Kind.OVERRIDE, value=points, reason=reason)]
        )
    audit.record(seat, f"{told}, for {student.name}.", reason=reason)
