"""The list of staff, and making and accepting staff invitations."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST

from competition.access import AnySeat
from competition.courses.actions import staff
from competition.courses.pages.forms.staff import InvitationForm
from competition.courses.reads import staff_links
from competition.http.pages import (
    post_data,
    redirect_with_message,
    render_page,
    routes,
    showing_refusals,
    sign_up_first,
    url,
)
from competition.infra import links
from competition.models import Role, User
from competition.owners import owner_of
from scoring.tables.messages import counted


def members(request: HttpRequest, seat: AnySeat) -> HttpResponse:
    form = InvitationForm(**post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            staff.invite(seat, form.cleaned_data["role"])
            return redirect_with_message(
                request, "Send the new link to one person.", url(seat, "staff")
            )
    invitations = staff_links.still_open(seat, now=timezone.now())
    return render_page(
        request,
        seat,
        "courses/staff.html",
        form=form,
        members=staff_links.staff(seat),
        invitations=[(i, links.absolute(request, "join_staff", i.token)) for i in invitations],
    )


@require_POST
def remove(request: HttpRequest, seat: AnySeat, user_id: int) -> HttpResponse:
    cancelled = staff.remove(seat, user_id)
    ended = f" {counted(cancelled, 'open staff link')} ended too." if cancelled else ""
    if user_id == seat.user.pk:
        return redirect_with_message(request, f"You have left the staff.{ended}", "home")
    advice = " They could have kept a copy, so make new ones below." if cancelled else ""
    return redirect_with_message(
        request, f"Removed from the staff.{ended}{advice}", url(seat, "staff")
    )


@require_POST
def revoke(request: HttpRequest, seat: AnySeat, invitation_id: int) -> HttpResponse:
    staff.revoke_invitation(seat, invitation_id)
    return redirect_with_message(request, "The link no longer works.", url(seat, "staff"))


@login_not_required
def join_staff(request: HttpRequest, token: str) -> HttpResponse:
    now = timezone.now()
    invitation = staff.invitation(token, now=now)
    owner = owner_of(invitation.course)
    if not isinstance(request.user, User):
        return sign_up_first(request, title=owner.subject.title)
    if request.method == "POST":
        seat = staff.accept(request.user, token, now=now)
        return redirect_with_message(
            request, "You are on the staff.", owner.staff_route, seat.subject.slug
        )
    return render(request, "courses/join_staff.html", {"invitation": invitation, "owner": owner})


@require_POST
def take_over(request: HttpRequest, slug: str) -> HttpResponse:
    staff.take_over(request.user, slug)
    return redirect_with_message(
        request, "You are now an organizer of this competition.", "manage", slug
    )


urlpatterns = [
    *routes("manage/staff/", members, "staff", Role.ORGANIZER),
    *routes("manage/staff/<int:user_id>/remove/", remove, "remove_staff", Role.ORGANIZER),
    *routes("manage/staff/links/<int:invitation_id>/", revoke, "revoke_staff_link", Role.ORGANIZER),
    path("staff/<slug:token>/", join_staff, name="join_staff"),
    path("admin/competitions/<slug:slug>/take-over/", take_over, name="take_over"),
]
