"""The exceptions that refuse a request. Their messages are written for the user to read."""

from datetime import datetime


class Refused(Exception):
    """The base class, and by itself invalid input. `field` names the input at fault, if any.

    `for_scripts` says what to send instead, in the API's names. Pages leave it out.
    """

    status = 400

    def __init__(self, detail: str, *, field: str | None = None, for_scripts: str = "") -> None:
        super().__init__(detail)
        self.detail = detail
        self.field = field
        self.for_scripts = for_scripts


class SignInRequired(Refused):
    status = 401

    def __init__(self) -> None:
        super().__init__("Sign in first.")


class Forbidden(Refused):
    """The action is not allowed for this person, or not at this time."""

    status = 403


class NotFound(Refused):
    """The object does not exist, or this person may not know that it does."""

    status = 404


class Conflict(Refused):
    """The request does not fit the current state, such as a name that is taken."""

    status = 409


class TooLarge(Refused):
    status = 413


class OverLimit(Refused):
    status = 429

    def __init__(self, detail: str, *, resets_at: datetime) -> None:
        super().__init__(detail)
        self.resets_at = resets_at
