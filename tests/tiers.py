"""Which tests `make test` runs, and which `make test-all` adds. See docs/contributing.md.

A test that starts another process has the marker `processes`. It gets the marker from a fixture
in `PROCESS_FIXTURES`, or declares it. Any other test fails as soon as it tries to start one.
"""

import os
import subprocess

# Its first import on a machine runs `fc-list`, which must not count against a test.
import matplotlib.font_manager  # noqa: F401
import pytest

PROCESS_FIXTURES = {"bubblewrap", "chromium", "postgres", "s3", "server"}


def uses_own_database(item):
    return "db" in item.fixturenames or item.get_closest_marker("django_db")


@pytest.hookimpl(tryfirst=True)  # Before `-m` and pytest-xdist read the markers.
def pytest_collection_modifyitems(items):
    for item in items:
        if PROCESS_FIXTURES.intersection(item.fixturenames):
            item.add_marker("processes")
        if uses_own_database(item) and "chromium" not in item.fixturenames:
            item.add_marker("database")
        if "server" in item.fixturenames and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group("server"))  # So that only one is started.
    # At the end, one of pytest's processes would idle while the other waits for the server.
    items.sort(key=lambda item: not item.get_closest_marker("end_to_end"))


def _refuse_process(*arguments, **options):
    pytest.fail("This test starts another process. Mark it with @pytest.mark.processes.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with pytest.MonkeyPatch.context() as patch:
        if not (item.get_closest_marker("processes") or item.get_closest_marker("end_to_end")):
            patch.setattr(subprocess.Popen, "__init__", _refuse_process)
            patch.setattr(os, "fork", _refuse_process)
        return (yield)
