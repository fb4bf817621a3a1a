"""What needs staff's attention in a competition, with the holds on its points."""

from collections.abc import Iterator
from datetime import datetime

from competition.access import Seat
from competition.core.reads import attention
from competition.core.reads.attention import Matter
from competition.grading.reads import stored
from competition.grading.rules import schemes
from competition.grading.rules.holds import Code
from competition.lti.reads import columns
from competition.models import Competition, Phase


def matters(seat: Seat, *, now: datetime) -> list[Matter]:
    if not seat.is_staff:
        return []
    differences = (Matter(text, "gradebook") for text in columns.differences(seat.competition))
    holds = list(_holds(seat.competition, now=now))
    listed = {matter.hold for matter in holds}
    others = (one for one in attention.matters(seat, now=now) if one.hold not in listed)
    return [*others, *holds, *differences]


def _holds(competition: Competition, *, now: datetime) -> Iterator[Matter]:
    """Students' holds are listed once the points that they hold are due."""
    scheme = schemes.stored(competition) if competition.phase == Phase.LAUNCHED else None
    if scheme is None:
        return
    due = min([competition.closes_at, *(part.at for part in scheme.parts if part.at)]) <= now
    if not (due or schemes.is_stale(competition)):
        return
    summary, _ = stored.read(competition, now=now)
    is_closed = competition.closes_at <= now
    for hold, students in summary.holds if is_closed else summary.checkpoint_holds:
        if hold.code not in (Code.NOT_REVEALED, Code.CHECKPOINT_AHEAD):
            route, held = hold.route or "gradebook", students if hold.waivable else 0
            yield Matter(hold.text, route, hold.button, held, hold.code)
