"""The Team tab: renaming, merging and leaving."""

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_POST

from competition.access import Seat
from competition.core.actions import teams
from competition.core.pages.forms.joining import TeamInvitationForm, TeamNameForm
from competition.core.reads.own_team import own_team
from competition.http.pages import (
    post_data_for,
    redirect_with_message,
    render_page,
    route,
    showing_refusals,
)
from competition.models import Role


def team(request: HttpRequest, seat: Seat) -> HttpResponse:
    own, slug, now = seat.team, seat.competition.slug, timezone.now()
    rename = TeamNameForm(initial={"team_name": own.name}, **post_data_for(request, "rename"))
    if rename.is_valid():
        with showing_refusals(rename):
            teams.rename(seat, rename.cleaned_data["team_name"])
            return redirect_with_message(request, "Your team is renamed.", "team", slug)
    invite = TeamInvitationForm(**post_data_for(request, "invite"))
    if invite.is_valid():
        with showing_refusals(invite):
            guest = teams.invite(seat, invite.cleaned_data["team_name"], now=now).guest
            return redirect_with_message(
                request, f"“{guest.name}” can accept on their Team tab.", "team", slug
            )
    shown = own_team(seat.competition, own, now=now)
    return render_page(
        request, seat, "core/teams/team.html", team=shown, rename=rename, invite=invite
    )


@require_POST
def answer(request: HttpRequest, seat: Seat, invitation_id: int) -> HttpResponse:
    if "accept" in request.POST:
        host = teams.accept(seat, invitation_id, now=timezone.now())
        return redirect_with_message(
            request, f"You are now part of “{host.name}”.", "team", seat.competition.slug
        )
    teams.decline(seat, invitation_id)
    return redirect_with_message(request, "The invitation is gone.", "team", seat.competition.slug)


@require_POST
def leave(request: HttpRequest, seat: Seat) -> HttpResponse:
    new = teams.leave(seat, now=timezone.now())
    return redirect_with_message(
        request, f"You go on alone, as “{new.name}”.", "team", seat.competition.slug
    )


urlpatterns = [
    route("team/", team, "team", Role.PARTICIPANT),
    route("team/invitations/<int:invitation_id>/", answer, "answer_team", Role.PARTICIPANT),
    route("team/leave/", leave, "leave_team", Role.PARTICIPANT),
]
