"""The thread pool that answers requests. A thread that begins a long download is replaced."""

import logging
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue

from django.db import connections

logger = logging.getLogger(__name__)

# More threads would only compete for the GIL.
THREADS = 4
STOP_SECONDS = 4


class Pool:
    def __init__(self) -> None:
        self.waiting: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self.members = {_PoolThread(self) for _ in range(THREADS)}
        for member in self.members:
            member.start()

    def submit(self, work: Callable[[], None]) -> None:
        self.waiting.put(work)

    def stop(self) -> None:
        """Give the requests that have arrived a moment to be answered."""
        deadline = time.monotonic() + STOP_SECONDS
        for _ in range(THREADS):
            self.waiting.put(None)
        for member in self.members.copy():
            member.join(deadline - time.monotonic())


class _PoolThread(threading.Thread):
    def __init__(self, pool: Pool) -> None:
        super().__init__(daemon=True)
        self.pool = pool

    def run(self) -> None:
        while self in self.pool.members and (work := self.pool.waiting.get()):
            try:
                work()
            except Exception:
                logger.exception("A request was not answered.")
        connections.close_all()


def leave_pool() -> None:
    """Finish the current request outside the pool, so that it keeps no upload waiting."""
    current = threading.current_thread()
    if not isinstance(current, _PoolThread):
        return
    connections.close_all()  # PostgreSQL has fewer of them than a class has downloads.
    if current in current.pool.members:
        successor = _PoolThread(current.pool)
        current.pool.members.add(successor)
        successor.start()
        current.pool.members.remove(current)
