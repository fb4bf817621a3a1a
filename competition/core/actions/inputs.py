"""Checks on input that several actions share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.core.files.base import File
from django.db.models import Model

from competition.errors import Refused, TooLarge
from scoring.tables.errors import InvalidFile


@contextmanager
def as_refusal(field: str | None = None) -> Iterator[None]:
    """Turn an error of Django's validators or of the scoring library into a refusal."""
    try:
        yield
    except InvalidFile as error:
        raise Refused(" ".join(error.problems), field=field) from error
    except ValidationError as error:
        if not hasattr(error, "error_dict"):
            raise Refused(" ".join(error.messages), field=field) from error
        name, messages = next(iter(error.message_dict.items()))
        blamed = None if name == NON_FIELD_ERRORS else name
        raise Refused(" ".join(messages), field=blamed) from error


def validate(row: Model) -> None:
    with as_refusal():
        row.full_clean()


def required(text: str, *, field: str, message: str) -> str:
    if not text.strip():
        raise Refused(message, field=field)
    return text.strip()


def require_size(file: "File[Any]", *, limit: int, field: str) -> None:
    if file.size > limit:
        megabytes = limit // settings.MEGABYTE
        raise TooLarge(f"The file is larger than this server's {megabytes:,} MB.", field=field)


def reason(text: str) -> str:
    return required(text, field="reason", message="Give a reason, for the audit log.")
