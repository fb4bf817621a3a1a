"""Routing, rendering and form helpers for page views."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, reverse
from django.utils import timezone
from django.utils.http import urlencode
from django_htmx.middleware import HtmxDetails

from competition import access
from competition.access import AnySeat, Seat
from competition.errors import Refused
from competition.http import repeated_forms
from competition.models import Role
from competition.owners import owner_of

INVITED = "invited_to"

View = Callable[..., HttpResponseBase]


class PageRequest(HttpRequest):
    """A request, with what django-htmx's middleware and the routes below have added to it."""

    htmx: HtmxDetails
    seat: AnySeat


def route(tail: str, view: View, name: str, role: Role) -> URLPattern:
    """A page of one competition, for `role` and above. The view is called with the viewer's seat.

    Times that its forms read and show are in the competition's zone.
    """

    @login_not_required  # `access.seat` asks for a sign-in wherever one is needed.
    @wraps(view)
    def seated(request: PageRequest, slug: str, **rest: Any) -> HttpResponseBase:
        seat = request.seat = access.seat(request.user, slug, role)
        with timezone.override(seat.competition.zone):
            return view(request, seat, **rest)

    return path(f"c/<slug:slug>/{tail}", seated, name=name)


def course_route(tail: str, view: View, name: str, role: Role) -> URLPattern:
    """Like `route`, for a page of one course."""

    @wraps(view)
    def seated(request: PageRequest, slug: str, **rest: Any) -> HttpResponseBase:
        request.seat = access.course_seat(request.user, slug, role)
        return view(request, request.seat, **rest)

    return path(f"courses/<slug:slug>/{tail}", seated, name=name)


def routes(tail: str, view: View, name: str, role: Role) -> list[URLPattern]:
    """Routes for a roster or staff page, which exists under a course and under its competitions."""
    return [route(tail, view, name, role), course_route(tail, view, f"course_{name}", role)]


def url(seat: AnySeat, name: str, *args: object) -> str:
    """The URL of a page of `routes`, under the seat's course or competition."""
    prefix = "" if isinstance(seat, Seat) else "course_"
    return reverse(prefix + name, args=[seat.subject.slug, *args])


def render_page(request: HttpRequest, seat: AnySeat, template: str, **context: Any) -> HttpResponse:
    """Render a page of the seat's competition or course.

    A template for `routes` extends `frame`, and shows its times in the zone of `zoned`.
    """
    competition = seat.competition if isinstance(seat, Seat) else None
    place = {
        "seat": seat,
        "course_seat": seat,
        "course": lambda: seat.course,  # Few of a competition's pages need this query.
        "owner": lambda: owner_of(seat.course),
        "competition": competition,
        "zoned": competition,
        "frame": "site/manage_base.html" if competition else "site/course_base.html",
    }
    return render(request, template, place | context)


def redirect_with_message(
    request: HttpRequest, message: str, to: str, *args: object
) -> HttpResponse:
    """Redirect, and show a success message on the next page."""
    if message:
        messages.success(request, message)
    return redirect(to, *args)


def post_data(request: HttpRequest) -> dict[str, Any]:
    """Arguments that bind a form to a POST, and leave it empty otherwise."""
    return {"data": request.POST, "files": request.FILES} if request.method == "POST" else {}


def post_data_for(request: HttpRequest, name: str) -> dict[str, Any]:
    """Like `post_data`, for one of several forms on a page. Each sends its name as `form`."""
    bound = post_data(request) if request.POST.get("form") == name else {}
    return {"auto_id": f"{name}_%s", **bound}


@contextmanager
def showing_refusals(form: BaseForm) -> Iterator[None]:
    """Catch an action's refusal and add it to the form's errors, at its field if it names one."""
    try:
        yield
    except Refused as refusal:
        repeated_forms.allow_repeat()
        form.add_error(refusal.field if refusal.field in form.fields else None, refusal.detail)


def paginate(request: HttpRequest, items: Any, size: int = 50) -> Page[Any]:
    return Paginator(items, size).get_page(request.GET.get("page"))


def search_text(request: HttpRequest) -> str:
    """The text of the page's search box."""
    return "".join(filter(str.isprintable, request.GET.get("q", ""))).strip()[:100]


def sign_up_first(request: HttpRequest, *, title: str) -> HttpResponse:
    """Let a visitor who has shown a valid link or code sign up, and then bring them back."""
    request.session[INVITED] = title
    return redirect(f"{reverse('account_signup')}?{urlencode({'next': request.path})}")
