"""How a call signs in: with a bearer token."""

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from competition.accounts.actions import accounts
from competition.models import User

NO_TOKEN = "Send a token, as “Authorization: Bearer TOKEN”. Create one on your account page."
WRONG_TOKEN = "This token is wrong or revoked. Create one on your account page."


class Bearer(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None]:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            raise exceptions.NotAuthenticated(NO_TOKEN)
        if user := accounts.token_owner(secret.strip()):
            return user, None
        raise exceptions.AuthenticationFailed(WRONG_TOKEN)

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = Bearer
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
