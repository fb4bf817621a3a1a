"""Parsing, rendering and error responses for every API call."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

from django.utils import timezone
from pydantic_core import to_json
from rest_framework import exceptions, parsers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from competition.errors import OverLimit, Refused


class JSONParser(parsers.JSONParser):
    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        try:
            return super().parse(stream, media_type, parser_context)
        except (exceptions.ParseError, RecursionError):
            raise Refused("The body is not valid JSON.") from None


class PlainJSONRenderer(JSONRenderer):
    """Several times as quick as DRF's, for long answers that hold only JSON's types and times."""

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return to_json(data, ensure_ascii=True)


class Negotiation(DefaultContentNegotiation):
    """Ignores `Accept`: a client that asks for a CSV file gets the file, or an error in JSON."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        first = next(iter(renderers))
        return first, first.media_type


def answer_error(error: Exception, context: Mapping[str, Any]) -> Response | None:
    """Turn a refusal into JSON. Other exceptions go to Django, which shows none of their text."""
    if isinstance(error, Refused):
        return _refusal_response(error)
    if isinstance(error, exceptions.ValidationError) and isinstance(error.detail, dict):
        fields = {name: list(_messages(found)) for name, found in error.detail.items()}
        general = fields.pop("non_field_errors", [])
        named = [f"{name}: {' '.join(messages)}" for name, messages in fields.items()]
        return Response({"detail": " ".join(general + named), "fields": fields}, 400)
    if isinstance(error, exceptions.ParseError):
        return Response({"detail": "The body is not a valid multipart form."}, 400)
    if isinstance(error, exceptions.APIException):
        headers = {"WWW-Authenticate": "Bearer"} if error.status_code == 401 else {}
        detail = " ".join(_messages(error.detail))
        return Response({"detail": detail}, error.status_code, headers=headers)
    return None


def _refusal_response(error: Refused) -> Response:
    detail = f"{error.detail} {error.for_scripts}".strip()
    body: dict[str, object] = {"detail": detail}
    headers = {}
    if error.field:
        body["fields"] = {error.field: [detail]}
    if isinstance(error, OverLimit):
        zone = timezone.get_current_timezone()
        body |= {"resets_at": error.resets_at.astimezone(zone).isoformat(), "time_zone": str(zone)}
        seconds = (error.resets_at - timezone.now()).total_seconds()
        headers["Retry-After"] = str(max(1, math.ceil(seconds)))
    return Response(body, error.status, headers=headers)


def _messages(detail: object) -> Iterator[str]:
    if isinstance(detail, dict | list):
        for inner in detail.values() if isinstance(detail, dict) else detail:
            yield from _messages(inner)
    else:
        yield str(detail)
