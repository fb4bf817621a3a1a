"""The conventions of Kaggle's calls: how they are addressed, paged and refused."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from django.urls import URLPattern, path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition import access
from competition.access import Seat
from competition.http import api_protocol
from competition.http.api_fields import OptionalText
from competition.http.api_views import View
from competition.models import Role
from scoring.metrics.ranking import format_score

SERVICE = "competitions.CompetitionApiService"


class Call(serializers.Serializer[Any]):
    """The fields that any of the calls reads. The client sends more, and leaves out empty ones."""

    competitionName = OptionalText(default="")
    fileName = OptionalText(default="")
    search = OptionalText(default="")
    group = OptionalText(default="")
    sortBy = OptionalText(default="")
    blobFileTokens = OptionalText(default="")
    submissionDescription = OptionalText(default="")
    sandbox = serializers.BooleanField(default=False)
    overridePublic = serializers.BooleanField(default=False)
    contentLength = serializers.IntegerField(default=0, min_value=0)
    ref = serializers.IntegerField(default=0)
    page = serializers.IntegerField(default=1, max_value=10**6)
    pageSize = serializers.IntegerField(default=0, min_value=0, max_value=10**6)
    pageToken = serializers.RegexField(r"^[0-9]{1,9}$", default="", allow_blank=True)


def _answer_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """Only with status 400 does the client print the message and no advice about kaggle.com."""
    answer = api_protocol.answer_error(error, context)
    if answer is not None:
        answer.status_code = 401 if answer.status_code == 401 else 400
        answer.data = {"code": answer.status_code, "message": answer.data["detail"]}
    return answer


class Rpc(View):
    schema = None
    call: dict[str, Any]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.call = self.parse_body(Call)

    def get_exception_handler(self) -> Callable[[Exception, dict[str, Any]], Response | None]:
        return _answer_error

    def seat(self, role: Role = Role.PARTICIPANT) -> Seat:
        return access.seat(self.user, self.call["competitionName"], role)

    def paged(self, key: str, items: Any, show: Callable[[Any], list[Any]]) -> Response:
        """Without a page size, everything: the client never asks for a next page by itself."""
        total = len(items)
        size = self.call["pageSize"] or total
        start = int(self.call["pageToken"] or max(0, self.call["page"] - 1) * size)
        following = str(start + size) if start + size < total else ""
        return Response({key: show(items[start : start + size]), "nextPageToken": following})


def rpc(method: str, view: type[Rpc]) -> URLPattern:
    return path(f"{SERVICE}/{method}", view.as_view(), name=f"kaggle_{method}")


def date(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def score(value: float | None) -> str | None:
    return None if value is None else format_score(value)
