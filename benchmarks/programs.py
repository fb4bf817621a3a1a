"""What the sandbox adds to a run, and whether queued runs survive a killed worker.

python -m benchmarks.programs [RUNS]
"""

import os
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from competition.programs.jobs import isolation, sandbox
from tests.live import wait_for
from tests.operations.forms import OneMachine

PROGRAM = "import shutil; shutil.copy('input/sample_submission.csv', 'submission.csv')"
TEAMS = 20


def overhead(folder: Path) -> None:
    program, inputs = folder / "program.py", folder / "input"
    program.write_text(PROGRAM)
    inputs.mkdir()
    (inputs / "sample_submission.csv").write_text("id,label\n")
    python = isolation.interpreter(sys.executable)
    limits = sandbox.Limits(seconds=60, memory_bytes=2**30, result_bytes=1000)
    bare, walled = [], []
    for _ in range(20):
        start = time.perf_counter()
        subprocess.run([sys.executable, program], cwd=folder, check=True)
        middle = time.perf_counter()
        outcome = sandbox.run(python, program, inputs=inputs, result=folder / "out", limits=limits)
        assert outcome.failure is None
        bare.append(middle - start)
        walled.append(time.perf_counter() - middle)
    plain, inside = statistics.median(bare), statistics.median(walled)
    print(f"Median of 20: {plain:.3f} s bare, {inside:.3f} s inside, {inside - plain:.3f} s added")


def killed_worker(folder: Path, count: int) -> None:
    table = pd.DataFrame({"x": range(200), "label": [row * row % 7 % 2 for row in range(200)]})
    table = table.sample(frac=1, random_state=0)
    with OneMachine(folder, env={"SHAKEUP_RUNNERS": "8"}) as server:
        (organizer,), students = server.people(1, organizer=True), server.people(TEAMS)
        contest = organizer.launch(table, takes="code", daily_limit=count)
        path = f"competitions/{contest['slug']}/submissions/"
        for student in students:
            student.join(contest)
        start = time.monotonic()
        for number in range(count):
            students[number % TEAMS].post(path, files={"file": ("main.py", PROGRAM)})

        def statuses() -> Counter[str]:
            time.sleep(1)
            entries = organizer.get(path, params={"page_size": count + 1})["results"]
            return Counter(entry["status"] for entry in entries if not entry["baseline"])

        before = wait_for(lambda: (now := statuses())["running"] and now, "a run")
        os.killpg(server.part("runs").pid, 9)
        print(f"Killed the worker at {dict(before)}", flush=True)
        waiting = {"queued", "running", "scoring"}
        after = wait_for(lambda: not waiting & set(now := statuses()) and now, timeout=900)
        print(f"After {time.monotonic() - start:.0f} s: {dict(after)}")
        assert after == {"scored": count}


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        overhead(Path(scratch))
        killed_worker(Path(scratch, "server"), int(sys.argv[1]) if sys.argv[1:] else 200)
