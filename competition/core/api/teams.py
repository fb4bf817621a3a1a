"""A participant's own team."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition import models
from competition.core.actions import teams
from competition.core.api.shared_serializers import string_list
from competition.core.reads.own_team import own_team
from competition.core.rules import merging
from competition.http.api_fields import Input, Output
from competition.http.api_views import SeatView, no_content, operation, route
from competition.models import Role


class MergeEffect(Output):
    attempts_left = serializers.IntegerField(help_text="Your team's today, as things stand.")
    attempts_left_after = serializers.IntegerField(help_text="The merged team's.")
    selected = serializers.ListField(
        child=serializers.IntegerField(), help_text="Your team's selected finals."
    )
    unselected = serializers.ListField(
        source="own_unselected",
        child=serializers.IntegerField(),
        help_text="Those of them that would no longer fit.",
    )


class TeamInvitation(Output):
    id = serializers.IntegerField()
    host = serializers.CharField(source="host.name")
    guest = serializers.CharField(source="guest.name")
    effect = MergeEffect(help_text="What accepting it now would do.")


class OwnTeam(Output):
    id = serializers.IntegerField()
    name = serializers.CharField()
    members = string_list()
    disqualified = serializers.BooleanField()
    fixed = serializers.CharField(allow_null=True, help_text="Why it cannot merge or split.")
    invitations_received = TeamInvitation(many=True)
    invitations_sent = TeamInvitation(many=True)


class TeamName(Input):
    team_name = serializers.CharField()


class MemberView(SeatView):
    role = Role.PARTICIPANT

    def show(self, team: models.Team) -> Response:
        return self.respond(OwnTeam, own_team(self.seat.competition, team, now=self.now))


class TeamView(MemberView):
    @operation("teams.read", "Your team and its invitations", gives=OwnTeam)
    def get(self, request: Request, slug: str) -> Response:
        return self.show(self.seat.team)

    @operation("teams.rename", "Rename your team", takes=TeamName, gives=OwnTeam)
    def put(self, request: Request, slug: str) -> Response:
        return self.show(teams.rename(self.seat, self.parse_body(TeamName)["team_name"]))


class LeaveView(MemberView):
    @operation("teams.leave", "Leave your team and go on alone", gives=OwnTeam)
    def post(self, request: Request, slug: str) -> Response:
        return self.show(teams.leave(self.seat, now=self.now))


class InvitationsView(MemberView):
    @operation(
        "teams.invite",
        "Invite another team to merge into yours",
        takes=TeamName,
        gives=TeamInvitation,
        status=201,
    )
    def post(self, request: Request, slug: str) -> Response:
        invitation = teams.invite(self.seat, now=self.now, **self.parse_body(TeamName))
        offer = merging.offer(self.seat.competition, invitation, to=invitation.host, now=self.now)
        return self.respond(TeamInvitation, offer, 201)


class InvitationView(MemberView):
    @operation("teams.decline", "Decline an invitation, or take yours back")
    def delete(self, request: Request, slug: str, invitation_id: int) -> Response:
        teams.decline(self.seat, invitation_id)
        return no_content()


class AcceptView(MemberView):
    @operation("teams.accept", "Merge your team into the one that invited it", gives=OwnTeam)
    def post(self, request: Request, slug: str, invitation_id: int) -> Response:
        return self.show(teams.accept(self.seat, invitation_id, now=self.now))


urlpatterns = [
    route("team/", TeamView, "team"),
    route("team/leave/", LeaveView, "leave_team"),
    route("team/invitations/", InvitationsView, "team_invitations"),
    route("team/invitations/<int:invitation_id>/", InvitationView, "team_invitation"),
    route("team/invitations/<int:invitation_id>/accept/", AcceptView, "accept_team_invitation"),
]
