"""One web process, on waitress.

One thread reads all requests and sends all stored files, so a stalled caller holds up nobody.
"""

import gc
import multiprocessing
import resource
import signal
import socket
import sys
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.template.loader import get_template
from django.urls import reverse
from waitress.server import create_server

from competition.http import threads
from competition.models import Heartbeat
from competition.operations import heartbeats, waitress_changes
from competition.operations.rest import Rest

OPEN_FILES = 10_000


@cache
def load() -> WSGIHandler:
    """The application with every view, so that no crowd waits for that and forks share it."""
    application = get_wsgi_application()
    reverse("home")
    get_template("site/base.html")
    return application


def run(listener: socket.socket, hosts: Sequence[str] = ()) -> None:
    """Answer requests, also under these further host names, until Ctrl-C or SIGTERM."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    settings.ALLOWED_HOSTS.extend(hosts)
    application = load()
    gc.freeze()  # These objects stay for good, so the collector need not scan them.
    # A thread that holds the database's write lock waits this long for the GIL after each query.
    sys.setswitchinterval(0.0005)
    proxy: dict[str, Any] = {}
    if settings.PROXIES:
        proxy = {
            "trusted_proxy": "*",
            "trusted_proxy_count": settings.PROXIES,
            "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
        }
    server: Any = create_server(
        application,
        sockets=[listener],
        backlog=OPEN_FILES,
        threads=0,  # The pool below has them.
        # A connection may also hold a file: its upload or its download.
        connection_limit=_raise_open_file_limit() // 2 - 50,
        asyncore_use_poll=True,
        recv_bytes=256 * 1024,
        # A streamed response waits for a slow caller instead of spilling to the disk.
        outbuf_high_watermark=settings.MEGABYTE,
        outbuf_overflow=4 * settings.MEGABYTE,
        max_request_body_size=2**63,  # The parser has a limit for each route.
        ident="Shakeup",
        **proxy,
    )
    pool = threads.Pool()
    waitress_changes.apply(server, pool)
    answered_until = partial(waitress_changes.answered_until, server)
    rest = Rest(settings.REST_SECONDS)
    if multiprocessing.parent_process():  # Otherwise nothing would replace this process.
        request_started.connect(rest.work_begins)
        request_finished.connect(rest.work_ends)
    end_if_rested = partial(waitress_changes.call_if_idle, server, rest.end_process_if_over)
    heartbeats.start(Heartbeat.Role.WEB, answered_until=answered_until, after_each=end_if_rested)
    server.run()
    pool.stop()


def _raise_open_file_limit() -> int:
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return allowed
