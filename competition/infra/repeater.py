"""Repeats calls while blocks of code run. A block that ends in time costs no thread of its own."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class _Repeat:
    call: Callable[[], None]
    seconds: float
    due: float


class Repeater:
    """One thread makes all its calls. It starts when needed, and ends when it finds no block."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._repeats: set[_Repeat] = set()
        self._thread: threading.Thread | None = None
        self._wakes_at = 0.0

    @contextmanager
    def repeating(self, call: Callable[[], None], *, seconds: float) -> Iterator[None]:
        """Make the call at this interval until the block ends, and not at its start."""
        repeat = _Repeat(call, seconds, time.monotonic() + seconds)
        with self._changed:
            if not (self._thread and self._thread.is_alive()):  # A fork leaves threads behind.
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()
            elif repeat.due < self._wakes_at:
                self._changed.notify()
            self._repeats.add(repeat)
        try:
            yield
        finally:
            with self._changed:
                self._repeats.remove(repeat)

    def _run(self) -> None:
        while repeat := self._next_due():
            try:
                repeat.call()
            except Exception:
                logger.exception("A repeated call failed.")
            repeat.due = time.monotonic() + repeat.seconds

    def _next_due(self) -> _Repeat | None:
        with self._changed:
            while self._repeats:
                first = min(self._repeats, key=lambda repeat: repeat.due)
                if (wait := first.due - time.monotonic()) <= 0:
                    return first
                self._wakes_at = first.due
                self._changed.wait(wait)
            self._thread = None
            return None
