"""The audit log, as staff read it."""

from dataclasses import dataclass
from datetime import datetime

from competition.access import Seat
from competition.core.reads.listing import Listing
from competition.models import AuditEvent, Role


@dataclass(frozen=True)
class Event:
    id: int
    created_at: datetime
    actor: str | None
    text: str
    reason: str
    is_correction: bool


def _event(row: AuditEvent) -> Event:
    actor = row.actor.username if row.actor else None
    return Event(row.pk, row.created_at, actor, row.text, row.reason, bool(row.correction))


def events(seat: Seat) -> Listing[Event]:
    """Newest first."""
    seat.require(Role.ASSISTANT)
    return Listing(seat.competition.events.select_related("actor").order_by("-pk"), _event)
