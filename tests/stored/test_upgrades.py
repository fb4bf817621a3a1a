"""Released data and whole terms keep their points through the upgrade, on both databases."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from psycopg import sql

from tests.live import ROOT, Server

HERE = Path(__file__).parent
TERMS = HERE / "terms/0.2.0.tar.xz"
# This line's new account is alone, while the teammates of its deleted one give it its points.
IN_THE_DELETED_ACCOUNTS_TEAM = [
    "term3020/grading/ results 0 team_id: 57 became 52",
    "term3020/gradebook.csv 0 mark_missing: 'yes' became 'no'",
    "term3020/gradebook.csv 0 team: 'Team 4' became 'Team 2'",
    "term3020/roster/ results 0 team: 'Team 4' became 'Team 2'",
]
LAST_MIGRATION = "SELECT max(name) FROM django_migrations WHERE app = 'competition'"
TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'competition%'"
NEXT_ID = "SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)"


def faults(server, *options):
    command = [sys.executable, "-m", "tests.stored.upgrade", *options]
    done = subprocess.run(command, env=server.env, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.processes
def test_whole_terms_answer_as_they_did_and_can_be_changed_afterwards(tmp_path):
    shutil.unpack_archive(TERMS, tmp_path / "data")

    assert faults(Server(tmp_path), "--repairs") == IN_THE_DELETED_ACCOUNTS_TEAM


@pytest.mark.parametrize(
    "archive", [*sorted(HERE.glob("*.tar.xz")), TERMS], ids=lambda path: str(path.relative_to(HERE))
)
def test_on_postgresql_they_answer_as_they_did(archive, postgres, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "data")
    stored = (tmp_path / "data/shakeup.sqlite3").rename(tmp_path / "stored.sqlite3")
    url = postgres.new_database()
    server = Server(tmp_path, env={"DATABASE_URL": url})
    with closing(sqlite3.connect(stored)) as source:
        server.run("migrate", "--skip-checks", "competition", *next(source.execute(LAST_MIGRATION)))
        with psycopg.connect(url) as target:
            copy_rows(source, target)

    assert faults(server) == (IN_THE_DELETED_ACCOUNTS_TEAM if archive == TERMS else [])


def copy_rows(source, target):
    target.execute("SET TIME ZONE 'UTC'")
    for (table,) in source.execute(TABLES).fetchall():
        rows = source.execute(f"SELECT * FROM {table}")
        columns = sql.SQL(", ").join(sql.Identifier(column[0]) for column in rows.description)
        command = sql.SQL("COPY {} ({}) FROM STDIN").format(sql.Identifier(table), columns)
        with target.cursor().copy(command) as copy:
            for row in rows:
                copy.write_row(row)
    # As on SQLite, the id of a deleted row is not given again.
    for table, last in source.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
        if table.startswith("competition"):
            target.execute(NEXT_ID, (table, last))
