"""The routes of all Kaggle's calls, the token check, and the refusal of any other call."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from competition.errors import Refused
from competition.kaggle.api import lists, transfers
from competition.kaggle.api.base import SERVICE, Rpc


class Introspect(Rpc):
    """The client asks this about the token that it also sends in its header."""

    def post(self, request: Request) -> Response:
        return Response({"active": True, "username": self.user.username})

    def handle_exception(self, exc: Exception) -> Response:
        answer = super().handle_exception(exc)
        return Response({"active": False}) if answer.status_code == 401 else answer


class Unsupported(Rpc):
    def post(self, request: Request, method: str) -> Response:
        raise Refused("This is a Shakeup server, which does not offer that command of Kaggle's.")


# GenerateAccessToken stays without a route: on a 401 there, the client deletes its Kaggle login.
urlpatterns = [
    *lists.urlpatterns,
    *transfers.urlpatterns,
    path("security.OAuthService/IntrospectToken", Introspect.as_view(), name="kaggle_introspect"),
    path(f"{SERVICE}/<slug:method>", Unsupported.as_view(), name="kaggle_unsupported"),
]
