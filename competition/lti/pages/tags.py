"""The template tag for LTI's part of the gradebook."""

from django import template

from competition.access import Seat
from competition.lti.reads import columns

register = template.Library()


@register.simple_tag
def column_statuses(seat: Seat) -> list[columns.ColumnStatus]:
    """The competition's course must be linked to a platform."""
    return columns.statuses(columns.link_of(seat), seat.competition)
