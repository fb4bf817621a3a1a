"""One's own account: making it by a link, its tokens, and deleting it."""

from allauth.account.utils import perform_login
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from competition import access
from competition.access import Seat
from competition.accounts.actions import accounts, erasure, passwords
from competition.accounts.pages.forms import AdministratorForm, PasswordForm, TokenForm
from competition.accounts.reads import export, people
from competition.core.responses import generated
from competition.http.forms import ConfirmForm
from competition.http.pages import (
    post_data,
    redirect_with_message,
    render_page,
    route,
    showing_refusals,
)
from competition.infra import links
from competition.models import Role, User


def _sign_in(request: HttpRequest, user: User) -> HttpResponse:
    """Through allauth, so that a second factor is still asked for."""
    logout(request)
    response: HttpResponse = perform_login(request, user)
    return response


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    accounts.require_setup_token(token)
    form = AdministratorForm(**post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            return _sign_in(request, accounts.create_administrator(token, **form.cleaned_data))
    return render(request, "accounts/setup.html", {"form": form})


@login_not_required
def reset_password(request: HttpRequest, token: str) -> HttpResponse:
    account = passwords.account_for(token)
    form = PasswordForm(**post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            return _sign_in(request, passwords.reset(token, **form.cleaned_data))
    return render(request, "accounts/reset.html", {"form": form, "account": account})


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user = access.signed_in(request.user)
    form, secret = TokenForm(**post_data(request)), None
    if form.is_valid():
        with showing_refusals(form):
            _, secret = accounts.create_token(user, **form.cleaned_data)
            form = TokenForm()
    context = {"form": form, "secret": secret, "tokens": people.tokens(user)}
    return render(request, "accounts/account.html", context)


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    accounts.revoke_token(access.signed_in(request.user), token_id)
    return redirect_with_message(request, "The token is revoked.", "account")


def delete_own_account(request: HttpRequest) -> HttpResponse:
    user = access.signed_in(request.user)
    form = ConfirmForm(user.username, **post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            erasure.delete_own_account(user, **form.cleaned_data)
            logout(request)
            return redirect_with_message(request, "Your account is deleted.", "home")
    refusal = None if form.is_bound else erasure.why_user_cannot_delete(user)
    context = {"form": form, "account": user, "refusal": refusal}
    return render(request, "accounts/delete.html", context)


@never_cache
@require_POST
def fill_snippets(request: HttpRequest, seat: Seat) -> HttpResponse:
    _, token = accounts.create_token(seat.user, name=f"For {seat.competition.slug}")
    base_url = links.base_url(request)
    return render_page(
        request, seat, "core/submissions/from_code.html", token=token, base_url=base_url
    )


@require_safe
def export_account(request: HttpRequest) -> StreamingHttpResponse:
    return generated.archive(lambda: export.account_archive(access.signed_in(request.user)))


urlpatterns = [
    path("setup/<slug:token>/", setup, name="setup"),
    path("reset/<str:token>/", reset_password, name="reset_password"),
    path("account/", account, name="account"),
    path("account/tokens/<int:token_id>/revoke/", revoke_token, name="revoke_token"),
    path("account/delete/", delete_own_account, name="delete_own_account"),
    path("account/export/", export_account, name="export_account"),
    route("submissions/token/", fill_snippets, "fill_snippets", Role.PARTICIPANT),
]
