"""Telling a temporary outage, such as a full disk, from a bug or a lost file."""

from contextlib import suppress
from smtplib import SMTPException

from django.db import InterfaceError, OperationalError
from requests import RequestException

ERRORS: tuple[type[Exception], ...] = (OSError, OperationalError, InterfaceError)
with suppress(ModuleNotFoundError):  # S3 is an extra.
    from botocore.exceptions import BotoCoreError, ClientError

    ERRORS += (BotoCoreError, ClientError)
# These are OSErrors too, but say nothing of the database or the storage.
NOT_OUTAGES = (FileNotFoundError, SMTPException, RequestException)


def is_outage(error: BaseException | None) -> bool:
    return isinstance(error, ERRORS) and not isinstance(error, NOT_OUTAGES)
