"""What staff have announced, for everybody who may see the competition."""

from django.db.models import QuerySet

from competition.access import Seat
from competition.models import Announcement


def newest_first(seat: Seat) -> QuerySet[Announcement]:
    return seat.competition.announcements.order_by("-pk")
