"""How campus sign-in meets the roster: only through an address that the provider has verified."""

import logging
from typing import Any

import requests
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.http import HttpRequest

from competition.actions import enrolment
from competition.course import campus
from competition.errors import Forbidden, Refused
from competition.models import User

logger = logging.getLogger(__name__)

TIMEOUT = 10


class Unreachable(Refused):
    status = 502


class _Session(requests.Session):
    """Without this, an outage at the campus would look like one of this server."""

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        try:
            return super().send(request, **{**options, "timeout": TIMEOUT})
        except requests.RequestException as error:
            logger.warning("The campus sign-in did not answer: %s", error)
            raise Unreachable("The campus sign-in cannot be reached. Try again shortly.") from None


def _match(user: User, sociallogin: Any) -> None:
    if address := campus.verified_address(sociallogin.account.extra_data):
        enrolment.match_address(user, address)


class CampusAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def get_requests_session(self) -> requests.Session:
        return _Session()

    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        if super().is_open_for_signup(request, sociallogin):
            return True
        address = campus.verified_address(sociallogin.account.extra_data)
        if address is None:
            raise Forbidden(
                "Your campus has not confirmed your e-mail address to this server, so it cannot "
                "find you on a roster. Open your personal link or enter the join code first."
            )
        if not enrolment.free_entries(address).exists():
            raise Forbidden(
                f"No roster has a free place for {address}. If you have an account here, sign in "
                "with its password. Otherwise open your personal link or enter the join code first."
            )
        return True

    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> User:
        user: User = super().save_user(request, sociallogin, form)
        _match(user, sociallogin)
        return user

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        if sociallogin.is_existing:
            _match(sociallogin.user, sociallogin)
        elif sociallogin.state.get("process") == "connect" and isinstance(request.user, User):
            _match(request.user, sociallogin)
