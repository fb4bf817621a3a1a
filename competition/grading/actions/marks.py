"""Entering marks, from a page or a sheet. Any number of marks takes only a few queries."""

from collections.abc import Iterator, Sequence
from types import EllipsisType

from django.db import transaction

from competition import access
from competition.access import Seat
from competition.core.actions import ledger, locks
from competition.core.rules import final_points
from competition.errors import Conflict, NotFound, Refused
from competition.grading.actions import marks
from competition.grading.reads.marks import Marks
from competition.grading.rules.marks import (
    CommonMark,
    MarkEdit,
    StudentMark,
    common_mark,
    require_comment_fits,
    require_points,
    tidy_comment,
)
from competition.grading.rules.schemes import SchemePart
from competition.models import AuditEvent, Decision, Role, change_causes
from scoring.tables.messages import some


@transaction.atomic
def enter(seat: Seat, changes: Sequence[MarkEdit]) -> int:
    """Make all of the edits or none. Return how many changed something."""
    seat.require(Role.ASSISTANT)
    seat = locks.own_competition(seat)
    marks, decisions, events = Marks(seat.competition), [], []
    for change in changes:
        try:
            part = _marked_part(marks, change)
            found = list(_decisions(seat, marks, part, change))
        except Refused as refusal:
            message = f"No mark is saved. “{change.team}”, {change.part}: {refusal.detail}"
            raise type(refusal)(message, field=refusal.field) from None
        if found:
            decisions += found
            text = _audit_text(change, marks.of_team(change.team_id, part), found)
            events.append(AuditEvent(competition=seat.competition, actor=seat.user, text=text))
    if decisions:
        names = some(list(dict.fromkeys(change.part for change in changes)))
        cause = change_causes.by_staff(seat.user, f"The mark for {names} was changed.")
        with ledger.writing(seat.competition, cause, teams=ledger.NO_TEAM) as write:
            write.decide(decisions)
        AuditEvent.objects.bulk_create(events)
    return len(events)


def _marked_part(marks: Marks, change: MarkEdit) -> SchemePart:
    if change.team_id == marks.staff_team:
        raise Conflict("That is the staff's team, which does not compete.")
    if change.team_id not in marks.students:
        raise NotFound("There is no such team, or it has no students.")
    if change.recipients not in ("", marks.recipients(change.team_id)):
        raise Conflict("The team has other students now.")
    for part in marks.parts:
        if part.name == change.part:
            return part
    raise Refused(f"The scheme has no marked part called “{change.part}”.", field="part")


def _decisions(seat: Seat, marks: Marks, part: SchemePart, change: MarkEdit) -> Iterator[Decision]:
    """A row for each student and each edited field whose value changes."""
    new, theirs = change.new, marks.of_students(change.team_id, part)
    if change.sets_points and new.points is not None:
        require_points(new.points, most=part.points)
    require_comment_fits(change, has_mark=any(own.points is not None for own in theirs))
    marked = [own for own in theirs if change.sets_points and own.points != new.points]
    commented = [own for own in theirs if change.sets_comment and own.comment != new.comment]
    if (marked or commented) and change.old not in (None, common_mark(theirs)):
        raise Conflict("Somebody has changed this mark meanwhile.")
    if any(own.points is not None and own.marked_by != seat.user.pk for own in marked):
        final_points.require_may_change(seat, "change a mark that somebody else gave")
    yield from (_decision(own, Decision.Kind.MARK, part, new.points) for own in marked)
    yield from (_decision(own, Decision.Kind.COMMENT, part, new.comment) for own in commented)


def _decision(own: StudentMark, kind: Decision.Kind, part: SchemePart, value: object) -> Decision:
    participant = own.student.participant_id
    entry = None if participant else own.student.entry_id
    return Decision(
        participant_id=participant, entry_id=entry, kind=kind, subject=str(part.id), value=value
    )


def _audit_text(change: MarkEdit, old: CommonMark, decisions: Sequence[Decision]) -> str:
    message = f"the comment on “{change.part}”"
    if any(one.kind == Decision.Kind.MARK for one in decisions):
        message = f"the mark for “{change.part}” from {old.summary} to {change.new.summary}"
    return f"For “{change.team}”, changed {message}."


def set_mark(
    seat: Seat,
    team_id: int,
    *,
    part: str,
    points: float | EllipsisType | None = ...,
    comment: str | None = None,
) -> bool:
    """Set one team's mark, its comment or both. Return whether anything changed.

    An argument that is left out keeps its value. None for the points removes the mark.
    """
    seat.require(Role.ASSISTANT)
    team = access.team(seat, team_id)
    change = MarkEdit(
        team.pk,
        team.name,
        part,
        old=None,
        new=CommonMark(None if points is ... else points, tidy_comment(comment or "")),
        sets_points=points is not ...,
        sets_comment=comment is not None or points is None,
    )
    return bool(marks.enter(seat, [change]))
