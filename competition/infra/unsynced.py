"""Commits that a power cut may undo, for what is worthless after one."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

_NORMAL = 1


@contextmanager
def commits() -> Iterator[None]:
    """Commit without waiting for the disk, during which SQLite keeps every other writer out.

    The next ordinary commit, by any process, syncs these too. Inside a transaction it does nothing.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        [usual] = cursor.execute("PRAGMA synchronous").fetchone()
        cursor.execute(f"PRAGMA synchronous={min(usual, _NORMAL)}")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA synchronous={usual}")
