"""A browser that has signed in to an account has its own limit of password attempts for it.

So an attacker's guesses cannot lock the owner out. The cookie holds one signed mark for each
account. A mark grants no access, and stops working when the password changes.
"""

import secrets
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare, salted_hmac

from competition.http.browser_state import is_call
from competition.models import User

COOKIE = "known_browser"
# A computer in a lab is shared.
ACCOUNTS = 20
YEAR = 365 * 24 * 3600


def _mark(user: User, nonce: str) -> str:
    signed = f"{nonce} {user.pk} {user.password}"
    return f"{nonce}-{salted_hmac(COOKIE, signed, algorithm='sha256').hexdigest()[:32]}"


def _marks(request: HttpRequest) -> list[str]:
    return [mark for mark in request.COOKIES.get(COOKIE, "").split(".")[:ACCOUNTS] if mark]


def mark_of(request: HttpRequest, user: User) -> str | None:
    for mark in _marks(request):
        if constant_time_compare(mark, _mark(user, mark.partition("-")[0])):
            return mark
    return None


def middleware(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def answer(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if is_call(request):
            return response
        # Signing in and changing the password both change the session.
        user = request.user if request.session.modified else None
        if isinstance(user, User) and not mark_of(request, user):
            marks = [_mark(user, secrets.token_hex(8)), *_marks(request)]
            response.set_cookie(
                COOKIE,
                ".".join(marks[:ACCOUNTS]),
                max_age=YEAR,
                secure=settings.SESSION_COOKIE_SECURE,
                httponly=True,
                samesite="Lax",
            )
        return response

    return answer
