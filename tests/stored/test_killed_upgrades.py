"""An upgrade that is killed finishes at the next start."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import psycopg
import pytest

from tests.live import ROOT, Server

# Runs a command, and is killed just before the migration that the first argument names is recorded.
KILLED = """
import os, signal, sys
from django.db.migrations.recorder import MigrationRecorder
from competition.management.cli import main

last, record = sys.argv.pop(1), MigrationRecorder.record_applied

def die_or_record(self, app, name):
    if name == last:
        os.kill(os.getpid(), signal.SIGKILL)
    record(self, app, name)

MigrationRecorder.record_applied = die_or_record
main()
"""
NAMES = sorted(path.stem for path in (ROOT / "competition/migrations").glob("0*.py"))
RECORDED = "SELECT name FROM django_migrations WHERE app = 'competition' ORDER BY name"


def killed(server, migration, *command):
    env = server.env | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "-c", KILLED, migration, *command], env=env)
    assert done.returncode == -signal.SIGKILL


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(ROOT / "tests/stored/0.1.0.tar.xz", tmp_path / "data")
    return Server(tmp_path)


def dump(server):
    with closing(server.database()) as database:
        return list(database.iterdump())


def recorded(database):
    with closing(database):
        return [name for (name,) in database.execute(RECORDED)]


@pytest.mark.processes
def test_a_killed_upgrade_has_changed_nothing_and_the_next_one_finishes(released):
    before = dump(released)

    killed(released, NAMES[-1], "setup")

    assert dump(released) == before
    released.run("setup")
    assert recorded(released.database()) == NAMES


@pytest.mark.processes
def test_a_migration_that_0_2_0_left_unrecorded_is_backed_up_and_finished(released, tmp_path):
    killed(released, "0004_new_tables", "migrate", "--skip-checks")

    released.run("backup", tmp_path / "backup")
    released.run("setup")

    assert recorded(released.database()) == NAMES
    assert recorded(sqlite3.connect(tmp_path / "backup/shakeup.sqlite3")) == NAMES


def test_on_postgresql_too_with_rows_to_convert(postgres, tmp_path):
    url = postgres.new_database()
    server = Server(tmp_path, env={"DATABASE_URL": url})
    server.run("migrate", "--skip-checks", "competition", NAMES[0])
    with psycopg.connect(url) as database, closing(_released_rows(tmp_path)) as rows:
        for table in ("competition_competition", "competition_revision", "competition_datafile"):
            with database.cursor().copy(f"COPY {table} ({_columns(rows, table)}) FROM STDIN") as to:
                for row in rows.execute(f"SELECT * FROM {table}"):
                    to.write_row(row)

    killed(server, NAMES[-1], "setup")

    assert recorded(psycopg.connect(url)) == NAMES[:1]
    server.run("setup")
    assert recorded(psycopg.connect(url)) == NAMES


def _released_rows(folder):
    shutil.unpack_archive(ROOT / "tests/stored/0.1.0.tar.xz", folder / "released")
    return sqlite3.connect(folder / "released/shakeup.sqlite3")


def _columns(rows, table):
    return ", ".join(f'"{column[1]}"' for column in rows.execute(f"PRAGMA table_info({table})"))
