"""Error pages. They show fixed messages, never the text of an unexpected exception."""

import sys

from django.contrib import messages
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh

from competition.errors import Refused
from competition.http.browser_state import is_call
from competition.infra import outages

HEADINGS = {
    403: "Not allowed",
    404: "Not found",
    413: "Too large",
    429: "Too many for now",
    500: "Something went wrong",
    503: "Unavailable for now",
}
NOT_RECEIVED = "You were signed out, so what you sent was not received. Sign in and send it again."
OUT_OF_DATE = (
    "What you sent was not received: the page was out of date, as it is after a sign-in in another "
    "tab."
)


def page(request: HttpRequest, status: int, detail: str, **more: str) -> HttpResponse:
    if is_call(request):
        return JsonResponse({"detail": detail}, status=status)
    if request.htmx:  # type: ignore[attr-defined]
        return HttpResponse(detail, status=status, content_type="text/plain; charset=utf-8")
    heading = HEADINGS.get(status, "That did not work")
    context = {"heading": heading, "detail": detail, "status": status, **more}
    if status >= 500:
        # Without the request, since looking up its user may be the very thing that fails.
        return HttpResponse(render_to_string("site/error.html", context), status=status)
    return render(request, "site/error.html", context, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        detail = (
            "This server does not answer under that name. Its operator sets SHAKEUP_PUBLIC_URL."
        )
        return page(request, 400, detail)
    return page(request, 400, "The request is malformed or too large.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return page(request, 403, "You cannot do that.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Handle a CSRF failure by leading to a fresh form. A reload would send the old one again."""
    if request.htmx and not is_call(request):  # type: ignore[attr-defined]
        signed_in = request.user.is_authenticated
        messages.error(request, f"{OUT_OF_DATE} Send it again." if signed_in else NOT_RECEIVED)
        refresh = HttpResponseClientRefresh()
        refresh.status_code = 403
        return refresh
    return page(request, 403, OUT_OF_DATE, heading="Not received", afresh=referring_page(request))


def referring_page(request: HttpRequest) -> str:
    """The URL of the page that sent the request, or empty text if it is on another site."""
    address = request.headers.get("Referer", "")
    return address if url_has_allowed_host_and_scheme(address, request.get_host()) else ""


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return page(request, 404, "There is nothing at this address.")


class Unavailable(Refused):
    status = 503

    def __init__(self) -> None:
        super().__init__(
            "The server cannot reach its database or store files just now, so this request "
            "is not confirmed. Try again shortly, and tell the administrator if it lasts."
        )


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's handler of an uncaught exception, wherever in the request it was raised."""
    if not outages.is_outage(sys.exception()):
        detail = "The server could not complete this request. Try again shortly."
        return page(request, 500, detail)
    response = page(request, Unavailable.status, Unavailable().detail)
    response["Retry-After"] = "5"
    return response
