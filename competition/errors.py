"""Why a request is turned down. Every message here is written for the person who asked."""

from datetime import datetime


class Refused(Exception):
    """The request is wrong in itself. `field` names the input to blame, if there is one.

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
    """Not for this person, or not at this time."""

    status = 403


class NotFound(Refused):
    """It does not exist, or this person may not know that it does."""

    status = 404


class Conflict(Refused):
    """It clashes with how things stand now."""

    status = 409


class TooLarge(Refused):
    status = 413


class OverLimit(Refused):
    status = 429

    def __init__(self, detail: str, *, resets_at: datetime) -> None:
        super().__init__(detail)
        self.resets_at = resets_at
