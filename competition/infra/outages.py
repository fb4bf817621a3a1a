"""Telling a temporary outage, such as a full disk, from a bug or a lost file."""

from smtplib import SMTPException

from botocore.exceptions import BotoCoreError, ClientError
from django.db import InterfaceError, OperationalError
from requests import RequestException

ERRORS = (OSError, OperationalError, InterfaceError, BotoCoreError, ClientError)
# These are OSErrors too, but say nothing of the database or the storage.
NOT_OUTAGES = (FileNotFoundError, SMTPException, RequestException)


def is_outage(error: BaseException | None) -> bool:
    return isinstance(error, ERRORS) and not isinstance(error, NOT_OUTAGES)
