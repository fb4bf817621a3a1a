"""Posting and removing announcements."""

from django.db import transaction

from competition.access import Seat
from competition.core.actions import audit, inputs
from competition.errors import NotFound
from competition.models import Announcement, Role


@transaction.atomic
def announce(seat: Seat, text: str) -> Announcement:
    seat.require(Role.ASSISTANT)
    announcement = Announcement(competition=seat.competition, text=text.strip())
    inputs.validate(announcement)
    announcement.save()
    audit.record(seat, "Posted an announcement.")
    return announcement


@transaction.atomic
def retract(seat: Seat, announcement_id: int) -> None:
    seat.require(Role.ASSISTANT)
    deleted, _ = seat.competition.announcements.filter(pk=announcement_id).delete()
    if not deleted:
        raise NotFound("There is no such announcement.")
    audit.record(seat, "Removed an announcement.")
