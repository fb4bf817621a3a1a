"""Template tags for the hand-ins' parts of other subjects' pages."""

from django import template
from django.utils import timezone

from competition.access import Seat
from competition.hand_ins.reads import receipts

register = template.Library()


@register.simple_tag
def hand_in_due(seat: Seat) -> receipts.Due | None:
    return receipts.due(seat, now=timezone.now())
