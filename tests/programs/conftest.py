import sys
from functools import cache

import pytest

from competition.programs.jobs import probe, runs

_probed = cache(lambda problem=probe.problem: problem(sys.executable, secret=[]))


@pytest.fixture
def real_sandbox(bubblewrap, db, noon, monkeypatch):
    """The real sandbox, probed once for all tests, and without the wait that hides a run's time."""
    monkeypatch.setattr(runs, "padded_seconds", lambda spent, limit: spent)
    monkeypatch.setattr(probe, "problem", lambda *_, **__: _probed())
    assert runs.probe_sandbox() == ""
