"""Which of a competition's settings can still change, and which times are valid."""

from collections.abc import Collection
from datetime import datetime

from competition.core.rules import schedule
from competition.core.rules.schedule import State
from competition.errors import Refused
from competition.models import Competition, Phase
from competition.models.settings import SETTINGS, Fixed


def fixed_settings(competition: Competition, *, now: datetime) -> dict[str, str]:
    """The settings that can no longer change, each with the reason."""
    state = schedule.state(competition, now=now)
    passed: dict[Fixed | None, str] = {}
    if competition.phase == Phase.LAUNCHED:
        passed[Fixed.AT_LAUNCH] = "“{}” cannot change after the launch."
        if state != State.SCHEDULED:
            passed[Fixed.AT_OPENING] = "The competition has already opened."
    if state == State.REVEALED:
        passed[Fixed.AT_REVEAL] = "A revealed competition never reopens."
    return {s.name: passed[s.fixed].format(s.label) for s in SETTINGS if s.fixed in passed}


def require_sensible_times(
    competition: Competition, *, changed: Collection[str], now: datetime
) -> None:
    for name in (setting.name for setting in SETTINGS if setting.is_time):
        moment = getattr(competition, name)
        if moment and not 2000 <= moment.year < 2200:
            raise Refused("That year looks like a typing error.", field=name)
    if "closes_at" in changed and competition.closes_at <= now:
        raise Refused("The deadline must lie in the future.", field="closes_at")
    if competition.opens_at and competition.opens_at > competition.closes_at:
        raise Refused("The competition must open before it closes.", field="opens_at")
    if competition.late_until and competition.late_until <= competition.closes_at:
        raise Refused("The late window must end after the deadline.", field="late_until")
