"""Template tags for the hand-ins' parts of other subjects' pages."""

from django import template
from django.utils import timezone

from competition.access import Seat
from competition.hand_ins.reads import receipts

register = template.Library()


@register.simple_tag
def hand_in_status(seat: Seat) -> receipts.HandInStatus | None:
    return receipts.own_status(seat, now=timezone.now())
