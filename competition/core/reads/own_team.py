"""A participant's team, as its members see it."""

from dataclasses import dataclass
from datetime import datetime

from competition.core.reads.team_list import DELETED
from competition.core.rules import membership, merging, schedule
from competition.models import Competition, Team


@dataclass(frozen=True)
class OwnTeam:
    id: int
    name: str
    members: list[str]
    disqualified: bool
    may_rename: bool
    # Why it cannot merge or split.
    fixed: str | None
    invitations_received: list[merging.MergeOffer]
    invitations_sent: list[merging.MergeOffer]


def own_team(competition: Competition, team: Team, *, now: datetime) -> OwnTeam:
    members = team.participants.filter(active=True).order_by("pk")
    offers = merging.offers(competition, team, now=now)
    keeps_name = team.is_staff or membership.is_named_by_roster(competition, team)
    return OwnTeam(
        id=team.pk,
        name=team.name,
        members=[name or DELETED for name in members.values_list("user__username", flat=True)],
        disqualified=team.disqualified,
        may_rename=not keeps_name and not schedule.is_revealed(competition),
        fixed=membership.why_team_is_fixed(competition, team, now=now),
        invitations_received=[offer for offer in offers if offer.guest == team],
        invitations_sent=[offer for offer in offers if offer.host == team],
    )
