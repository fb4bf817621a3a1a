"""Limits on the size of a request's body, and the response to a body that was refused."""

import re
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from competition.errors import TooLarge
from competition.http import errors

# Set by the web server on a request whose body it did not keep.
REFUSAL = "shakeup.refusal"
# Room for the form that surrounds a file.
ENVELOPE_BYTES = 64 * 1024
TAKES_TABLES = re.compile(
    r"/new/(\d+/)?"
    r"|/c/[^/]+/manage/(files|rescore)/"
    r"|/api/v1/competitions/([^/]+/(attachments|rescore)/)?"
)


def require_size(size: int, *, path: str, has_credentials: bool) -> None:
    tables = has_credentials and TAKES_TABLES.fullmatch(path)
    limit = settings.MAX_TABLE_BYTES if tables else settings.MAX_SUBMISSION_BYTES
    if size > limit + ENVELOPE_BYTES:
        megabytes = limit // settings.MEGABYTE
        whom = "" if has_credentials else " without signing in"
        raise TooLarge(f"The upload is larger than the {megabytes:,} MB allowed here{whom}.")


def middleware(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def answer(request: HttpRequest) -> HttpResponse:
        if refusal := request.META.get(REFUSAL):
            return errors.page(request, refusal.status, refusal.detail)
        return get_response(request)

    return answer
