"""The template filters and tags that belong to no subject."""

from django import template
from django.conf import settings
from django.utils.html import format_html
from django.utils.safestring import SafeString

from competition.http import pages
from competition.site import markup, next_steps

register = template.Library()
register.filter("markdown", markup.to_html)
register.simple_tag(pages.url, name="seat_url")
register.simple_tag(next_steps.after_refusal)
register.simple_tag(next_steps.sign_in_url)


@register.simple_tag
def can_mail() -> bool:
    return bool(settings.EMAIL_HOST)


@register.simple_tag(takes_context=True)
def current(context: template.Context, *routes: str) -> SafeString:
    """Marks a link as the current page if the request is for one of these routes."""
    match = context["request"].resolver_match
    return format_html('aria-current="{}"', "page" if match.url_name in routes else "false")
