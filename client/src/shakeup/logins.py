"""Which server to call, and with which token. A token goes only to the server it belongs to."""

from __future__ import annotations

import json
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_config_path

from shakeup.errors import ShakeupError


@dataclass(frozen=True)
class Login:
    url: str
    token: str = field(repr=False)


def server(address: str) -> str:
    """The base URL in any address of a server, such as a competition's page. HTTPS by default."""
    import httpx

    address = address.strip()
    try:
        url = httpx.URL(address if "://" in address else f"https://{address}")
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise ShakeupError("A server's address looks like https://contest.example.edu.")
    return f"{url.scheme}://{url.netloc.decode()}"


def find(url: str | None = None, token: str | None = None) -> Login:
    """The login to use. Arguments come first, then the environment, then the saved logins."""
    named = os.environ.get("SHAKEUP_URL")
    url = url or named
    if url:
        url = server(url)
    if not (token or (named and server(named) != url)):
        token = os.environ.get("SHAKEUP_TOKEN")
    if token:
        if not url:
            raise ShakeupError("Say which server this token is for: set SHAKEUP_URL.")
        if not (token.isascii() and token.strip().isprintable() and token.strip()):
            raise ShakeupError("That is not a token. Copy it again from your account page.")
        return Login(url, token.strip())
    saved = _saved()
    url = url or next(reversed(saved), None)
    if url is None or url not in saved:
        raise ShakeupError(
            f"Run `shakeup login {url or 'URL'}`, or set SHAKEUP_URL and SHAKEUP_TOKEN."
        )
    return Login(url, saved[url])


def path() -> Path:
    return user_config_path("shakeup", appauthor=False) / "logins.json"


def _saved() -> dict[str, str]:
    """Each server's token, the latest login last."""
    try:
        return dict(json.loads(path().read_text(encoding="utf-8")))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise ShakeupError(f"{path()} is damaged. Delete it, and log in again.") from None


def save(login: Login) -> None:
    others = {url: token for url, token in _saved().items() if url != login.url}
    path().parent.mkdir(parents=True, exist_ok=True)
    # A temporary file is readable only by its owner from the moment it is created.
    with tempfile.NamedTemporaryFile("w", dir=path().parent, delete=False) as file:
        json.dump({**others, login.url: login.token}, file, indent=2)
    Path(file.name).replace(path())
