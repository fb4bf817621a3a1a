"""Custom fields and expressions, and the defaults, validators and encoders that models refer to."""

import secrets
import unicodedata
import zoneinfo
from functools import cache
from typing import Any

from django.core.exceptions import ValidationError
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models

from competition.models import encryption

REASON_LENGTH = 2000


LARGEST_ID = 2**63 - 1
# No 0/O or 1/I/L: a join code is copied from a projector.
CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"


def new_join_code() -> str:
    return "".join(secrets.choice(CODE_LETTERS) for _ in range(10))


def new_token() -> str:
    return secrets.token_urlsafe(24)


def new_folder() -> str:
    return secrets.token_hex(12)


@cache
def time_zones() -> list[str]:
    return sorted(zoneinfo.available_timezones() - {"localtime", "Factory"})


def validate_time_zone(name: str) -> None:
    if name not in time_zones():
        raise ValidationError("Give a time zone by its name, such as Europe/Paris.")


class StorableJSON(DjangoJSONEncoder):
    """For JSON that quotes a user's file: PostgreSQL cannot store the NUL character."""

    def encode(self, o: Any) -> str:
        return super().encode(o).replace("\\u0000", "\\ufffd")


class SecretField(models.TextField[str, str]):
    """Random text that the database holds encrypted. Queries can test it for equality only."""

    def get_prep_value(self, value: object) -> str | None:
        return None if value is None else encryption.encrypt(str(value))

    def from_db_value(self, value: str | None, *context: object) -> str | None:
        return value and encryption.decrypt(value)


class AwareTime(models.Func):
    """A time column, for long lists. SQLite adds the offset, which Django is slow to add."""

    template = "%(expressions)s"
    arity = 1

    def as_sqlite(self, compiler: Any, connection: Any, **more: Any) -> Any:
        return self.as_sql(compiler, connection, template="(%(expressions)s || '+00:00')", **more)


def folded_file_name(name: str) -> str:
    """A key that is equal for names that Windows or macOS treat as the same file."""
    return unicodedata.normalize("NFC", name).strip().casefold()
