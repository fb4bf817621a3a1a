"""Starting a debrief again."""

from django.db import transaction

from competition.access import Seat
from competition.core.actions import audit, locks
from competition.debrief.reads import debriefs
from competition.errors import Conflict
from competition.infra import dispatch
from competition.models import Job, Role


@transaction.atomic
def retry(seat: Seat) -> None:
    seat.require(Role.ASSISTANT)
    seat = locks.own_competition(seat)
    if debriefs.progress(seat.competition).state != debriefs.State.FAILED:
        raise Conflict("The debrief has not failed.")
    # Any step may have been the one that failed, and publishing the board repeats them all.
    dispatch.start(Job.Kind.REVEAL, seat.competition)
    audit.record(seat, "Started the debrief again.")
