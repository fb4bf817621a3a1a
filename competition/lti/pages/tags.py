from django import template

from competition.access import Seat
from competition.lti.reads import columns

register = template.Library()


@register.simple_tag
def column_statuses(seat: Seat) -> list[columns.ColumnStatus]:
    """For a competition of a linked course."""
    return columns.statuses(columns.link_of(seat), seat.competition)
