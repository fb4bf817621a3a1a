"""The front page."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from competition import access
from competition.accounts.actions import accounts
from competition.core.pages.forms.joining import CodeForm
from competition.core.reads import attention
from competition.core.reads.roster_competitions import dropped_from, not_yet_joined
from competition.models import User


@login_not_required
def home(request: HttpRequest) -> HttpResponse:
    now, viewer = timezone.now(), request.user
    seats = access.seats(viewer)
    context = {
        "own": [(seat, attention.items(seat, now=now)) for seat in seats if seat.participant],
        "courses": access.course_seats(viewer),
        "public": [seat for seat in seats if seat.competition.is_public and not seat.participant],
        "invited": not_yet_joined(viewer) if isinstance(viewer, User) else [],
        "dropped": dropped_from(viewer) if isinstance(viewer, User) else [],
        "needs_setup": accounts.setup_token() is not None,
        "form": CodeForm(),
    }
    return render(request, "site/home.html", context)


urlpatterns = [path("", home, name="home")]
