"""Putting students in the roster's teams at other times than an upload, which has a preview."""

from collections.abc import Iterable

from django.utils import timezone

from competition.actions import locks, origins, regrouping, teams
from competition.course.grading.regrouped import Regrouping
from competition.errors import Conflict
from competition.models import Competition, Membership, Team
from competition.rules import roster, schedule
from competition.rules.regrouping.plan import Wishes
from competition.rules.sorting import alphabetical
from scoring.tables.messages import some

LARGEST_TEAM = 100


def make_room(competition: Competition, team_sizes: Iterable[int]) -> None:
    """Where the roster sets the teams, the rules allow its largest."""
    if competition.teams_fixed:
        competition.max_team_size = min(max([competition.max_team_size, *team_sizes]), LARGEST_TEAM)
        competition.save(update_fields=["max_team_size"])


def follow(competition: Competition, wishes: Wishes, *, teams_fixed: bool | None = None) -> bool:
    """Regroup whatever it changes. Return whether the ranks may have changed."""
    locks.everything(competition.pk)
    fixed = competition.teams_fixed if teams_fixed is None else teams_fixed
    return regrouping.store(Regrouping(competition, wishes, teams_fixed=fixed), now=timezone.now())


def align(competition: Competition) -> None:
    """Give a locked competition the roster's teams, unless that changes what counts."""
    listed = competition.roster.filter(dropped=False)
    planned = Regrouping(competition, roster.teams_by_account(competition), teams_fixed=True)
    if affected := {loss.user_id for loss in planned.losses()}:
        names = sorted(
            listed.filter(user__in=affected).values_list("name", flat=True), key=alphabetical
        )
        raise Conflict(
            f"The roster's teams would change what counts for {some(names) or 'some students'}. "
            "Upload the roster again and let it set the teams: its preview shows each change.",
            field="teams_fixed",
        )
    regrouping.store(planned, now=timezone.now())


def settle(competition: Competition, place: Membership, *, by_student: bool) -> bool:
    """Put an account that has just become a student, and its team, where the roster says.

    A move that would cost anybody something is left to the organizer's next upload. So is a merge
    that a student could time to gain attempts, or to pick a score after the close.
    Return whether the ranks may have changed.
    """
    now = timezone.now()
    ranked = not place.active and follow(competition, {place.user_id: ""}, teams_fixed=False)
    if not competition.teams_fixed:
        return ranked
    locks.everything(competition.pk)
    own = Team.objects.get(memberships=place)
    listed = competition.roster.filter(
        dropped=False, user__in=own.memberships.filter(active=True).values("user")
    )
    wishes = {e.user_id: roster.team_of(competition, e) for e in listed if e.user_id}
    hosts = {teams.of_roster(competition, name) for name in wishes.values() if name}
    others = [host for host in hosts if host and host != own] if by_student else []
    if not all(teams.merge_buys_nothing(competition, host, own, now=now) for host in others):
        return ranked
    planned = Regrouping(competition, wishes, teams_fixed=True)
    if any(loss.harms for loss in planned.losses()):
        return ranked
    ranked |= regrouping.store(planned, now=now)
    if others:
        Team.objects.filter(memberships=place).update(merged_on=schedule.day(competition, now))
    return ranked


def take_out(competition: Competition, place: Membership, *, active: bool) -> bool:
    """Take an account that was not the student out of the roster's teams, with what it sent.

    Return whether the ranks may have changed.
    """
    locks.everything(competition.pk)
    own = Team.objects.get(memberships=place)
    origins.note(own)
    origins.disown(place)
    ranked = follow(competition, {place.user_id: ""}, teams_fixed=bool(own.roster_name))
    if not active:
        ranked |= follow(competition, {place.user_id: None}, teams_fixed=False)
    return ranked
