"""How the server's processes start, rest and are replaced."""

import socket
import sys
import time
from contextlib import closing

import pytest
from django.core.management import get_commands, load_command_class

from competition.management import overview
from competition.operations.rest import Rest
from tests.live import ROOT, Server, wait_for
from tests.operations.forms import OneMachine, is_gone
from tests.operations.load import Class

SPAWNING = """
import billiard, multiprocessing
from competition.management.cli import main
from competition.operations import supervisor
billiard.set_start_method("spawn", force=True)
supervisor.STARTER = multiprocessing.get_context("spawn")
if __name__ == "__main__":
    main()
else:
    print("Spawned", flush=True)
"""
WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["psycopg", "boto3", "botocore", "storages"]))
from competition.management.cli import main
main()
"""
LOADED = """
import sys, threading
from django.db import connection
from competition.operations import webserver, workers
webserver.load()
workers.load()
print(threading.active_count(), connection.connection, *sys.modules)
"""


def started_by(program, folder, **env):
    (folder / "program.py").write_text(program)
    env |= {"SHAKEUP_WORKERS": "1", "PYTHONPATH": str(ROOT)}
    return OneMachine(folder, env=env, command=(sys.executable, str(folder / "program.py")))


def a_class(server):
    (organizer,) = server.people(1, organizer=True)
    return Class(organizer, server.people(1))


def test_a_process_ends_only_once_it_has_worked_and_rested(monkeypatch):
    ended, rest = [], Rest(0.2)
    monkeypatch.setattr("os._exit", ended.append)

    for step in (lambda: None, rest.work_begins, rest.work_ends, rest.work_begins):
        step()
        rest.end_process_if_over()
    time.sleep(0.25)
    rest.end_process_if_over()
    assert not ended

    rest.work_ends()
    time.sleep(0.25)
    rest.end_process_if_over()
    assert ended == [0]


@pytest.mark.processes
def test_rested_processes_are_replaced_and_nobody_notices(tmp_path):
    env = {"SHAKEUP_LEASE_SECONDS": "2"}  # They rest after three times that.
    with started_by(WITHOUT_EXTRAS, tmp_path, **env).with_tables() as server:
        course = a_class(server)
        (student,) = course.students
        scorers = server.part("live").children()
        course.submit(student, 2)
        web = server.part("web")

        with socket.create_connection(("127.0.0.1", server.port)) as slow:
            slow.sendall(b"GET /healthz HTTP/1.1\r\n")
            wait_for(lambda: any(map(is_gone, scorers)), "the scorer to end")
            time.sleep(2)
            slow.sendall(b"Host: localhost\r\n\r\n")
            assert slow.makefile("rb").read().startswith(b"HTTP/1.1 200")
        wait_for(lambda: is_gone(web), "the web process to end")

        assert course.submit(student, 3)["status"] == "scored"
        with closing(server.database()) as database:
            beating = {pid for (pid,) in database.execute("SELECT pid FROM competition_heartbeat")}
        assert beating <= {process.pid for process in server.processes()}
        assert [server.beating(role) for role in ("web", "live", "bulk")] == [1, 2, 2]
    assert "WARNING" not in server.log
    assert "ERROR" not in server.log


@pytest.mark.processes
def test_processes_that_are_spawned_as_on_macos_score_and_send_heartbeats(tmp_path):
    with started_by(SPAWNING, tmp_path).with_tables() as server:
        course = a_class(server)

        assert course.submit(course.students[0], 2)["status"] == "scored"
        wait_for(lambda: server.beating("live") == 2, "the heartbeats")
        # Five children of the supervisor, and those of the pools.
        assert server.log.count("Spawned") >= 5 + 2


@pytest.mark.processes
def test_what_all_processes_share_is_safe_to_fork_and_has_no_rare_library(tmp_path):
    said = Server(tmp_path).run("shell", "--no-imports", "-c", LOADED)
    threads, connection, *modules = said.split()

    assert (threads, connection) == ("1", "None")
    rare = {"boto3", "matplotlib", "nbformat", "openpyxl", "PIL", "pypdf", "redis", "sacrebleu"}
    assert "pandas" in modules
    assert not rare & set(modules)


def test_the_overview_describes_every_command():
    listed = " ".join(overview.text().split())
    ours = [name for name, app in get_commands().items() if app == "competition"]

    assert "serve" in ours
    for name in ours:
        assert f"{name} {load_command_class('competition', name).help}" in listed


@pytest.mark.parametrize("arguments", [[], ["serve", "--help"]], ids=str)
@pytest.mark.processes
def test_asking_for_help_makes_no_data_folder(tmp_path, arguments):
    server = Server(tmp_path)

    assert server.run(*arguments)
    assert not server.data_dir.exists()
