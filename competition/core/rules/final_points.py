"""Who may change final points."""

from competition.access import Seat
from competition.core.rules import schedule
from competition.errors import Forbidden


def require_may_change(seat: Seat, what: str) -> None:
    """Call it under the competition's lock or a team's, so that no reveal comes in between."""
    if schedule.is_revealed(seat.competition) and not seat.is_organizer:
        raise Forbidden(f"After the reveal only an organizer can {what}: it changes final points.")
