"""Starting the server's processes, restarting any that dies, and ending them all.

Children are forked, so they start at once and share the memory of all that the supervisor has
loaded. The supervisor must therefore hold no connection and run no thread of its own. Each child
leads a process group, so that ending it ends its own children too.
"""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from ctypes import c_bool
from dataclasses import dataclass

import django
from django.apps import apps
from django.core.management import CommandError
from django.utils.module_loading import import_string
from setproctitle import setproctitle

logger = logging.getLogger(__name__)

# The system libraries of macOS do not survive a fork, so there each child loads everything again.
if sys.platform == "darwin":
    STARTER = multiprocessing.get_context("spawn")
else:
    STARTER = multiprocessing.get_context("fork")
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
STOP_SECONDS = 5
# The least time between two starts, for a process that dies as it starts.
RESTART_SECONDS = 2
WATCH_SECONDS = 0.25


@dataclass(eq=False)
class Child:
    """A function that runs in a process of its own."""

    # What `ps` and the log call it.
    title: str
    function: Callable[..., None]
    arguments: Sequence[object] = ()
    stop_with: signal.Signals = signal.SIGKILL
    # If there is one, the process is started only once another has raised this flag.
    wanted: c_bool | None = None

    def start(self) -> None:
        gc.freeze()  # A child's collector would write to every object, and so copy its memory.
        self.started = time.monotonic()
        # By name, since a spawned child can import the function only once Django is set up.
        name = f"{self.function.__module__}.{self.function.__name__}"
        self.process = STARTER.Process(target=_run_child, args=(self.title, name, self.arguments))
        self.process.start()

    def send(self, number: signal.Signals) -> None:
        if self.process.pid and self.process.is_alive():
            os.kill(self.process.pid, number)

    def end(self) -> None:
        assert self.process.pid
        self.send(signal.SIGKILL)  # Just after its start it has no group yet.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.join()

    def revive(self) -> None:
        if self.process.is_alive() or time.monotonic() < self.started + RESTART_SECONDS:
            return
        if code := self.process.exitcode:
            logger.warning("`%s` ended with code %s, and is started again.", self.title, code)
        self.end()
        self.start()

    def run_once(self) -> None:
        """Wait for the function to end. If it fails, this process ends too."""
        self.start()
        try:
            self.process.join()
        finally:
            self.end()
        if self.process.exitcode:
            sys.exit(1)


def _run_child(title: str, function: str, arguments: Sequence[object]) -> None:
    os.setsid()
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    setproctitle(f"shakeup-server {title}")
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    if not apps.ready:
        django.setup()
    try:
        import_string(function)(*arguments)
    except CommandError as error:
        sys.exit(str(error))


def _end_with_supervisor() -> None:
    supervisor = multiprocessing.parent_process()
    assert supervisor
    supervisor.join()
    os.killpg(0, signal.SIGKILL)


def flag() -> c_bool:
    """A truth value that all children share."""
    return STARTER.RawValue(c_bool)


def supervise(children: Sequence[Child], *, until: threading.Event) -> None:
    running: list[Child] = []
    try:
        while not until.is_set():
            for child in children:
                if child in running:
                    child.revive()
                elif child.wanted is None or child.wanted.value:
                    child.start()
                    running.append(child)
            time.sleep(WATCH_SECONDS)
    finally:
        _stop(running)


def _stop(children: Sequence[Child]) -> None:
    for child in children:
        child.send(child.stop_with)
    deadline = time.monotonic() + STOP_SECONDS
    while any(child.process.is_alive() for child in children) and time.monotonic() < deadline:
        time.sleep(0.02)
    for child in children:
        child.end()


def stop_signal() -> threading.Event:
    """An event that is set by Ctrl-C or SIGTERM."""
    stopping = threading.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stopping.set())
    return stopping
