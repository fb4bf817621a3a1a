"""Warnings for staff about the students of a running competition."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from django.db.models import QuerySet

from competition.access import Seat
from competition.core.hooks import AttentionItem
from competition.core.reads.uncounted import Uncounted, why_uncounted
from competition.core.rules import attempts, roster, schedule, team_names
from competition.core.rules.schedule import State
from competition.models import Competition, Participant, Role


def matters(seat: Seat, *, now: datetime) -> Iterator[AttentionItem]:
    competition = seat.competition
    state = schedule.state(competition, now=now)
    if state not in (State.SCHEDULED, State.OPEN):
        return
    students = competition.participants.filter(role=Role.PARTICIPANT, active=True)
    joined = roster.entries_by_participant(competition).values()
    if absent := seat.course.roster.filter(dropped=False).exclude(pk__in=joined).count():
        yield AttentionItem(
            f"On the roster but not joined: {absent}.", "students", hold="not_joined"
        )
    elif not students.exists():
        yield AttentionItem("Nobody has joined yet.", "manage")
    if apart := _outside_their_teams(competition, students):
        text = f"Students who are not in their roster team: {apart}."
        route = "reapply_roster" if seat.is_organizer else "students"
        yield AttentionItem(text, route, hold="other_team")
    if state == State.OPEN:
        yield from _without_a_submission(competition, students)


def _outside_their_teams(competition: Competition, students: QuerySet[Participant]) -> int:
    if not competition.teams_fixed:
        return 0
    wished, folded = roster.team_names_by_participant(competition), team_names.folded
    teams = students.values_list("pk", "team__roster_name")
    return sum(folded(name) != folded(wished[pk]) for pk, name in teams if pk in wished)


def _without_a_submission(
    competition: Competition, students: QuerySet[Participant]
) -> Iterator[AttentionItem]:
    counted = attempts.counted(competition).filter(competition=competition)
    lacking = students.filter(team__disqualified=False).exclude(team__in=counted.values("team"))
    reasons = why_uncounted(competition.submissions.all(), by="team")
    found = Counter(map(reasons.get, lacking.values_list("team", flat=True)))
    if idle := found[None]:
        yield AttentionItem(f"Joined but not submitted: {idle}.", "students")
    if stuck := found[Uncounted.REJECTED]:
        yield AttentionItem(f"Students whose files were all rejected: {stuck}.", "students")
