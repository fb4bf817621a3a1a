"""The client's errors. Every message is written for the person at the keyboard."""

from __future__ import annotations

from typing import Any


class ShakeupError(Exception):
    """The base of all errors. `body` is the error as JSON, with any fields from the server."""

    def __init__(self, message: str, body: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.body = {"detail": message, **(body or {})}

    def _render_traceback_(self) -> list[str]:
        """A notebook shows the message alone."""
        return [f"{type(self).__name__}: {self}"]


class Unreachable(ShakeupError):
    """The server did not answer, even after retries."""


class Refused(ShakeupError):
    """The server turned the request down."""

    def __init__(self, status: int, body: dict[str, Any]) -> None:
        super().__init__(body["detail"], body)
        self.status = status


class Rejected(ShakeupError):
    """A file was read, and could not be used."""

    def __init__(self, heading: str, body: dict[str, Any]) -> None:
        self.problems: list[str] = body["problems"]
        message = "\n- ".join([heading, *self.problems])
        if body.get("output"):
            message += f"\nThe program's output:\n{body['output']}"
        super().__init__(message, body)
