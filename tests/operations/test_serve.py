"""`serve` and its web server, as real processes."""

import json
import os
import resource
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
import pytest
import requests

from competition.http.threads import THREADS
from tests.live import Server, post_form, wait_for
from tests.operations.forms import OneMachine, is_gone
from tests.operations.load import Class

pytestmark = [pytest.mark.processes, pytest.mark.xdist_group("serve")]
MEGABYTE = 2**20
SETTINGS = {
    "SHAKEUP_MAX_SUBMISSION_MB": "1",
    "SHAKEUP_MAX_TABLE_MB": "3",
    "SHAKEUP_WEB_PROCESSES": "2",
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    server = OneMachine(tmp_path_factory.mktemp("serve"), env=SETTINGS).with_tables()
    for left_behind in ("broker/live/1_a.msg", "tmp/labels"):
        (server.data_dir / left_behind).parent.mkdir(parents=True)
        (server.data_dir / left_behind).touch()
    with server:
        wait_for(lambda: server.beating("web") == 2, "both web processes")
        yield server


@pytest.fixture(scope="module")
def people(served):
    return served.people(2, organizer=True)


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=60)


def announce(server, path, size, *headers):
    """Send the head of an upload and none of its body, and return the answer."""
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Content-Length: {size}", *headers]
    with connect(server) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        head, _, body = connection.makefile("rb").read().decode().partition("\r\n\r\n")
    return int(head.split()[1]), body


@contextmanager
def one_web_process(server):
    """Meanwhile the other one is paused, and takes no request."""
    _, other = server.parts("web")
    with closing(server.database()) as database:
        database.execute("BEGIN IMMEDIATE")  # So that it is not paused with the write lock.
        other.suspend()
        wait_for(lambda: other.status() == psutil.STATUS_STOPPED, "the pause")
    try:
        yield
    finally:
        other.resume()


def is_free(port):
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def refusal(server, *options):
    command = [*server.command, "serve", *options]
    done = subprocess.run(command, env=server.env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


def test_it_says_where_it_is_and_the_link_works(served):
    assert f"Shakeup is at {served.url}/" in served.log
    assert str(served.data_dir) in served.log
    assert requests.get(served.setup_link).status_code == 200


def test_it_starts_without_old_messages_and_keeps_temporary_files_private(served):
    assert not (served.data_dir / "broker/live/1_a.msg").exists()
    assert not (served.data_dir / "tmp/labels").exists()
    assert (served.data_dir / "tmp").stat().st_mode & 0o777 == 0o700

    def spooled():
        files = (fd for web in served.parts("web") for fd in Path(f"/proc/{web.pid}/fd").iterdir())
        return served.data_dir / "tmp" in [file.resolve().parent for file in files]

    with connect(served) as upload:
        head = f"POST /new/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: {MEGABYTE}\r\n\r\n"
        upload.sendall(head.encode() + bytes(MEGABYTE - 1))
        wait_for(spooled, "a temporary file", timeout=20)


def test_a_taken_folder_or_port_is_named(served, tmp_path):
    assert f"Another server is running on {served.data_dir}" in refusal(served, "--port=0")
    assert f"Port {served.port} is taken" in refusal(Server(tmp_path), f"--port={served.port}")


@pytest.mark.parametrize(
    ("path", "header", "megabytes"),
    [
        ("/api/v1/competitions/a/submissions/", "Authorization: Bearer any", 1),
        ("/api/v1/competitions/", "Authorization: Bearer any", 3),
        ("/api/v1/competitions/", "Expect: 100-continue", 1),
        ("/c/a/manage/rescore/", "Cookie: sessionid=any", 3),
        ("/new/", "Cookie: sessionid=any", 3),
        ("/new/", "Cookie: other=any", 1),
    ],
)
def test_a_body_past_its_limit_is_refused_before_it_is_sent(served, path, header, megabytes):
    status, body = announce(served, path, (megabytes + 1) * MEGABYTE, header)

    assert status == 413
    assert f"the {megabytes} MB" in (json.loads(body)["detail"] if "api" in path else body)


def test_a_client_that_sends_it_all_first_still_gets_the_refusal(served, people):
    whole = people[0].send("any", b"x" * 30 * MEGABYTE)
    chunks = (b"x" * MEGABYTE for _ in range(30))
    chunked = people[0].call("POST", "competitions/any/submissions/", data=chunks)

    assert (whole.status_code, chunked.status_code) == (413, 413)


def test_a_thousand_clients_at_once_are_answered_beside_stalled_uploads(served):
    stalled = [connect(served) for _ in range(40)]
    for connection in stalled:
        connection.sendall(b"POST /new/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    clients = [connect(served) for _ in range(1000)]
    for connection in clients:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")

    answers = {connection.recv(15) for connection in clients}

    for connection in stalled + clients:
        connection.close()
    assert answers == {b"HTTP/1.1 200 OK"}


def test_stalled_downloads_hold_up_nobody(served, people):
    course = Class(people[0], [])
    for _ in range(16):
        assert people[0].send(course.slug, os.urandom(MEGABYTE)).status_code == 202

    with one_web_process(served):
        stalled = [people[0].call("GET", "account/export.zip", stream=True) for _ in range(THREADS)]
        assert requests.get(f"{served.url}/healthz", timeout=30).ok

    assert min(len(download.content) for download in stalled) > 16 * MEGABYTE


def test_a_large_file_arrives_whole_or_in_part(served, people):
    course, content = Class(people[0], []), os.urandom(MEGABYTE)
    address = f"submissions/{people[0].send(course.slug, content).json()['id']}/file"

    assert people[0].call("GET", address).content == content
    part = people[0].call("GET", address, headers={"Range": "bytes=7-700006"})
    assert (part.status_code, part.content) == (206, content[7:700_007])


def test_a_limit_is_exact_across_web_processes(served, people):
    def guess(_):
        fields = {"login": people[0].name, "password": "wrong"}
        return post_form(requests.Session(), f"{served.url}/accounts/login/", **fields).text

    with ThreadPoolExecutor(8) as pool:
        pages = list(pool.map(guess, range(16)))

    assert sum("Too many failed attempts" in page for page in pages) == 6


def test_an_upload_that_waits_for_a_thread_past_the_close_counts(served, people):
    organizer, student = people
    course = Class(organizer, [student])
    # Each thread of one web process is held by a file that never opens. The other is idle.
    stored = max(served.data_dir.glob("files/*/splits/*/train.csv"), key=os.path.getmtime)
    stored.unlink()
    os.mkfifo(stored)
    closes_at = datetime.now(UTC) + timedelta(seconds=2)
    organizer.call("PATCH", f"{course.path}/", json={"closes_at": closes_at.isoformat()})

    with ThreadPoolExecutor(THREADS + 1) as pool:
        with one_web_process(served):
            for _ in range(THREADS):
                pool.submit(organizer.call, "GET", f"{course.path}/files/train.csv")
            time.sleep(0.3)
            forged = {"shakeup.received_at": "2000-01-01", "Shakeup-Received-At": "2000-01-01"}
            sent_at = datetime.now(UTC)
            upload = pool.submit(course.send, student, 3, headers=forged)
            time.sleep(0.3)
        try:
            time.sleep((closes_at - sent_at).total_seconds() + 3.5)  # The reveal would be due.
            assert not upload.done()
        finally:
            os.close(os.open(stored, os.O_WRONLY))

    assert sent_at < datetime.fromisoformat(upload.result().json()["received_at"]) < closes_at
    organizer.wait_for_state(course.slug, "revealed")
    assert [row["team"] for row in course.board("private")] == [student.name]


def test_a_proxy_is_not_believed_unless_there_is_one(served, people):
    claims = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "elsewhere.example"}
    course = Class(people[0], people[1:])
    course.send(people[1], 1)

    page = people[0].get(f"{course.path}/submissions/?page_size=1", headers=claims)

    assert page["next"].startswith(f"{served.url}/")
    assert requests.get(served.url, headers={"Host": "elsewhere.example"}).status_code == 400


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_nothing_outlives_it(served, sent, code):
    if served.process.poll() is not None:
        served.start()
    wait_for(lambda: served.beating("live") == served.beating("bulk") == 3, "the workers")
    everything = served.processes()

    os.killpg(served.process.pid, sent)

    assert served.process.wait(30) == code
    wait_for(lambda: all(map(is_gone, everything)), "all to end", timeout=10)
    wait_for(lambda: is_free(served.port), "the port", timeout=10)
    assert "KeyboardInterrupt" not in served.log
    assert code or not any(path.is_fifo() for path in served.data_dir.glob("broker/*"))
