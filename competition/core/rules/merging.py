"""What a merge by invitation would do, for both teams to see before it is accepted."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q

from competition.core.rules import attempts, finals, schedule
from competition.models import Competition, Team, TeamInvitation


@dataclass(frozen=True)
class MergeEffect:
    # Attempts left today: for the team now, and for the merged team.
    attempts_left: int
    attempts_left_after: int
    # The team's own selected finals, and those of them that would no longer fit.
    selected: list[int]
    own_unselected: list[int]
    # The selections of both teams that would no longer fit.
    unselected: list[int]


@dataclass(frozen=True)
class MergeOffer:
    """An open invitation, with its effect on the team that looks at it."""

    id: int
    host: Team
    guest: Team
    effect: MergeEffect


def offers(competition: Competition, team: Team, *, now: datetime) -> list[MergeOffer]:
    ours = TeamInvitation.objects.filter(Q(host=team) | Q(guest=team))
    found = ours.select_related("host", "guest").order_by("pk")
    return [offer(competition, invitation, to=team, now=now) for invitation in found]


def offer(
    competition: Competition, invitation: TeamInvitation, *, to: Team, now: datetime
) -> MergeOffer:
    host, guest = invitation.host, invitation.guest
    own, other = (host, guest) if to == host else (guest, host)
    return MergeOffer(invitation.pk, host, guest, effect(competition, own, other, now=now))


def effect(competition: Competition, team: Team, other: Team, *, now: datetime) -> MergeEffect:
    """The merge's effect on `team`. If too many finals are selected, the teams take turns."""
    both = competition.teams.filter(pk__in=[team.pk, other.pk])
    by_team = finals.candidates(schedule.revision(competition), both).values()
    # Within a turn the earlier submission stays. Going by score would disclose the other team's
    # scores.
    turns = [
        (turn, entry.submission_id, entry)
        for entries in by_team
        for turn, entry in enumerate(one for one in entries if one.selected)
    ]
    selected = [entry for _, _, entry in sorted(turns)]
    surplus = selected[competition.max_finals :]
    return MergeEffect(
        attempts_left=attempts.attempts(competition, team, now=now).left,
        attempts_left_after=attempts.left_if_merged(competition, team, other, now=now),
        selected=sorted(e.submission_id for e in selected if e.team_id == team.pk),
        own_unselected=sorted(e.submission_id for e in surplus if e.team_id == team.pk),
        unselected=sorted(e.submission_id for e in surplus),
    )
