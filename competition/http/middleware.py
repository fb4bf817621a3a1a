"""The middleware for pages."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.utils.cache import patch_cache_control
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from competition.errors import Refused, SignInRequired
from competition.http import errors
from competition.http.pages import PageRequest, View
from competition.models.fields import LARGEST_ID


class PageMiddleware(LoginRequiredMiddleware):
    """Asks for a sign-in, turns a refusal into a page, and keeps pages out of shared caches."""

    def process_view(  # type: ignore[override]
        self, request: PageRequest, view: View, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        needs_sign_in = getattr(view, "login_required", True)  # Django asks for the user first.
        if needs_sign_in and super().process_view(request, view, args, kwargs):
            return _ask_to_sign_in(request)
        # The database would raise an error on such an id or name.
        if any(v > LARGEST_ID if isinstance(v, int) else "\0" in str(v) for v in kwargs.values()):
            raise Http404
        return None

    def process_exception(self, request: PageRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, SignInRequired):
            return _ask_to_sign_in(request)
        if isinstance(error, Refused):
            return errors.page(request, error.status, error.detail)
        return None

    def process_response(
        self, request: PageRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if request.htmx and isinstance(response, HttpResponseRedirect):
            # htmx would swap the whole next page into a part of this one.
            response = HttpResponseClientRedirect(response.url)
        patch_cache_control(response, private=True, no_cache=True)
        return response


def _ask_to_sign_in(request: PageRequest) -> HttpResponse:
    afterwards = request.get_full_path()
    if request.method == "POST":
        messages.error(request, errors.NOT_RECEIVED)
        # A button's URL is not a page, so return to the page that has the button.
        source, site = request.headers.get("Referer", ""), request.build_absolute_uri("/")
        if source.startswith(site):
            afterwards = "/" + source.removeprefix(site)
    return HttpResponseClientRefresh() if request.htmx else redirect_to_login(afterwards)
