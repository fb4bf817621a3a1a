"""Campus sign-in (OpenID Connect). Only an address that it has verified matches a roster entry."""

import hashlib
import logging
from typing import Any

import requests
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from django.http import HttpRequest

from competition.courses.actions import enrolment
from competition.courses.reads import campus
from competition.errors import Forbidden, Refused
from competition.infra import service_faults
from competition.infra.service_faults import Service
from competition.models import User

logger = logging.getLogger(__name__)

TIMEOUT = 10
DISCOVERY = "/.well-known/openid-configuration"


class Unreachable(Refused):
    status = 502


class _Session(requests.Session):
    """Reports the provider's failures, which would otherwise look like this server's."""

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        address = str(request.url).partition("?")[0]
        try:
            response = super().send(request, **{**options, "timeout": TIMEOUT})
        except requests.RequestException as error:
            service_faults.record(
                Service.CAMPUS, f"{address} did not answer: {_first_cause(error)}"
            )
            raise Unreachable("The campus sign-in cannot be reached. Try again shortly.") from None
        if cause := _fault(address, response):
            service_faults.record(Service.CAMPUS, cause)
            raise Unreachable(
                "The campus sign-in does not work just now. Tell the administrator, "
                "whose status page has the cause."
            )
        return response


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.__context__) if error.__context__ else error


def _fault(address: str, response: requests.Response) -> str | None:
    """The failure in this response, for the status page. Only its error fields are quoted."""
    if response.is_redirect:
        return None
    try:
        body = dict(response.json())
    except (ValueError, TypeError):
        body = {}
    answered = f"{address} answered {response.status_code}"
    if address.endswith(DISCOVERY) and "authorization_endpoint" not in body:
        return f"{answered}, and describes no OpenID Connect provider. Check SHAKEUP_OIDC_ISSUER."
    # A code that was used or has expired is one visitor's mishap.
    if response.ok or body.get("error") == "invalid_grant":
        return None
    cause = f"{answered}: {body.get('error', response.reason)} {body.get('error_description', '')}"
    if body.get("error") in ("invalid_client", "unauthorized_client"):
        return f"Check SHAKEUP_OIDC_CLIENT_ID, and whether its secret has expired. {cause}"
    return cause


def _match(user: User, sociallogin: Any) -> None:
    if address := campus.verified_address(sociallogin.account.extra_data):
        enrolment.match_address(user, address)


class CampusProvider(OpenIDConnectProvider):  # type: ignore[misc]
    # allauth takes the provider's routes from this package.
    package = "allauth.socialaccount.providers.openid_connect"

    def extract_uid(self, data: Any) -> str:
        """A subject is unique only within its issuer, and the operator may change the issuer."""
        issuer = data.get("id_token", {}).get("iss", "")
        return hashlib.sha256(f"{issuer} {super().extract_uid(data)}".encode()).hexdigest()


class CampusAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def get_requests_session(self) -> requests.Session:
        return _Session()

    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        if super().is_open_for_signup(request, sociallogin):
            return True
        address = campus.verified_address(sociallogin.account.extra_data)
        if address is None:
            logger.warning("The campus sent neither email_verified nor xms_edov as true.")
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

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Any,
        error: Any = None,
        exception: Exception | None = None,
        extra_context: Any = None,
    ) -> None:
        if exception and exception.__cause__:  # Such as an ID token of another issuer.
            service_faults.record(Service.CAMPUS, f"Its answer was refused: {exception.__cause__}")
        elif exception or "error" in request.GET:
            kind = type(exception).__name__ if exception else request.GET["error"][:60]
            logger.warning("A campus sign-in ended with %r.", kind)

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        service_faults.clear(Service.CAMPUS)
        if sociallogin.is_existing:
            _match(sociallogin.user, sociallogin)
        elif sociallogin.state.get("process") == "connect" and isinstance(request.user, User):
            _match(request.user, sociallogin)
