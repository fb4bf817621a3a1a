import pytest
from django.db import connection, transaction

from competition.infra import unsynced

FULL = 2


def level():
    return connection.cursor().execute("PRAGMA synchronous").fetchone()[0]


@pytest.mark.django_db(transaction=True)
def test_only_the_commits_inside_skip_the_disk_also_after_an_error():
    if connection.vendor != "sqlite":
        return
    usual, inside = level(), []
    connection.cursor().execute(f"PRAGMA synchronous={FULL}")

    def fail():
        with unsynced.commits():
            inside.append(level())
            raise OSError

    try:
        with pytest.raises(OSError):  # noqa: PT011
            fail()
        with transaction.atomic(), unsynced.commits():
            inside.append(level())
        assert (inside, level()) == ([FULL - 1, FULL], FULL)
    finally:
        connection.cursor().execute(f"PRAGMA synchronous={usual}")
