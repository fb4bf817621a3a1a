from django import template

from competition.access import Seat
from competition.lti.reads import columns

register = template.Library()


@register.simple_tag
def sendings_of(seat: Seat) -> list[columns.Sending]:
    """For a competition of a linked course."""
    return columns.sending(columns.link_of(seat), seat.competition)
