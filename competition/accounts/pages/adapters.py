"""django-allauth's adapters. Signing up needs an invitation or a join code."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import ratelimit
from allauth.mfa.adapter import DefaultMFAAdapter
from django.http import HttpRequest

from competition.accounts.pages import known_browsers
from competition.errors import Refused
from competition.http.pages import INVITED
from competition.infra import service_faults
from competition.models import User, encryption


class NotMailed(Refused):
    status = 502


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "too_many_login_attempts": (
            "Too many failed attempts. Try again in five minutes, or use a browser that has "
            "signed in to this account before, or a reset link."
        )
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return INVITED in request.session

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        user = User.objects.filter(username__iexact=credentials.get("username", "")).first()
        mark = user and known_browsers.mark_of(request, user)
        if not (mark and ratelimit.consume(request, action="login_known_browser", key=mark)):
            super().pre_authenticate(request, **credentials)

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        try:
            super().send_mail(template_prefix, email, context)
        except OSError as error:
            service_faults.record_mail_error(error)
            raise NotMailed(
                "The mail could not be sent. Tell the administrator, whose status page has the "
                "cause. Your instructor can give you a reset link without mail."
            ) from None
        service_faults.clear(service_faults.Service.MAIL)


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return encryption.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return encryption.decrypt(encrypted_text)
