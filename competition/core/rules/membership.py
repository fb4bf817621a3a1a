"""Who may join a competition, and when a team can still change."""

from datetime import datetime

from competition.core.rules import schedule
from competition.models import Competition, Team, User

DROPPED = "You are no longer on this competition's roster. Ask your instructor."
DISQUALIFIED = "Your team is disqualified, so it cannot submit or rank. Ask your instructor."


def why_cannot_join(competition: Competition, user: User) -> str | None:
    """Why this person cannot join, even with the code, or None if they can."""
    if place := competition.participants.filter(user=user).first():
        return None if place.active else DROPPED
    entry = competition.course.roster.filter(user=user).first()
    if entry and entry.dropped:
        return DROPPED
    if competition.roster_only and entry is None:
        return (
            "This competition admits only its roster. Use your personal link, "
            "or ask your instructor for it."
        )
    return None


def is_named_by_roster(competition: Competition, team: Team) -> bool:
    return competition.teams_fixed and bool(team.roster_name)


def teams_final_from(competition: Competition) -> datetime:
    return min(competition.closes_at, competition.team_deadline or competition.closes_at)


def why_team_is_fixed(competition: Competition, team: Team, *, now: datetime) -> str | None:
    """Why this team cannot merge or split now, or None if it can."""
    until = teams_final_from(competition)
    if team.is_staff:
        return "Staff are not part of any competing team."
    if competition.teams_fixed:
        return "Your instructor sets the teams in this competition."
    if now >= until:
        return f"Teams have been final since {schedule.format_time(competition, until)}."
    if team.disqualified:
        return "Your team is disqualified."
    return None
