"""Runs the official Kaggle client, which has no setting for a server, against this one.

It changes the process for good, so only the command uses it.
"""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Sequence
from importlib import import_module

from shakeup.client import Client
from shakeup.errors import ShakeupError
from shakeup.logins import Login

OLDEST = (1, 8)


def run(login: Login, arguments: Sequence[str]) -> None:
    # Its other commands sign in, sign out and configure, and do not apply here.
    if not arguments or arguments[0] not in ("competitions", "c"):
        raise ShakeupError("Only `shakeup kaggle competitions ...` works with this server.")
    _require_installed(login.url)
    # Kaggle's client answers a wrong token with advice about kaggle.com, so try it first.
    username = Client(login.url, login.token).username()
    with tempfile.TemporaryDirectory() as empty:
        for name in [name for name in os.environ if name.startswith("KAGGLE_")]:
            del os.environ[name]
        # Real Kaggle credentials lie in the home folder, where the client may read or delete them.
        os.environ.update(HOME=empty, USERPROFILE=empty, KAGGLE_CONFIG_DIR=empty)
        _redirect(login.url)
        os.environ.update(
            KAGGLE_API_TOKEN=login.token, KAGGLE_USERNAME=username, KAGGLE_KEY=login.token
        )
        sys.argv = ["shakeup kaggle", *arguments]
        # Importing it already sends the token.
        import_module("kaggle.cli").main()


def _require_installed(url: str) -> None:
    from importlib import metadata

    try:
        version = tuple(int(part) for part in metadata.version("kaggle").split(".")[:2])
    except (metadata.PackageNotFoundError, ValueError):
        version = ()
    if version < OLDEST:
        raise ShakeupError(
            "This needs Kaggle's client 1.8 or later, and so Python 3.11 or later. Install it:\n"
            f'pip install "shakeup[kaggle] @ {url}/client.zip"'
        )


def _redirect(url: str) -> None:
    """Overwrite the Kaggle client's private table of addresses, and verify that it is used."""
    os.environ["KAGGLE_API_ENVIRONMENT"] = "LOCALHOST"
    try:
        environments = import_module("kagglesdk.kaggle_env")
        table = environments._env_to_endpoint
        table.update(dict.fromkeys(table, url))
        caller = import_module("kagglesdk.kaggle_http_client").KaggleHttpClient
        addresses = [caller(env=env)._get_request_url("", "") for env in environments.KaggleEnv]
        redirected = all(address.startswith(f"{url}/") for address in addresses)
    except (ImportError, AttributeError, KeyError, TypeError):
        redirected = False
    if not redirected:
        raise ShakeupError(
            "This version of Kaggle's client cannot be pointed at another server, so it was not "
            "started. Use `shakeup submit` instead."
        )
