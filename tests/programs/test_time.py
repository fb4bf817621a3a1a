"""The limit on time counts the program's own work, whatever else the machine does."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from competition.worker.runner import runs, sandbox
from competition.worker.runner.sandbox import Failure, Outcome
from tests.programs.test_flow import send, used
from tests.programs.test_walls import WRITES, run
from tests.world import Contest, work

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")

CORE = min(os.sched_getaffinity(0)) if sys.platform == "linux" else 0
WORKS = f"""
import os, signal, time
def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
def step_back():
    os.sched_setaffinity(0, [{CORE}])
    os.nice(19)
"""


@contextmanager
def busy_core():
    """Other work on one core. It gives a program that has stepped back about a seventieth."""
    spins = f"{WORKS}\nos.sched_setaffinity(0, [{CORE}])\nwork(20)"
    with subprocess.Popen([sys.executable, "-c", spins]) as other:
        try:
            yield
        finally:
            other.kill()


def test_sleep_is_no_processor_time(tmp_path):
    source = f"import time; time.sleep(1.2); {WRITES}"

    assert run(tmp_path, source, seconds=1) == Outcome(None, "")


@pytest.mark.parametrize(
    ("start", "each"),
    [("", 0.005), ("signal.signal(signal.SIGCHLD, signal.SIG_IGN)", 0.3)],
    ids=["too short to be seen", "never waited for"],
)
def test_the_time_of_ended_processes_counts(tmp_path, monkeypatch, start, each):
    monkeypatch.setattr(sandbox, "CLOCK_FACTOR", 1000)
    source = f"""{WORKS}{start}
for _ in range({int(2 / each)}):
    if not os.fork():
        work({each})
        os._exit(0)
    try:
        os.wait()
    except ChildProcessError:
        pass
{WRITES}
"""
    assert run(tmp_path, source, seconds=0.7).failure == Failure.TIME


def test_waits_for_a_processor_do_not_count(tmp_path):
    # For longer than the cap by the clock, it is ready to run and hardly gets to.
    source = f"""{WORKS}
step_back()
end = time.monotonic() + 2
while time.monotonic() < end and time.process_time() < 0.3:
    pass
{WRITES}
"""
    with busy_core():
        assert run(tmp_path, source, seconds=0.5) == Outcome(None, "")


def test_a_starved_run_is_stopped_without_a_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "WAIT_FACTOR", 0)
    monkeypatch.setattr(sandbox, "WAIT_SECONDS", 0.3)

    with busy_core(), pytest.raises(sandbox.Starved):
        run(tmp_path, f"{WORKS}\nstep_back()\nwork(10)", seconds=5)


def test_a_starved_hidden_run_hides_its_time_and_is_repeated_for_free(walls, monkeypatch):
    contest, real, hidden_times = Contest(takes="code"), sandbox.run, []
    contest.join("ann")
    sent = send(contest, "ann")

    def starved_when_hidden(*arguments, inputs, **options):
        if len((inputs / "test.csv").read_text().splitlines()) > 80:
            raise sandbox.Starved
        return real(*arguments, inputs=inputs, **options)

    with monkeypatch.context() as busy:
        busy.setattr(sandbox, "run", starved_when_hidden)
        busy.setattr(runs, "seeming_seconds", lambda spent, limit: hidden_times.append(1) or spent)
        runs.take_turns()
    sent.run.refresh_from_db()
    assert (contest.entry(sent).status, sent.run.deaths, hidden_times) == ("queued", 0, [1])

    runs.take_turns()
    work()
    assert (contest.entry(sent).status, used(contest, "ann")) == ("scored", 1)
