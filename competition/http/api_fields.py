"""Serializers and fields that read a form and a JSON body alike."""

import math
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from itertools import repeat
from operator import attrgetter
from typing import Any

from django.utils import timezone
from django.utils.datastructures import MultiValueDict
from rest_framework import serializers
from rest_framework.fields import empty

from competition.models.fields import REASON_LENGTH, time_zones

Shape = type[serializers.Serializer[Any]]


@cache
def shared(shape: Shape) -> serializers.Serializer[Any]:
    """One instance for all requests, since building its fields costs more than using them.

    It has no context, and keeps nothing: call `run_validation` or `to_representation`.
    """
    return shape()


class Output(serializers.Serializer[Any]):
    pass


class PlainRows(serializers.ListSerializer[Any]):
    """A quick `list_serializer_class`, for fields that are attributes of the declared type.

    Times are only moved to the current zone, and are left for the renderer to write.
    """

    child: Output

    def to_representation(self, data: Any) -> list[Any]:
        fields = shared(type(self.child)).fields
        names, values = list(fields), attrgetter(*(str(one.source) for one in fields.values()))
        rows = list(map(dict, map(zip, repeat(names), map(values, data))))
        zone = timezone.get_current_timezone()
        for name in names:
            if isinstance(fields[name], serializers.DateTimeField):
                for row in rows:
                    row[name] = row[name] and row[name].astimezone(zone)
        return rows


class Input(serializers.Serializer[Any]):
    """Refuses an unknown or a repeated field, so that nothing that was sent is ignored."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return super().to_internal_value(data)
        if unknown := [name for name in data if name not in self.fields]:
            message = f"There is no such field. This call takes: {', '.join(self.fields)}."
            raise serializers.ValidationError({unknown[0]: [message]})
        for name, values in data.lists() if isinstance(data, MultiValueDict) else ():
            if len(values) > 1 and not isinstance(self.fields[name], serializers.ListField):
                raise serializers.ValidationError({name: ["Send this field once."]})
        zone = data.get("time_zone")
        zone = zone.strip() if isinstance(zone, str) else None
        with timezone.override(zone if zone in time_zones() else timezone.get_current_timezone()):
            return super().to_internal_value(data)


class OptionalBoolean(serializers.BooleanField):
    """If a form omits it, it keeps its default. DRF would read that as an unticked box."""

    default_empty_html = empty

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"required": False, **options})


class OptionalText(serializers.CharField):
    """Text that may be left out or empty."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"required": False, "allow_blank": True, **options})


class FiniteNumber(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = super().to_internal_value(data)
        if not math.isfinite(number):
            raise serializers.ValidationError("Give a finite number.")
        return number


class LocalDateTime(serializers.DateTimeField):
    """A date and time. Without an offset, it is read in the competition's time zone."""

    default_error_messages = {
        "invalid": "Give a date and a time of day, such as 2030-05-31T23:59.",
        "make_aware": "The clocks change at that time in {timezone}. Give it with an offset.",
    }

    def to_internal_value(self, value: Any) -> datetime:
        # A bare date would be read as its first minute, and people mean its last.
        if isinstance(value, str) and len(value.strip()) <= len("2030-05-31"):
            self.fail("invalid")
        try:
            return super().to_internal_value(value)
        except OverflowError:
            self.fail("overflow")

    def enforce_timezone(self, value: datetime) -> datetime:
        zone = timezone.get_current_timezone()
        # DRF notices the hour that comes twice, but not the hour that is skipped.
        if value.tzinfo is None and zone.utcoffset(value) != zone.utcoffset(value.replace(fold=1)):
            self.fail("make_aware", timezone=zone)
        return super().enforce_timezone(value)


class OneOrMany(serializers.ListField):
    """A list, or one value. A form repeats the field, and sends it empty for an empty list."""

    def to_internal_value(self, data: Any) -> list[Any]:
        values = data if isinstance(data, list) else [data]
        return super().to_internal_value([value for value in values if value != ""])


class UploadField(serializers.FileField):
    """An empty file is accepted here, so that the code that reads it can explain the error."""

    default_error_messages = {
        "invalid": "Send a file, in a multipart form. With curl, put @ before its path."
    }

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_empty_file=True, **options)


class Reason(Input):
    reason = serializers.CharField(max_length=REASON_LENGTH, help_text="For the audit log.")


class Confirmation(Input):
    confirm = serializers.CharField(help_text="The name of what is to be deleted.")


class Link(Output):
    link = serializers.URLField()


class Error(Output):
    detail = serializers.CharField()
    fields = serializers.DictField(  # type: ignore[assignment]
        child=serializers.ListField(child=serializers.CharField()), required=False
    )
    resets_at = serializers.DateTimeField(required=False, help_text="With status 429.")
    time_zone = serializers.CharField(required=False, help_text="With status 429.")
