"""Starting the server's processes, restarting any that dies, and ending them all.

Each child leads a process group, so that ending it ends its own children too. Its standard input is
a pipe that only the supervisor holds open, so it notices when the supervisor is killed.
"""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

logger = logging.getLogger(__name__)

# Run from here, `-m competition` finds this very package, installed or not.
PACKAGES = Path(__file__).resolve().parents[2]
SUPERVISED = "SUPERVISED_BY_SHAKEUP"
STOP_SECONDS = 5
# The least time between two starts, for a process that dies as it starts.
RESTART_SECONDS = 2


@dataclass
class Child:
    """A command of `shakeup-server` that should always be running."""

    arguments: Sequence[str]
    descriptors: Sequence[int] = ()
    stop_with: signal.Signals = signal.SIGKILL
    # It is not started before this is set.
    wanted: threading.Event | None = None

    def start(self) -> None:
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "competition", *self.arguments],
            cwd=PACKAGES,
            stdin=subprocess.PIPE,
            pass_fds=self.descriptors,
            env={**os.environ, SUPERVISED: "1", "SHAKEUP_DATA_DIR": str(settings.DATA_DIR)},
            start_new_session=True,
        )

    def end(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def revive(self) -> None:
        if self.process.poll() is None or time.monotonic() < self.started + RESTART_SECONDS:
            return
        name, code = " ".join(self.arguments), self.process.returncode
        logger.warning("`%s` ended with code %s, and is started again.", name, code)
        self.end()
        self.start()


def supervise(children: Sequence[Child], *, until: threading.Event) -> None:
    waiting = [child for child in children if child.wanted]
    children = [child for child in children if not child.wanted]
    for child in children:
        child.start()
    while not until.wait(0.1):
        for child in [child for child in waiting if child.wanted and child.wanted.is_set()]:
            child.start()
            waiting.remove(child)
            children.append(child)
        for child in children:
            child.revive()
    for child in children:
        child.process.send_signal(child.stop_with)
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(deadline - time.monotonic())
        child.end()


def stop_signal() -> threading.Event:
    """An event that is set by Ctrl-C or SIGTERM."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    return stopping


def end_with_supervisor() -> None:
    """In a supervised process, arrange that it and its children do not outlive the supervisor."""

    def watch() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    if os.environ.pop(SUPERVISED, None):
        threading.Thread(target=watch, daemon=True).start()
