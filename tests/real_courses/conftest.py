import pytest

from competition.debrief.jobs import charts


@pytest.fixture(autouse=True)
def _no_pictures(monkeypatch):
    """Drawing takes most of a debrief's time, and sees only scores, whatever the kind of task."""
    monkeypatch.setattr(charts, "images", lambda lesson, facts: [])
