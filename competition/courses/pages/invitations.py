"""Students' invitations: handing them out, replacing one, and accepting one."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from competition import access
from competition.access import AnySeat
from competition.core.pages.forms.joining import JoinForm
from competition.core.responses import generated
from competition.courses.actions import enrolment
from competition.courses.reads import invitations
from competition.errors import Conflict
from competition.http.pages import (
    post_data,
    redirect_with_message,
    routes,
    showing_refusals,
    sign_up_first,
    url,
)
from competition.infra import links
from competition.models import Competition, Role, RosterEntry, User
from competition.owners import owner_of
from scoring.tables.messages import counted


@require_POST
def reissue(request: HttpRequest, seat: AnySeat, entry_id: int) -> HttpResponse:
    enrolment.reissue(seat, entry_id, release="release" in request.POST)
    message = "Here is the new link. The old one no longer works."
    return redirect_with_message(request, message, url(seat, "student", entry_id))


@never_cache
@require_safe
def mail_merge(request: HttpRequest, seat: AnySeat) -> HttpResponse:
    return generated.sheet(invitations.mail_merge(seat, base_url=links.base_url(request)))


@require_POST
def mail(request: HttpRequest, seat: AnySeat) -> HttpResponse:
    count = enrolment.mail_invitations(seat, again="again" in request.POST)
    message = f"Sending {counted(count, 'invitation')}."
    return redirect_with_message(request, message, url(seat, "students"))


@login_not_required
@never_cache
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    user = request.user
    entry = invitations.entry_for_link(token, user)
    owner = owner_of(entry.course)
    if not isinstance(user, User):
        return sign_up_first(request, title=owner.subject.title)
    if reason := enrolment.why_cannot_tie(user.pk, entry):
        raise Conflict(f"This link is for {entry.name}. {reason}")
    if competition := owner.lone_competition:
        return _join_competition(request, competition, user, entry, token)
    if request.method == "POST":
        enrolment.claim(user, token)
        return redirect_with_message(request, "You are in the course.", "course", entry.course.slug)
    if entry.user_id:
        return redirect("course", entry.course.slug)
    return render(request, "courses/join_course.html", {"course": entry.course, "entry": entry})


def _join_competition(
    request: HttpRequest, competition: Competition, user: User, entry: RosterEntry, token: str
) -> HttpResponse:
    place = competition.participants.filter(user=user).select_related("team").first()
    if entry.user_id and access.places_of(user).filter(competition=competition).exists():
        return redirect("overview", competition.slug)
    form = JoinForm(competition, **post_data(request))
    if place:
        del form.fields["team_name"]
    if form.is_valid():
        with showing_refusals(form):
            enrolment.claim(user, token, team_name=form.cleaned_data.get("team_name", ""))
            team = access.seat(user, competition.slug).team
            return redirect_with_message(
                request, f"You are in, as “{team.name}”.", "data", competition.slug
            )
    context = {"competition": competition, "form": form, "entry": entry, "place": place}
    return render(request, "courses/join_competition.html", context)


urlpatterns = [
    *routes("manage/roster/<int:entry_id>/reissue/", reissue, "reissue_invitation", Role.ORGANIZER),
    *routes("manage/invitations.csv", mail_merge, "invitations", Role.ORGANIZER),
    *routes("manage/invitations/mail/", mail, "mail_invitations", Role.ORGANIZER),
    path("invite/<slug:token>/", invitation, name="invitation"),
]
