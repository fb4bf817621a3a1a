"""The pages on which a team, or an organizer on its behalf, hands in files."""

from django.conf import settings
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect

from competition import access
from competition.access import Seat
from competition.errors import NotFound
from competition.hand_ins import responses
from competition.hand_ins.actions import hand_ins
from competition.hand_ins.pages.forms import HandInForm
from competition.hand_ins.reads.receipts import team_status
from competition.http import receipt
from competition.http.pages import (
    post_data,
    redirect_with_message,
    render_page,
    route,
    showing_refusals,
)
from competition.models import HandIn, Role


def _received(new: list[HandIn]) -> str:
    if not new:
        return "The server has exactly that already, so the receipt stays as it is."
    return f"Received {', '.join(file.name for file in new)}."


def hand_in(request: HttpRequest, seat: Seat) -> HttpResponse:
    slug, now = seat.competition.slug, receipt.received_at(request)
    if seat.is_staff:
        return redirect("hand_ins", slug)
    form = HandInForm(**post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            new = hand_ins.hand_in(seat, form.cleaned_data["files"], now=now)
            return redirect_with_message(request, _received(new), "hand_in", slug)
    status, limit = team_status(seat.competition, seat.team, now=now), settings.MAX_SUBMISSION_BYTES
    return render_page(
        request, seat, "hand_ins/hand_in.html", status=status, form=form, limit=limit
    )


def handed_in_file(request: HttpRequest, seat: Seat, hand_in_id: int) -> FileResponse:
    return responses.file(seat, hand_in_id)


def team_hand_ins(request: HttpRequest, seat: Seat, team_id: int) -> HttpResponse:
    team, now = access.team(seat, team_id), receipt.received_at(request)
    if team.is_staff:
        raise NotFound("There is no such team.")
    form = HandInForm(**post_data(request))
    form.fields["files"].label = "The team's files"
    if form.is_valid():
        with showing_refusals(form):
            new = hand_ins.put_in(seat, team_id, form.cleaned_data["files"], now=now)
            return redirect_with_message(
                request, _received(new), "team_hand_ins", seat.competition.slug, team_id
            )
    status = team_status(seat.competition, team, now=now)
    return render_page(request, seat, "hand_ins/team.html", status=status, form=form)


urlpatterns = [
    route("hand-in/", hand_in, "hand_in", Role.PARTICIPANT),
    route("hand-in/<int:hand_in_id>/file", handed_in_file, "handed_in_file", Role.PARTICIPANT),
    route("manage/hand-ins/<int:team_id>/", team_hand_ins, "team_hand_ins", Role.ASSISTANT),
]
