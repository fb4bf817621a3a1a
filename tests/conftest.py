import os
import random
import secrets
import shutil

import pytest
import time_machine
from django.core.cache import cache
from playwright.sync_api import sync_playwright

from tests.live import Server
from tests.snapshot import built_once
from tests.world import NOON, Contest

pytest_plugins = ["tests.services", "tests.speed", "tests.tiers"]


def pytest_make_parametrize_id(val, argname):
    # An archive's bytes hold the time, and pytest's two processes must agree on each test's name.
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With NO_SKIPS set, as in CI, a test that would be skipped fails."""
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, and NO_SKIPS is set: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def _empty_cache():
    cache.clear()


@pytest.fixture(autouse=True)
def _seeded_splits(monkeypatch):
    """Splits made in the test's own process come out the same in every run."""
    monkeypatch.setattr(secrets, "randbits", random.Random(0).getrandbits)


@built_once
def contest():
    """An open competition by accuracy, with 40 public and 40 private rows."""
    return Contest()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A live server that tests share. Each makes its own competition and people on it."""
    with Server(tmp_path_factory.mktemp("server")).with_tables() as running:
        yield running


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def bubblewrap():
    if not shutil.which("bwrap"):
        pytest.skip("needs bubblewrap")


@pytest.fixture
def noon():
    """Start at noon UTC, so that a test which counts a day's attempts never meets midnight."""
    with time_machine.travel(NOON) as clock:
        yield clock
