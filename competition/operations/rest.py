"""Ending a process that has worked and then rested, so that a fresh fork replaces it.

A process keeps the memory that its work took, and a fresh fork has almost none of its own.
"""

import os
import threading
import time


class Rest:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.lock = threading.Lock()
        self.working: set[int] = set()
        self.over_at = float("inf")

    def work_begins(self, **_: object) -> None:
        with self.lock:
            self.working.add(threading.get_ident())

    def work_ends(self, **_: object) -> None:
        with self.lock:
            self.working.discard(threading.get_ident())
            self.over_at = time.monotonic() + self.seconds

    def end_process_if_over(self) -> None:
        with self.lock:
            if not self.working and time.monotonic() >= self.over_at:
                os._exit(0)
