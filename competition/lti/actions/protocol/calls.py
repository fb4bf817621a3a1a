"""Every call to a platform: only to its own hosts, and within limits of time and size."""

import json
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from competition.errors import Refused
from competition.models.lti import Platform

SECONDS = 10
MAX_BYTES = 10 * 2**20
MAX_REDIRECTS = 3
LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Canvas turns down a call that does not say who makes it.
USER_AGENT = "Shakeup (LTI 1.3 tool)"
Json = TypeVar("Json", dict[str, Any], list[Any])


class Failed(Refused):
    """A call failed, and retrying would not help. `answer` is the HTTP status, if there was one."""

    status = 502

    def __init__(self, detail: str, *, answer: int | None = None) -> None:
        super().__init__(detail)
        self.answer = answer


class Busy(Failed):
    """A call failed, but may work later. `pause` is the wait that the platform asks, in seconds."""

    def __init__(self, detail: str, *, answer: int | None = None, pause: int = 0) -> None:
        super().__init__(detail, answer=answer)
        self.pause = pause


@dataclass(frozen=True)
class Answer:
    body: bytes
    next_page: str | None

    def json(self, kind: type[Json]) -> Json:
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(self.body), kind):
                return found
        raise Failed("The platform's answer is not the JSON that was asked for.")


def origin(url: str) -> str | None:
    """Scheme, host and port, or None unless it is HTTPS, or plain HTTP on loopback."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return None
    # Libraries disagree on where the host ends in an address that has these.
    if not host or not url.isprintable() or set(parts.netloc) & set("@\\% "):
        return None
    if parts.scheme != "https" and not (parts.scheme == "http" and host in LOOPBACK):
        return None
    usual = port in (None, {"https": 443, "http": 80}[parts.scheme])
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{'' if usual else f':{port}'}"


def origins(platform: Platform) -> set[str]:
    urls = [platform.issuer, platform.auth_url, platform.token_url, platform.jwks_url]
    return set(filter(None, map(origin, [*urls, *platform.hosts])))


def call(
    method: str,
    url: str,
    *,
    allowed: Collection[str],
    headers: dict[str, str] | None = None,
    data: str | dict[str, str] | None = None,
) -> Answer:
    """Call a URL whose origin is among `allowed`. Only a GET follows redirects."""
    headers = {"User-Agent": USER_AGENT, "Accept": "application/json", **(headers or {})}
    for _ in range(MAX_REDIRECTS + 1):
        if origin(url) not in allowed:
            raise Failed(
                f"{origin(url) or 'The address'} is not among the platform's registered hosts, so "
                "it was not called. Shakeup's administrator can add a host under Platforms."
            )
        response, body = _exchange(method, url, headers, data)
        if not (method == "GET" and response.is_redirect):
            _require_success(response, body)
            following = response.links.get("next")
            return Answer(body, _resolved(url, following["url"]) if following else None)
        url = _resolved(url, response.headers["Location"])
    raise Failed("The platform redirects too often.")


def _resolved(base: str, target: str) -> str:
    try:
        return urljoin(base, target)
    except ValueError:
        raise Failed("The platform's answer leads to an address that cannot be read.") from None


def _exchange(
    method: str, url: str, headers: dict[str, str], data: str | dict[str, str] | None
) -> tuple[requests.Response, bytes]:
    deadline, body = time.monotonic() + SECONDS, bytearray()
    try:
        with requests.Session() as session:
            request = requests.Request(method, url, headers=headers, data=data).prepare()
            options = session.merge_environment_settings(url, {}, True, None, None)
            # A session would read a redirect's body whole, even when told not to follow it.
            with session.get_adapter(url).send(request, timeout=SECONDS, **options) as response:
                while chunk := response.raw.read1(2**16, decode_content=True):
                    body += chunk
                    if len(body) > MAX_BYTES:
                        raise Failed("The platform's answer is too large.")
                    if time.monotonic() > deadline:
                        raise Busy("The platform answers too slowly.")
                return response, bytes(body)
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        raise Busy(f"{origin(url)} could not be reached ({type(error).__name__}).") from None


def _require_success(response: requests.Response, body: bytes) -> None:
    status = response.status_code
    if 200 <= status < 300:
        return
    is_page = "html" in response.headers.get("Content-Type", "")
    said = "" if is_page else body[:300].decode(errors="replace")
    if not any(map(str.isalpha, said)):  # Moodle's is "[]", with the cause in the status line.
        said = (response.reason or "").partition("{")[0]
    said = "".join(filter(str.isprintable, said[:300])).rstrip(". ")
    text = f"The platform answered {status}: {said}."
    throttled = status == 429 or (status == 403 and b"Rate Limit Exceeded" in body)  # By Canvas.
    if throttled or status >= 500 or status == 408:
        raise Busy(text, answer=status, pause=max(_pause(response), int(throttled)))
    raise Failed(text, answer=status)


def _pause(response: requests.Response) -> int:
    try:
        return int(urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0")))
    except (urllib3.exceptions.InvalidHeader, ValueError):
        return 0
