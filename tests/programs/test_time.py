"""The limits count the program's own work, whatever else the machine does."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
from django.utils import timezone

from competition.core.actions import recovery, repairs
from competition.core.jobs import leases
from competition.core.reads import attention
from competition.grading.actions import scheme_edits
from competition.grading.reads import gradebook
from competition.grading.rules.schemes import Kind, Scheme, SchemePart
from competition.programs.jobs import runs, sandbox, usage
from competition.programs.jobs.sandbox import Failure, Outcome
from scoring.metrics import Params
from tests.programs.test_flow import PROGRAM, send, used
from tests.programs.test_walls import WRITES, run
from tests.world import Contest, browser, person, work

pytestmark = pytest.mark.usefixtures("bubblewrap")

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


def test_a_starved_hidden_run_hides_its_time_and_is_repeated_for_free(real_sandbox, monkeypatch):
    contest, real, hidden_times = Contest(takes="code"), sandbox.run, []
    contest.join("ann")
    sent = send(contest, "ann")

    def starved_when_hidden(*arguments, inputs, **options):
        if len((inputs / "test.csv").read_text().splitlines()) > 80:
            raise sandbox.Starved
        return real(*arguments, inputs=inputs, **options)

    with monkeypatch.context() as busy:
        busy.setattr(sandbox, "run", starved_when_hidden)
        busy.setattr(runs, "padded_seconds", lambda spent, limit: hidden_times.append(1) or spent)
        runs.run_waiting()
    sent.run.refresh_from_db()
    assert (contest.entry(sent).status, sent.run.deaths, hidden_times) == ("queued", 1, [1])

    runs.run_waiting()
    work()
    assert (contest.entry(sent).status, used(contest, "ann")) == ("scored", 1)


def test_a_hidden_run_that_the_machines_lack_of_memory_ends_is_repeated_for_free(
    real_sandbox, monkeypatch, tmp_path
):
    contest, real, counts = Contest(takes="code"), sandbox._watch, tmp_path / "vmstat"
    contest.join("ann")
    is_hidden = "len(open('input/test.csv').readlines()) > 80"
    sent = send(contest, "ann", f"import os\nif {is_hidden}: os.kill(os.getpid(), 9)\n{PROGRAM}")
    kills = iter(range(4, 99))

    def while_the_kernel_kills(*arguments):
        counts.write_text(f"pgfault 7\noom_kill {next(kills)}\n")
        return real(*arguments)

    counts.write_text("oom_kill 3\n")
    monkeypatch.setattr(usage, "KERNEL_COUNTS", counts, raising=False)
    with monkeypatch.context() as short:
        short.setattr(sandbox, "_watch", while_the_kernel_kills)
        runs.run_waiting()
    assert contest.entry(sent).status == "queued"

    runs.run_waiting()  # With memory to spare, the same end is the program's own.
    work()
    assert (contest.entry(sent).crashed, used(contest, "ann")) == (True, 1)


def test_a_run_that_keeps_starving_is_set_aside_and_its_points_wait(real_sandbox, monkeypatch):
    contest = Contest(takes="code")
    contest.join("ann")
    sent = send(contest, "ann")

    def starved(*arguments, **options):
        raise sandbox.Starved

    with monkeypatch.context() as busy:
        busy.setattr(sandbox, "run", starved)
        for _ in range(leases.MAX_DEATHS):
            runs.run_waiting()
    work()
    repairs.rescore(contest.staff, metric="f1", params=Params(), labels=None, reason="Rare class")
    work()

    entry = contest.entry(sent)
    # Else a program that starves on purpose would get runs on the hidden rows without end.
    assert (entry.status, used(contest, "ann")) == ("failed", 1)
    assert "too busy or out of memory" in entry.problems[0]
    assert "could not score: 1" in attention.items(contest.staff, now=timezone.now())[-1].text
    assert "set aside: 1" in browser(person("organizer")).get("/c/contest/manage/").text
    contest.reveal()
    scheme_edits.save_scheme(contest.staff, Scheme((SchemePart(Kind.RANK, points=5),)))
    (grade,) = gradebook.for_staff(contest.staff).grades
    assert [hold.code for hold in grade.holds] == ["server_failed"]

    recovery.look_again(contest.staff)
    work()
    assert [team for _, team, _ in contest.board("private")] == ["ann"]
    assert used(contest, "ann") == 1
