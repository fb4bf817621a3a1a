"""Moving SQLite's write-ahead log into the database, safely on every version of SQLite.

Before 3.51.3, a checkpoint that starts just as another connection commits can lose pages
(the "WAL-reset bug"). So no connection checkpoints by itself, and the sweeper does it while it
holds the write lock, when no commit can happen. The one other checkpoint, which the last
connection makes as it closes, runs under an exclusive lock.
"""

import sqlite3
from functools import cache

from django.db import connection, transaction


def checkpoint() -> None:
    if connection.vendor == "sqlite":
        with transaction.atomic():
            _second_connection().execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()


@cache
def _second_connection() -> sqlite3.Connection:
    """A connection cannot checkpoint inside its own transaction."""
    other = sqlite3.connect(connection.settings_dict["NAME"])
    other.execute("PRAGMA synchronous=FULL")
    return other
