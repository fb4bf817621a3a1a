"""Telling trouble that passes, such as a full disk, from a fault in the code or a lost file."""

from botocore.exceptions import BotoCoreError, ClientError
from django.db import InterfaceError, OperationalError

KINDS = (OSError, OperationalError, InterfaceError, BotoCoreError, ClientError)


def is_outage(error: BaseException | None) -> bool:
    return isinstance(error, KINDS) and not isinstance(error, FileNotFoundError)
