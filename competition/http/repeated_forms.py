"""Middleware that carries out a form only once, however often it is sent.

Django masks the CSRF token differently on every page. So the same token with the same content means
a double click, a reload, Back or a lost response. A newly opened page has a new token.

A repeat that arrives during the first request gets the same response. A later repeat is redirected
to a fresh page, so that no outdated response is ever shown.
"""

import base64
import json
import pickle
import time
import zlib
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from datetime import timedelta

from cryptography.fernet import Fernet
from django.conf import settings
from django.contrib import messages
from django.contrib.messages.storage.cookie import CookieStorage
from django.db import IntegrityError, connection, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from competition.http import errors
from competition.http.browser_state import is_call
from competition.infra import files
from competition.models import SentForm

Respond = Callable[[HttpRequest], HttpResponseBase]

LIFETIME = timedelta(days=1)
# After this long, the process that had the first request is taken to have died.
MAX_WAIT = timedelta(seconds=20)

ALREADY_SENT = "That had been sent before, so it was not done again. This page is up to date."

_repeatable: ContextVar[bool] = ContextVar("repeatable")


def allow_repeat() -> None:
    """Let the current form be carried out again: it was refused, or repeating it is safe."""
    _repeatable.set(True)


def middleware(respond: Respond) -> Respond:
    def respond_once(request: HttpRequest) -> HttpResponseBase:
        return _respond_once(request, respond) if _is_from_a_page(request) else respond(request)

    return respond_once


def _is_from_a_page(request: HttpRequest) -> bool:
    if request.method != "POST" or is_call(request):
        return False
    # A script may send the cookie itself, which is the same for all its forms.
    unmasked = request.COOKIES.get(settings.CSRF_COOKIE_NAME)
    return request.POST.get("csrfmiddlewaretoken") not in (None, unmasked)


def _respond_once(request: HttpRequest, respond: Respond) -> HttpResponseBase:
    digest = _digest(request)
    # A response may hold a token or a session, so it is encrypted under a key from the request.
    key, cipher = digest[:32].hex(), Fernet(base64.urlsafe_b64encode(digest[32:]))
    stored, waited = _first_answer(key)
    if stored:
        browsers, first = pickle.loads(zlib.decompress(cipher.decrypt(stored)))
        if _browser_identity(request.COOKIES) not in browsers:
            return respond(request)
        return first if waited else _redirect_to_fresh_page(request, first)
    response, is_done = _carry_out(request, respond)
    row = SentForm.objects.filter(key=key)
    if is_done:
        afterwards = {name: cookie.value for name, cookie in response.cookies.items()}
        browsers = [
            _browser_identity(request.COOKIES),
            _browser_identity({**request.COOKIES, **afterwards}),
        ]
        row.update(
            answer=cipher.encrypt(zlib.compress(pickle.dumps((browsers, response)))).decode()
        )
    else:
        row.delete()
    return response


def _carry_out(request: HttpRequest, respond: Respond) -> tuple[HttpResponseBase, bool]:
    """Return the response, and whether the request wrote something that must not be repeated."""
    verbs = set()

    def record_verb(execute: Callable[..., object], sql: str, *rest: object) -> object:
        verbs.add(sql.lstrip()[:6].upper())
        return execute(sql, *rest)

    _repeatable.set(False)
    with connection.execute_wrapper(record_verb):
        response = respond(request)
    # A form with errors, or one that only leads to the sign-in, has stored nothing.
    acted = bool(verbs & {"INSERT", "UPDATE", "DELETE"})
    failed = response.status_code >= 400
    return response, acted and not (_repeatable.get() or failed or response.streaming)


def _redirect_target(response: HttpResponseBase) -> str:
    return response.get("Location") or response.get("HX-Redirect") or ""


def _redirect_to_fresh_page(request: HttpRequest, first: HttpResponseBase) -> HttpResponseBase:
    """Redirect as the first response did or, if that was a page, to the form's page."""
    if own_address := first.get("Content-Location"):
        return HttpResponseRedirect(own_address, status=303)
    response: HttpResponse
    if request.htmx:  # type: ignore[attr-defined]
        target = _redirect_target(first)
        response = HttpResponseClientRedirect(target) if target else HttpResponseClientRefresh()
    else:
        response = HttpResponseRedirect(
            _redirect_target(first) or errors.referring_page(request) or request.path
        )
    # Repeat the cookies, in case a sign-in was lost with the response. Its messages may be
    # outdated.
    response.cookies = first.cookies
    notices = CookieStorage(request)
    notices.add(messages.WARNING, ALREADY_SENT)
    notices.update(response)
    return response


def _digest(request: HttpRequest) -> bytes:
    uploads = [
        (field, file.name, files.sha256(file))
        for field, chosen in request.FILES.lists()
        for file in chosen
    ]
    content = json.dumps([request.get_full_path(), sorted(request.POST.lists()), uploads])
    return salted_hmac("shakeup.once", content, algorithm="sha512").digest()


def _browser_identity(cookies: Mapping[str, str]) -> list[str]:
    """The cookies that identify a browser and its session."""
    names = (settings.CSRF_COOKIE_NAME, settings.SESSION_COOKIE_NAME)
    return [cookies.get(name, "") for name in names]


def _first_answer(key: str) -> tuple[str, bool]:
    """Return the first request's stored response, and whether this request waited for it.

    The response is empty if this request is the one to be carried out.
    """
    waited = False
    while True:
        now = timezone.now()
        if sent := SentForm.objects.filter(key=key, at__gte=now - LIFETIME).first():
            if sent.answer or sent.at < now - MAX_WAIT:
                return sent.answer, waited
            waited = True
            time.sleep(0.05)
            continue
        try:
            with transaction.atomic():
                SentForm.objects.filter(at__lt=now - LIFETIME).delete()
                SentForm.objects.create(key=key, at=now)
        except IntegrityError:
            continue
        return "", waited
