"""Which files a competition asks teams to hand in, and until when."""

from datetime import datetime

from competition.core.rules import membership, schedule
from competition.core.rules.schedule import State
from competition.errors import Conflict, Refused
from competition.models import Competition, Team, fields, hand_in_names

# The number of versions kept of each file, for each teammate.
VERSIONS_KEPT = 5


def asked_names(competition: Competition) -> list[str]:
    return hand_in_names.parse(competition.hand_in_files)


def asked_name(competition: Competition, sent: str) -> str:
    """The asked name that a sent file's name matches, as the competition spells it."""
    names = asked_names(competition)
    if not names:
        raise Conflict("This competition asks for no files to be handed in.")
    for name in names:
        if fields.folded_file_name(name) == fields.folded_file_name(sent):
            return name
    raise Refused(
        f"“{sent}” is not asked for. Rename it: the files to hand in are {', '.join(names)}.",
        field="files",
    )


def deadline(competition: Competition, team: Team) -> datetime:
    """The team's deadline for hand-ins. An extension applies to them too if it ends later."""
    general, own = competition.hand_in_until, schedule.deadline(competition, team)
    if general is None:
        return own
    return max(general, own) if own > competition.closes_at else general


def why_closed(competition: Competition, team: Team, *, now: datetime) -> str | None:
    """Why the team cannot hand in now, or None if it can."""
    if team.is_staff:
        return "Staff hand nothing in. An organizer can put in a file for a team."
    if team.disqualified:
        return membership.DISQUALIFIED
    if schedule.state(competition, now=now) == State.SCHEDULED:
        return "The competition has not opened yet."
    if now >= (until := deadline(competition, team)):
        return f"The deadline for hand-ins was {schedule.format_time(competition, until)}."
    return None
