"""Each wall, met by a small bounded program that aims only at what the test has made."""

import multiprocessing
import os
import socket
import struct
import sys
import tempfile
import venv
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import psutil
import pytest

from competition.programs.jobs import isolation, probe, sandbox, syscalls
from competition.programs.jobs.sandbox import MEGABYTE, Failure
from tests.live import wait_for

pytestmark = pytest.mark.usefixtures("bubblewrap")

LIMITS = sandbox.Limits(seconds=60, memory_bytes=100 * MEGABYTE, result_bytes=MEGABYTE)
WRITES = "open('submission.csv', 'w').write('done')"
forking = multiprocessing.get_context("fork")


def run(folder, source, *, name="program.py", python=sys.executable, slug="contest", **limits):
    program, inputs = folder / name, folder / "input"
    if source is not None:
        program.write_text(dedent(source))
    inputs.mkdir(exist_ok=True)
    (inputs / "test.csv").write_text("id\n1\n")
    (inputs / "test.csv").chmod(0o666)
    return sandbox.run(
        isolation.interpreter(python),
        program,
        inputs=inputs,
        result=folder / "result",
        limits=replace(LIMITS, **limits),
        slug=slug,
    )


def test_a_program_reaches_nothing_outside(tmp_path, monkeypatch):
    monkeypatch.setenv("A_SECRET", "swordfish")
    (tmp_path / "secret").write_text("labels")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        source = f"""
            import ctypes, os, socket, sys
            for attempt in (
                lambda: socket.create_connection({listener.getsockname()}, 1),
                lambda: open({str(tmp_path / "secret")!r}),
                lambda: open("input/test.csv", "w"),
                lambda: open("/new", "w"),
                lambda: open("/dev/new", "w"),
                lambda: os.kill({os.getpid()}, 0),
                lambda: os.setuid(0),
                lambda: open("../input/new", "w"),
                lambda: open("/kaggle/input/contest/test.csv", "w"),
            ):
                try:
                    print("reached", attempt())
                except OSError:
                    pass
            assert os.statvfs(os.__file__).f_flag & os.ST_RDONLY
            assert ctypes.CDLL(None).unshare(0x10000000) == -1  # a user namespace of its own
            assert ctypes.CDLL(None).memfd_create(b"uncounted", 0) == -1
            assert "swordfish" not in str(os.environ) + open("/proc/1/environ").read()
            assert len(os.listdir("/proc/self/fd")) == 4
            {WRITES}
        """
        assert run(tmp_path, source) == sandbox.Outcome(None, "")
    assert (tmp_path / "result").read_text() == "done"


FORKS = """
import os, time
for _ in range({count}):
    if not os.fork():
        held = b"x" * {each}
        break
time.sleep(20)
print('outlived')
"""


@pytest.mark.parametrize(
    ("source", "limits", "failure"),
    [
        ("import time; time.sleep(20); print('outlived')", {"seconds": 0.2}, Failure.TIME),
        (FORKS.format(count=4, each=40 * MEGABYTE), {}, Failure.MEMORY),
        (FORKS.format(count=12, each=1), {"tasks": 8}, Failure.PROCESSES),
        ("open('/tmp/a', 'w').write('x' * 2**21)", {"disk_bytes": MEGABYTE}, Failure.DISK),
        ("print('x' * 2**21)", {"output_bytes": MEGABYTE}, Failure.OUTPUT),
        (f"{WRITES}; raise SystemExit(3)", {}, Failure.ERROR),
        ("import os; os.symlink('input/test.csv', 'submission.csv')", {}, Failure.NO_RESULT),
        ("import os; os.mkfifo('submission.csv')", {}, Failure.NO_RESULT),
        ("open('submission.csv', 'w').truncate(2**21)", {}, Failure.NO_RESULT),
    ],
    ids=["time", "memory", "processes", "disk", "output", "error", "link", "pipe", "huge"],
)
def test_a_limit_ends_the_run(tmp_path, source, limits, failure):
    outcome = run(tmp_path, source, **limits)

    assert outcome.failure == failure
    assert "outlived" not in outcome.output
    assert len(outcome.output) < 3 * sandbox.KEPT_BYTES
    assert not (tmp_path / "result").exists()


def sleepers(seconds):
    found = psutil.process_iter(["cmdline"])
    return [one for one in found if one.info["cmdline"] == ["sleep", seconds]]


@pytest.mark.parametrize("killed", [False, True])
def test_no_process_outlives_its_run_or_its_worker(tmp_path, killed):
    seconds = f"40.{os.getpid()}"
    source = f"""
        import os, subprocess, time
        subprocess.Popen(["sleep", "{seconds}"], start_new_session=True)
        for _ in range(600):
            time.sleep(0 if os.path.exists("input/end") else 0.05)
    """
    worker = forking.Process(target=run, args=(tmp_path, source))
    worker.start()
    wait_for(lambda: sleepers(seconds), timeout=30)
    worker.kill() if killed else (tmp_path / "input/end").touch()
    worker.join()

    wait_for(lambda: not sleepers(seconds), timeout=10)


def test_the_probe_needs_no_memfd_create_in_python_and_still_finds_a_gap(monkeypatch):
    without = "import os; vars(os).pop('memfd_create', None)"
    monkeypatch.setattr(probe, "PROGRAM", without + probe.PROGRAM)
    assert probe.problem(sys.executable, secret=[]) == ""

    allows_all = struct.pack("HBBI", *syscalls.ALLOW)
    monkeypatch.setattr(syscalls, "compiled", lambda: allows_all)
    assert "could reach uncounted memory" in probe.problem(sys.executable, secret=[])


def test_a_fault_of_the_python_is_not_blamed_on_bubblewrap(tmp_path, monkeypatch):
    venv.create(tmp_path / "bare", symlinks=True)
    bare = str(tmp_path / "bare/bin/python")
    assert f"`{bare} -m pip install ipython`" in probe.problem(bare, secret=[])

    monkeypatch.setattr(probe, "PROGRAM", "import absent")
    problem = probe.problem(sys.executable, secret=[])
    assert "No module named 'absent'" in problem
    assert "bubblewrap" not in problem


def test_the_probe_names_what_is_wrong(monkeypatch):
    assert probe.problem(sys.executable, secret=[]) == ""
    assert "Move it" in probe.problem(sys.executable, secret=[Path(sys.prefix, "lib/data")])
    assert "SHAKEUP_RUNNER_PYTHON" in probe.problem("/no/python", secret=[])
    whole = isolation.command

    def with_network(*arguments, **options):
        words = whole(*arguments, **options)
        words.insert(words.index("--unshare-all") + 1, "--share-net")
        return words

    monkeypatch.setattr(isolation, "command", with_network)
    assert "could reach the network" in probe.problem(sys.executable, secret=[])
    monkeypatch.setenv("PATH", "")
    assert "apt install bubblewrap" in probe.problem(sys.executable, secret=[])


def test_the_walls_hold_for_a_server_that_is_not_root():
    python = "/usr/bin/python3" if os.geteuid() == 0 else sys.executable
    if not Path(python).exists():
        pytest.skip("needs a Python that every user can read")
    own = {
        name: isolation.LAUNCHER.with_name(name).read_text()
        for name in ("launcher.py", isolation.CELLS)
    }

    def as_ordinary_user():
        if os.geteuid() == 0:
            os.setgid(12345)
            os.setuid(12345)
        tempfile.tempdir = "/tmp"
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            isolation.LAUNCHER = folder / "launcher.py"  # The checkout may be root's alone.
            for name, text in own.items():
                (folder / name).write_text(text)
            assert probe._breaches(isolation.interpreter(python)) == ""
            greedy = FORKS.format(count=4, each=40 * MEGABYTE)
            assert run(folder, greedy, python=python).failure == Failure.MEMORY

    server = forking.Process(target=as_ordinary_user)
    server.start()
    server.join()
    assert server.exitcode == 0
