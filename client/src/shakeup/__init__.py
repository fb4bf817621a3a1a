"""The client of a Shakeup competition server."""

from shakeup.client import Client
from shakeup.errors import Refused, Rejected, ShakeupError, Unreachable
from shakeup.results import Attachment, Competition, HandIn, Row, Submission, Table

__all__ = [
    "Attachment",
    "Client",
    "Competition",
    "HandIn",
    "Refused",
    "Rejected",
    "Row",
    "ShakeupError",
    "Submission",
    "Table",
    "Unreachable",
]
