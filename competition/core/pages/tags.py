"""Template filters and tags for scores, times and the parts of a competition's pages."""

from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.safestring import SafeString

from competition.access import Seat
from competition.core import hooks
from competition.core.pages import board_table, header
from competition.core.rules import copies, schedule
from competition.models import Competition
from scoring.metrics.class_names import in_order
from scoring.metrics.ranking import DIGITS, format_score
from scoring.tasks.field_forms.offered import usual_forms

register = template.Library()
register.filter(schedule.is_revealed)
register.filter(copies.practice_refusal)
register.simple_tag(board_table.decimals_of)
register.simple_tag(hooks.kind_of)
register.simple_tag(usual_forms)


@register.filter
def score(value: float | None) -> str:
    return format_score(value) if isinstance(value, int | float) else "–"


@register.filter
def roughly(value: float | None, digits: int = 2) -> str:
    """An estimate, to a few significant digits."""
    if value is None:
        return score(None)
    text = f"{value:#.{digits}g}"
    return score(float(text)) if "e" in text else text.removesuffix(".")


@register.filter
def padded(value: float, decimals: int) -> str:
    """A score with the zeros that line up its column, but no more digits than a score has."""
    text, full = format_score(value), f"{value:#.{DIGITS}g}"
    if "e" in text or "e" in full:
        return text
    least, most = (len(written.partition(".")[2]) for written in (text, full))
    return f"{value:.{max(least, min(decimals, most))}f}"


@register.filter
def by_label(counts: dict[str, int]) -> list[tuple[str, int]]:
    """PostgreSQL does not keep the order of a JSON object."""
    return [(label, counts[label]) for label in in_order(counts)]


def _time(local: datetime, text: str) -> SafeString:
    """The page's script adds the viewer's own time where their clock differs from `local`."""
    return format_html('<time datetime="{}">{}</time>', local.isoformat(timespec="seconds"), text)


@register.filter
def when(moment: datetime, competition: Competition) -> SafeString:
    return _time(moment.astimezone(competition.zone), schedule.format_time(competition, moment))


@register.filter
def briefly(moment: datetime, competition: Competition | None = None) -> SafeString:
    """A time for a table's cell. Outside a competition it is in UTC."""
    local = moment.astimezone(competition.zone if competition else timezone.get_default_timezone())
    zone = f"{local:%Z}" if f"{local:%Z}".isalpha() else f"UTC{local:%Z}"
    return _time(local, f"{local.day} {local:%b, %H:%M} {zone}")


@register.simple_tag
def header_of(seat: Seat) -> header.Header:
    return header.describe(seat, now=timezone.now())


@register.simple_tag
def bar_heights(bars: list[tuple[str, int]]) -> list[tuple[str, int, int]]:
    """Each bar with its height, in percent of the tallest."""
    tallest = max((count for _, count in bars), default=0) or 1
    return [(label, count, -(-100 * count // tallest)) for label, count in bars]


@register.simple_tag(takes_context=True)
def poll_query(context: template.Context, seat: Seat, **more: str | int) -> str:
    """The page's own query, and the state that the page was made in."""
    stamp = header.stamp(seat, now=timezone.now())
    return f"?{urlencode({**context['request'].GET.dict(), 'stamp': stamp, **more})}"
