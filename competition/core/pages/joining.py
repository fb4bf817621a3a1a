"""The pages for joining: with a code, with a join link, or without either where that is allowed."""

from allauth.account.adapter import get_adapter
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from competition import access
from competition.core.actions import joining
from competition.core.pages.forms.joining import CodeForm, JoinForm
from competition.core.rules import membership
from competition.errors import Forbidden
from competition.http.pages import post_data, redirect_with_message, showing_refusals, sign_up_first
from competition.models import Competition, User


def _by_code(request: HttpRequest, code: str) -> Competition:
    user = request.user if isinstance(request.user, User) else None
    return joining.by_code(code, user=user, address=get_adapter().get_client_ip(request))


@login_not_required
def enter_code(request: HttpRequest) -> HttpResponse:
    form = CodeForm(**post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            return redirect("join", _by_code(request, form.cleaned_data["code"]).join_code)
    return render(request, "core/teams/code.html", {"form": form})


@login_not_required
def join(request: HttpRequest, code: str) -> HttpResponse:
    return _accept_rules(request, _by_code(request, code))


@login_not_required
def join_public(request: HttpRequest, slug: str) -> HttpResponse:
    return _accept_rules(request, joining.without_code(request.user, slug))


def _accept_rules(request: HttpRequest, competition: Competition) -> HttpResponse:
    user = request.user
    if not isinstance(user, User):
        if competition.roster_only:
            return render(request, "core/teams/roster_only.html", {"competition": competition})
        return sign_up_first(request, title=competition.title)
    if access.places_of(user).filter(competition=competition).exists():
        return redirect("overview", competition.slug)
    if reason := membership.why_cannot_join(competition, user):
        raise Forbidden(reason)
    form = JoinForm(competition, **post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            seat = joining.admit(user, competition, team_name=form.cleaned_data["team_name"])
            return redirect_with_message(
                request, f"You are in, as “{seat.team.name}”.", "data", competition.slug
            )
    return render(request, "core/teams/join.html", {"competition": competition, "form": form})


urlpatterns = [
    path("join/", enter_code, name="enter_code"),
    path("join/<slug:code>/", join, name="join"),
    path("c/<slug:slug>/join/", join_public, name="join_public"),
]
