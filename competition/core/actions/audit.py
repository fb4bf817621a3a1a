"""Writing the audit log, which records what staff did to a competition."""

from collections.abc import Collection

from competition.access import AnySeat, Seat
from competition.core.rules import schedule
from competition.models import AuditEvent, Competition


def record(seat: Seat, text: str, *, reason: str = "", correction: str = "") -> None:
    """`correction` is what the boards will say of the change, if it comes after the reveal."""
    AuditEvent.objects.create(
        competition=seat.competition,
        actor=seat.user,
        text=text,
        reason=reason,
        correction=correction if schedule.is_revealed(seat.competition) else "",
    )


def record_in_course(
    seat: AnySeat, text: str, *, correction: str = "", corrected: Collection[Competition] = ()
) -> None:
    """Record in each of the course's competitions. `corrected` are those whose ranks moved."""
    for competition in seat.course.competitions.order_by("pk"):
        said = correction if competition in corrected else ""
        record(Seat(competition, seat.user, None), text, correction=said)
