"""Shakeup's changes to waitress: every use of its undocumented names is here.

pyproject.toml bounds its version, and tests/operations/test_libraries.py fails when one of these
names changes.
"""

import socket
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.conf import settings
from django.utils import timezone
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import WSGITask

from competition.errors import Refused
from competition.http import errors, receipt, size_limits, threads

SHORT_BYTES = 64 * 1024
TURN_BYTES = 256 * 1024


class Parser(HTTPRequestParser):
    """Notes when a request arrived, and refuses a body that is too large before storing it."""

    path: str
    headers: dict[str, str]
    refusal: Refused | None = None

    def received(self, data: bytes) -> int:
        self.received_at = timezone.now()
        try:
            consumed = super().received(data)
            if self.body_rcv is not None and not self.error:
                self._require_size()
        except Refused as refusal:
            self._refuse(refusal)
        except OSError:
            self._refuse(errors.Unavailable())
        else:
            return consumed
        return len(data)

    def _require_size(self) -> None:
        cookie = f"{settings.SESSION_COOKIE_NAME}=" in self.headers.get("COOKIE", "")
        size_limits.require_size(
            max(self.content_length, self.body_bytes_received),
            path=self.path,
            has_credentials=cookie or "AUTHORIZATION" in self.headers,
        )

    def _refuse(self, refusal: Refused) -> None:
        with suppress(OSError):
            self.close()
        self.refusal, self.body_rcv = refusal, None
        self.completed, self.expect_continue = True, False
        self.headers["CONTENT_LENGTH"] = "0"


class Task(WSGITask):
    request: Any
    channel: "Channel"

    def execute(self) -> None:
        # waitress looks at every open connection for each event, so none is left idle.
        self.request.headers["CONNECTION"] = "close"
        self.channel.unread = self.request.refusal is not None
        environ: Any = self.get_environment()
        environ[receipt.KEY] = self.request.received_at
        environ[size_limits.REFUSAL] = self.request.refusal
        super().execute()


class Channel(HTTPChannel):
    """After a refusal, discards the rest of the body: closing at once would lose the response."""

    parser_class = Parser
    task_class = Task
    socket: socket.socket
    unread = False
    draining = False
    sent_in_turn = 0

    def received(self, data: bytes) -> bool:
        return self.draining or super().received(data)

    def writable(self) -> bool:
        # The request's thread sends a short response itself. Returning True would busy-loop until
        # it has.
        if self.requests and not self.will_close and self.total_outbufs_len < SHORT_BYTES:
            return False
        return super().writable()

    def send(self, data: bytes, do_close: bool = True) -> int:
        # waitress would stay with a fast download to its end, and read no upload meanwhile.
        self.sendbuf_len = TURN_BYTES
        if self.sent_in_turn >= TURN_BYTES:
            self.sent_in_turn = 0
            return 0
        sent = super().send(data, do_close)
        self.sent_in_turn += sent
        return sent

    def handle_close(self) -> None:
        if not (self.unread and self.will_close):
            super().handle_close()
            return
        self.unread, self.will_close, self.draining = False, False, True
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)


def apply(server: Any, pool: threads.Pool) -> None:
    server.channel_class = Channel
    server.add_task = lambda channel: pool.submit(channel.service)


def call_if_idle(server: Any, function: Callable[[], None]) -> None:
    """Call it if no connection is open. The thread that accepts them does, so none can open."""
    server.trigger.pull_trigger(lambda: None if server.active_channels else function())


def answered_until(server: Any) -> datetime:
    """The arrival time of the oldest POST that is not yet answered, or now if there is none."""
    now = timezone.now()
    # Copies, since other threads change both.
    held = [r for channel in server.active_channels.copy().values() for r in channel.requests[:]]
    return min((r.received_at for r in held if not r.error and r.command == "POST"), default=now)
