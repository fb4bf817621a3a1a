"""Moving SQLite's write-ahead log into the database, safely on every version of SQLite.

Before 3.51.3, a checkpoint that starts just as another connection commits can lose pages
(the "WAL-reset bug"). So no connection checkpoints by itself, and the sweeper does it while it
holds the write lock, when no commit can happen. The one other checkpoint, which the last
connection makes as it closes, runs under an exclusive lock.
"""

import sqlite3
from contextlib import closing

from django.db import connection, transaction


def checkpoint() -> None:
    if connection.vendor != "sqlite":
        return
    # A connection cannot checkpoint inside its own transaction, so this takes a second one.
    with transaction.atomic(), closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
        other.execute("PRAGMA synchronous=FULL")
        other.execute("PRAGMA wal_checkpoint(PASSIVE)")
