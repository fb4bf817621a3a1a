"""Joining a competition, with a code or without."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from competition import access
from competition.access import Seat, Viewer
from competition.core.actions import ledger, locks, teams
from competition.core.reads import roster_competitions, students
from competition.core.rules import membership, roster, team_names
from competition.errors import Conflict, Forbidden, NotFound, OverLimit
from competition.infra import cache
from competition.models import (
    Competition,
    Move,
    Participant,
    Phase,
    Role,
    RosterEntry,
    Team,
    User,
    change_causes,
)

JOINED = change_causes.by_student("The student joined.")
GUESS_WINDOW = timedelta(minutes=1)
# Only wrong codes count. An address gets many, since a lecture hall may share one.
WRONG_CODES = {"user": 10, "address": 600}


def _normalize_code(code: str) -> str:
    return "".join(filter(str.isalnum, code)).upper()


def by_code(code: str, *, user: User | None, address: str = "") -> Competition:
    """The competition that a join code opens. Guessing is limited."""
    kind, who = ("user", str(user.pk)) if user else ("address", address)
    key = f"wrong-codes:{kind}:{who}"
    if cache.count_try(key, seconds=GUESS_WINDOW.total_seconds()) > WRONG_CODES[kind]:
        resets_at = timezone.now() + GUESS_WINDOW
        raise OverLimit("Too many wrong codes. Wait a minute.", resets_at=resets_at)
    launched = Competition.objects.filter(phase=Phase.LAUNCHED).select_related("revision")
    if found := launched.filter(join_code=_normalize_code(code)).first():
        cache.refund_try(key)
        return found
    raise Forbidden(
        "That join code is not right, or its competition is not launched.", field="code"
    )


def without_code(viewer: Viewer, slug: str) -> Competition:
    """A competition that needs no code: it is public, or the viewer is in it or its course."""
    if isinstance(viewer, User) and (
        listed := roster_competitions.not_yet_joined(viewer).filter(slug=slug).first()
    ):
        return listed
    if (
        isinstance(viewer, User)
        and roster_competitions.dropped_from(viewer).filter(slug=slug).exists()
    ):
        raise Forbidden(membership.DROPPED)
    try:
        return access.seat(viewer, slug).competition
    except NotFound:
        raise Forbidden("Joining takes the competition's join code.", field="code") from None


def join(user: User, slug: str, *, code: str = "", team_name: str = "") -> Seat:
    competition = by_code(code, user=user) if code else without_code(user, slug)
    if competition.slug != slug:
        raise Forbidden("That join code is for another competition.", field="code")
    return admit(user, competition, team_name=team_name)


@transaction.atomic
def admit(user: User, competition: Competition, *, team_name: str = "") -> Seat:
    """Make the user a participant. The caller has checked any code. A repeat changes nothing."""
    competition = locks.competition(competition.pk)
    if reason := membership.why_cannot_join(competition, user):
        raise Forbidden(reason)
    if place := competition.participants.filter(user=user).select_related("team").first():
        if team_name.strip() and team_name.strip() != place.team.name:
            raise Conflict(f"You are already in the team “{place.team.name}”.", field="team_name")
        return Seat(competition, user, place)
    entry = competition.course.roster.filter(user=user).first()
    if entry and competition.participants.filter(entry=entry, user=None).exists():
        return _resume_after_deleted_account(user, competition, entry)
    listed_in = roster.team_name_of(competition, entry) if entry else ""
    if competition.teams_fixed and team_names.tidy(listed_in):
        kind, team = Move.Kind.LISTED, teams.for_roster(competition, listed_in)
    else:
        carried_over = _carried_over_team(competition, user, team_name)
        kind, team = Move.Kind.JOINED, carried_over or teams.create(competition, team_name)
    with ledger.writing(competition, JOINED, teams=[team.pk]) as write:
        place = Participant.objects.create(competition=competition, user=user, team=team)
        write.move([place.pk], kind, team.pk)
    place.team.refresh_from_db()
    return Seat(competition, user, place)


def _resume_after_deleted_account(user: User, competition: Competition, entry: RosterEntry) -> Seat:
    """Give the user the participant row that a deleted account left on their roster entry."""
    (line,) = (one for one in students.everybody(competition) if one.entry_id == entry.pk)
    kept = competition.participants.get(pk=line.participant_id or 0)
    if not kept.active:
        raise Forbidden(membership.DROPPED)
    with ledger.writing(competition, JOINED, teams=ledger.NO_TEAM):
        kept.user = user
        kept.save(update_fields=["user"])
    return Seat(competition, user, kept)


def _carried_over_team(competition: Competition, user: User, team_name: str) -> Team | None:
    """The team that continues the user's team from the course's previous competition, if any."""
    if not competition.keep_teams or competition.teams_fixed:
        return None
    earlier = user.participants.filter(
        competition__course=competition.course_id,
        competition__closes_at__lte=competition.closes_at,
        role=Role.PARTICIPANT,
        active=True,
    )
    former = earlier.select_related("team").order_by("competition__closes_at", "competition").last()
    if former is None:
        return None
    with_accounts = former.team.participants.filter(active=True, user__isnull=False)
    mates = set(with_accounts.values_list("user", flat=True))
    for place in competition.participants.filter(user__in=mates, active=True).order_by("pk"):
        team = locks.team(place.team_id)
        members = list(team.participants.filter(active=True).values_list("user", flat=True))
        fits = mates.issuperset(members) and len(members) < competition.max_team_size
        if fits and not (
            team.roster_name or membership.why_team_is_fixed(competition, team, now=timezone.now())
        ):
            return team
    taken = team_names.matches(former.team.name, competition.teams.values_list("pk", "name"))
    return None if taken or team_name.strip() else teams.create(competition, former.team.name)
