"""The client of a Shakeup competition server: a Python library, and the `shakeup` command.

Start with `client.Client`, which has a method for each action. `cli` wraps those as commands,
`connection` makes the HTTP calls, and `results` holds the answers. It imports no server code.
Libraries that are slow to load are imported where they are used, so that a command starts quickly.
"""

from shakeup.client import Client
from shakeup.errors import Refused, Rejected, ShakeupError, Unreachable
from shakeup.results import Attachment, Competition, Description, HandIn, Row, Submission, Table

__all__ = [
    "Attachment",
    "Client",
    "Competition",
    "Description",
    "HandIn",
    "Refused",
    "Rejected",
    "Row",
    "ShakeupError",
    "Submission",
    "Table",
    "Unreachable",
]
