"""Heartbeats: each process regularly records in the database that it is running."""

import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

import psutil
from django.conf import settings
from django.db import Error, close_old_connections, transaction
from django.db.models import QuerySet
from django.utils import timezone

from competition.models import Heartbeat, compiled
from competition.models.operations import HeartbeatQuerySet


def on_this_machine() -> HeartbeatQuerySet:
    return Heartbeat.objects.filter(host=socket.gethostname())


@transaction.atomic
def clear() -> None:
    """Remove this machine's beats, before its processes start."""
    _beat(Heartbeat.Role.LIVE.value, None)  # Forks inherit the compiled queries: 5 MB less each.
    on_this_machine().delete()


def start(
    role: str,
    *,
    answered_until: Callable[[], datetime] | None = None,
    after_each: Callable[[], None] = lambda: None,
) -> None:
    """Start a thread that beats until the process ends. A reveal waits for web servers' beats."""
    pause = min(settings.LEASE_SECONDS / 4, 2 if answered_until else 5)
    has_tried = threading.Event()

    def beat() -> None:
        while True:
            with suppress(Error):
                close_old_connections()
                _beat(role, answered_until() if answered_until else None)
            has_tried.set()
            after_each()
            time.sleep(pause)

    threading.Thread(target=beat, daemon=True).start()
    if answered_until:
        has_tried.wait()  # The reveal must know of a web process before that takes an upload.


def _beat(role: str, until: datetime | None) -> None:
    host, pid, now = socket.gethostname(), os.getpid(), timezone.now()
    if _renew(role, host, pid, now, until):
        return
    # The number of workers is read from the beats, so a successor must not count as one more.
    if ended := [other for other in _processes(role, host) if not psutil.pid_exists(other)]:
        on_this_machine().filter(role=role, pid__in=ended).delete()
    compiled.insert(Heartbeat(role=role, host=host, pid=pid, seen_at=now, answered_until=until))


@compiled.update
def _renew(
    role: str, host: str, pid: int, now: datetime, until: datetime | None
) -> compiled.Change:
    own = Heartbeat.objects.filter(role=role, host=host, pid=pid)
    return own, {"seen_at": now, "answered_until": until}


@compiled.rows
def _processes(role: str, host: str) -> QuerySet[Heartbeat, int]:
    return Heartbeat.objects.filter(role=role, host=host).values_list("pid", flat=True)
