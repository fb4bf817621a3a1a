"""Base classes and helpers for API views.

A view subclasses `View` or `SeatView`, describes each method with `operation`, reads its input with
`parse_body`, and calls an action. A refusal that the action raises becomes the response.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import URLPattern, path
from django.utils import timezone
from drf_spectacular.plumbing import get_lib_doc_excludes
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from competition import access
from competition.access import Seat
from competition.http import receipt
from competition.http.api_fields import Error, Input, Output, Shape, shared
from competition.infra import links
from competition.models import Role, User

Method = TypeVar("Method", bound=Callable[..., Any])

FILE = OpenApiTypes.BINARY


class Paging(Input):
    page = serializers.IntegerField(min_value=1, default=1)
    page_size = serializers.IntegerField(min_value=1, max_value=1000, default=100)


class _Paginator(PageNumberPagination):
    """Takes numbers that `Paging` has checked, and links to the server's public address."""

    invalid_page_message = "There is no page {page_number}. Follow `next` until it is null."

    def __init__(self, asked: dict[str, Any]) -> None:
        self.number, self.page_size = int(asked["page"]), asked["page_size"]

    def get_page_number(self, request: Request, paginator: object) -> int:
        return self.number

    def get_next_link(self) -> str | None:
        return self._public(super().get_next_link())

    def get_previous_link(self) -> str | None:
        return self._public(super().get_previous_link())

    def _public(self, link: str | None) -> str | None:
        assert self.request is not None
        return link and links.base_url(self.request) + "/" + link.split("/", 3)[3]


class View(APIView):
    """A call for anybody with a token."""

    now: datetime
    user: User

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self.now = receipt.received_at(request)
        with timezone.override(None):
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.user = access.signed_in(request.user)

    def parse_body(self, shape: Shape) -> dict[str, Any]:
        """The request's body, validated."""
        return _validated(shape, self.request.data)

    def parse_query(self, shape: Shape) -> dict[str, Any]:
        """The request's query string, validated."""
        return _validated(shape, self.request.query_params)

    def respond_page(
        self,
        items: Any,
        shape: Shape,
        *,
        asked: dict[str, Any] | None = None,
        describe: Callable[[Any], Iterable[Any]] = list,
    ) -> Response:
        """Respond with one page of `items`. `describe` converts only the items of that page."""
        pages = _Paginator(asked or self.parse_query(Paging))
        rows = describe(pages.paginate_queryset(items, self.request))
        return pages.get_paginated_response(shape(rows, many=True, context={"view": self}).data)

    def respond(self, shape: Shape, subject: object, status: int = 200) -> Response:
        return Response(shape(subject, context={"view": self}).data, status)


class SeatView(View):
    """A call about one competition, for `role` and above. Times are in the competition's zone."""

    role = Role.ORGANIZER
    seat: Seat

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.seat = access.seat(self.user, kwargs["slug"], self.role)
        timezone.activate(self.seat.competition.zone)


def _validated(shape: Shape, data: object) -> dict[str, Any]:
    if data is None:
        raise serializers.ValidationError({"non_field_errors": ["No data provided"]})
    return dict(shared(shape).run_validation(data))


def route(tail: str, view: type[View], name: str) -> URLPattern:
    """A route under `competitions/SLUG/`."""
    return path(f"competitions/<slug:slug>/{tail}", view.as_view(), name=name)


def no_content() -> Response:
    return Response(status=204)


class Page(Output):
    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    previous = serializers.URLField(allow_null=True)


@cache
def page_of(shape: Shape) -> Shape:
    return type(f"{shape.__name__}Page", (Page,), {"results": shape(many=True)})


def operation(
    name: str,
    summary: str,
    *,
    takes: Shape | None = None,
    query: Shape | None = None,
    headers: Sequence[OpenApiParameter] = (),
    gives: Shape | OpenApiTypes | None = None,
    lists: Shape | None = None,
    status: int = 200,
) -> Callable[[Method], Method]:
    """Describe a method for the schema. `name` is "subject.verb", and the subject groups it."""
    if lists:
        gives, query = page_of(lists), query or Paging
    media = "application/octet-stream" if gives is FILE else "application/json"
    return extend_schema(
        operation_id=name.replace(".", "_"),
        summary=summary,
        tags=[name.partition(".")[0]],
        request=takes,
        parameters=[*headers, *([query] if query else [])],
        responses={(status if gives else 204, media): gives, "4XX": Error},
    )


def classes_without_docs() -> list[type]:
    """The base classes whose docstrings must not reach the schema through their subclasses."""
    return [*get_lib_doc_excludes(), View, SeatView, Input]  # type: ignore[no-untyped-call]
