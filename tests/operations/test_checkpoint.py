"""The write-ahead log of a real SQLite file, under the server's own settings."""

import pytest

from tests.live import Server

PROGRAM = """
import os, sqlite3
from django.db import connection
from competition.core.jobs import wal_checkpoint

name = str(connection.settings_dict["NAME"])
connection.cursor().execute("CREATE TABLE filler (content)")

def write(megabytes):
    for _ in range(megabytes * 4):
        connection.cursor().execute("INSERT INTO filler VALUES (zeroblob(250000))")

def sizes():
    print(os.stat(name).st_size // 10**6, os.stat(name + "-wal").st_size // 10**6)

write(6)
sizes()
for _ in range(5):
    wal_checkpoint.checkpoint()
    write(2)
sizes()

def try_to_write(statement):
    try:
        sqlite3.connect(name, timeout=0).execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        print(error)
wal_checkpoint._second_connection().set_trace_callback(try_to_write)
wal_checkpoint.checkpoint()
"""


@pytest.mark.processes
def test_only_the_sweeper_checkpoints_and_nobody_can_commit_meanwhile(tmp_path):
    said = Server(tmp_path).run("shell", "--no-imports", "-c", PROGRAM).splitlines()

    # By itself SQLite would have begun to checkpoint at 4 MB.
    assert said[0] == "0 6"
    # The log is used again from its start, so it does not grow.
    assert said[1] == "14 6"
    assert said[2] == "database is locked"
