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
from django.db import Error, close_old_connections
from django.utils import timezone

from competition.models import Heartbeat, compiled
from competition.models.operations import HeartbeatQuerySet


def on_this_machine() -> HeartbeatQuerySet:
    return Heartbeat.objects.filter(host=socket.gethostname())


def _remove_predecessors(role: str) -> None:
    """Remove the beats of processes that have ended, since the number of workers is read here."""
    beats = on_this_machine().filter(role=role)
    if ended := [beat.pk for beat in beats if not psutil.pid_exists(beat.pid)]:
        beats.filter(pk__in=ended).delete()


@compiled.update
def _renew(role: str, host: str, pid: int, now: datetime, until: datetime | None) -> compiled.Change:
    own = Heartbeat.objects.filter(role=role, host=host, pid=pid)
    return own, {"seen_at": now, "answered_until": until}


def start(role: str, *, answered_until: Callable[[], datetime] | None = None) -> None:
    """Start a thread that beats until the process ends. A reveal waits for web servers' beats."""
    pause = min(settings.LEASE_SECONDS / 4, 2 if answered_until else 5)

    host, pid = socket.gethostname(), os.getpid()
    has_tried = threading.Event()

    def beat() -> None:
        while True:
            now, until = timezone.now(), answered_until() if answered_until else None
            with suppress(Error):
                close_old_connections()
                if not _renew(role, host, pid, now, until):
                    _remove_predecessors(role)
                    Heartbeat.objects.create(
                        role=role, host=host, pid=pid, seen_at=now, answered_until=until
                    )
            has_tried.set()
            time.sleep(pause)

    threading.Thread(target=beat, daemon=True).start()
    if answered_until:
        has_tried.wait()  # The reveal must know of a web process before that takes an upload.
