"""The options and the socket that `serve` and `web` share."""

import errno
import signal
import socket
from collections.abc import Sequence

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from competition.operations import webserver
from competition.operations.supervisor import Child


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 admits other machines")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument(
        "--web-processes",
        type=int,
        default=settings.WEB_PROCESSES,
        metavar="N",
        help="web processes that share the port (here: %(default)s)",
    )


def web_processes(listener: socket.socket, count: int, *, hosts: Sequence[str] = ()) -> list[Child]:
    """The supervisor keeps the socket, so that callers wait while a process is started again."""
    if count < 1:
        raise CommandError("--web-processes must be 1 or more.")
    return [Child("web", webserver.run, [listener, hosts], signal.SIGTERM) for _ in range(count)]


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise CommandError("The port must be between 0 and 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CommandError(f"Port {port} is taken. Choose another with --port.") from error
        raise CommandError(f"Cannot listen on {host}, port {port}: {error.strerror}") from error
