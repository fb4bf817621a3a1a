"""The descriptions of files and columns."""

import json
from typing import Any

from rest_framework import serializers
from rest_framework.fields import empty
from rest_framework.request import Request
from rest_framework.response import Response

from competition.core.actions import descriptions as actions
from competition.core.reads import descriptions
from competition.http.api_fields import Input, Output
from competition.http.api_views import SeatView, operation, route
from competition.models import Description, Role


class TextsByName(serializers.DictField):
    """An object of texts. A form sends it as JSON."""

    child = serializers.CharField(allow_blank=True)

    def get_value(self, dictionary: Any) -> Any:
        return dictionary.get(self.field_name, empty)

    def to_internal_value(self, data: Any) -> Any:
        try:
            return super().to_internal_value(json.loads(data) if isinstance(data, str) else data)
        except (ValueError, RecursionError, serializers.ValidationError):
            message = 'Give an object with a text for each name, such as {"age": "In years"}.'
            raise serializers.ValidationError(message) from None


class NewDescriptions(Input):
    files = TextsByName(
        default=dict,
        help_text=f"Up to {Description.LONGEST:,} characters for each name. Empty removes one.",
    )
    columns = TextsByName(default=dict, help_text="Likewise.")


class Descriptions(Output):
    files = TextsByName(help_text="Each file, with its description or the server's own sentence.")
    columns = TextsByName(help_text="Each column. One without a description has an empty text.")


class DescriptionsView(SeatView):
    role = Role.PARTICIPANT

    @operation("competitions.descriptions", "What each file and column is", gives=Descriptions)
    def get(self, request: Request, slug: str) -> Response:
        found = descriptions.visible(self.seat, now=self.now)
        files = descriptions.texts(found, descriptions.FILE)
        columns = descriptions.texts(found, descriptions.COLUMN)
        return self.respond(Descriptions, {"files": files, "columns": columns})

    @operation(
        "hosting.describe",
        "Describe some files and columns (organizer)",
        takes=NewDescriptions,
        gives=Descriptions,
    )
    def patch(self, request: Request, slug: str) -> Response:
        self.seat.require(Role.ORGANIZER)
        actions.describe(self.seat, **self.parse_body(NewDescriptions))
        return self.get(request, slug)


urlpatterns = [route("descriptions/", DescriptionsView, "descriptions")]
