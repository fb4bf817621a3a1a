"""The administrator's pages: people and competitions."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from competition import access
from competition.accounts.actions import accounts, erasure, passwords
from competition.accounts.pages.forms import PersonForm
from competition.accounts.reads import people
from competition.http.forms import ConfirmForm
from competition.http.pages import (
    paginate,
    post_data,
    redirect_with_message,
    search_text,
    showing_refusals,
)
from competition.infra import links
from competition.models import User


def _link_page(request: HttpRequest, user: User) -> HttpResponse:
    token = passwords.token_from_administrator(request.user, user.pk)
    context = {"account": user, "link": links.absolute(request, "reset_password", token)}
    return render(request, "accounts/link.html", context)


@never_cache
def all_people(request: HttpRequest) -> HttpResponse:
    access.administrator(request.user)
    form = PersonForm(**post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            return _link_page(request, accounts.add_person(request.user, **form.cleaned_data))
    page = paginate(
        request, people.everybody(request.user, search=search_text(request), by_role=True)
    )
    return render(request, "accounts/people.html", {"form": form, "page": page})


@require_POST
def set_organizer(request: HttpRequest, user_id: int) -> HttpResponse:
    organizer = request.POST.get("organizer") == "yes"
    user = accounts.set_organizer(request.user, user_id, organizer=organizer)
    verb = "can now" if organizer else "can no longer"
    return redirect_with_message(request, f"{user.username} {verb} create competitions.", "people")


@never_cache
@require_POST
def password_link(request: HttpRequest, user_id: int) -> HttpResponse:
    return _link_page(request, accounts.person(request.user, user_id))


def delete_account(request: HttpRequest, user_id: int) -> HttpResponse:
    user = accounts.person(request.user, user_id)
    form = ConfirmForm(user.username, **post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            erasure.delete_account(request.user, user_id, **form.cleaned_data)
            return redirect_with_message(
                request, f"The account {user.username} is deleted.", "people"
            )
    return render(request, "accounts/delete.html", {"form": form, "account": user})


def all_competitions(request: HttpRequest) -> HttpResponse:
    page = paginate(request, people.all_competitions(request.user))
    return render(request, "accounts/competitions.html", {"page": page})


urlpatterns = [
    path("admin/", all_people, name="people"),
    path("admin/people/<int:user_id>/organizer/", set_organizer, name="set_organizer"),
    path("admin/people/<int:user_id>/link/", password_link, name="password_link"),
    path("admin/people/<int:user_id>/delete/", delete_account, name="delete_account"),
    path("admin/competitions/", all_competitions, name="all_competitions"),
]
