"""An organizer lets points be final in spite of a hold."""

from django.db import transaction

from competition.access import Seat
from competition.core.actions import audit, inputs, ledger, locks
from competition.core.reads.students import Student
from competition.errors import Conflict, Refused
from competition.grading.reads import gradebook
from competition.grading.rules import holds
from competition.models import Decision, Role, change_causes
from scoring.tables.messages import some


def decision_about(student: Student, kind: Decision.Kind, **fields: object) -> Decision:
    """A decision about the student's roster entry, or about their account if they have none."""
    participant = None if student.entry_id else student.participant_id
    return Decision(entry_id=student.entry_id, participant_id=participant, kind=kind, **fields)


@transaction.atomic
def waive(
    seat: Seat,
    code: str,
    *,
    student: str | None = None,
    waived: bool = True,
    reason: str,
    shown: str | None = None,
) -> int:
    """Waive a hold for the student with that key, or for all who have it. Return how many.

    `shown` is the `HoldGroup.stamp` from a page. It limits the waiver to what that page showed.
    """
    seat.require(Role.ORGANIZER)
    if code not in holds.WAIVABLE:
        raise Refused(
            f"The holds that can be waived are {', '.join(holds.WAIVABLE)}.", field="code"
        )
    reason, seat = inputs.reason(reason), locks.own_competition(seat)
    cause = change_causes.by_staff(seat.user, f"A hold was {'waived' if waived else 'put back'}.")
    with ledger.writing(seat.competition, cause, teams=ledger.NO_TEAM) as write:
        book = gradebook.for_one_student(seat, student) if student else gradebook.for_staff(seat)
        groups = [one for one in (book.held if waived else book.waived) if one.hold.code == code]
        if not groups:
            raise Conflict(f"There is no such {'hold' if waived else 'waiver'}, or no longer.")
        if shown and not (groups := [one for one in groups if one.stamp == shown]):
            raise Conflict("This hold has changed since you opened the page. Look at it again.")
        found = [pair for one in groups for pair in one.cases]
        write.decide(
            decision_about(whom, Decision.Kind.WAIVER, subject=subject, value=waived, reason=reason)
            for whom, one in found
            for subject in sorted(one.subjects)
        )
        names = {whom.key: whom.name for whom, _ in found}
        text = f"{'Waived' if waived else 'Put back'} a hold for {some([*names.values()], 100)}."
        audit.record(seat, f"{text} {holds.sentence(one for _, one in found)}", reason=reason)
    return len(names)
