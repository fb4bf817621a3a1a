"""What `serve` takes to start and to rest, beside release 0.2.0. It needs an idle Linux machine.

Run: python -m benchmarks.footprint [--rest 90]

PSS divides a shared page among its users, so this program loads neither pandas nor Django.
"""

import argparse
import random
import statistics
import subprocess
import tempfile
import time
from contextlib import suppress

import psutil
import requests

from benchmarks.versions import both, compare
from tests.live import wait_for

# Starting goes on after the first page, as workers come up. All of that is counted.
SETTLING_SECONDS = 15
RUNS = 5


def total(server, measure):
    found = 0
    for process in server.processes():
        with suppress(psutil.NoSuchProcess):
            found += measure(process)
    return found


def megabytes(server):
    return total(server, lambda process: process.memory_full_info().pss) / 1e6


def cpu_seconds(server):
    """Of all processes, and of those that have ended."""
    return total(server, lambda process: sum(process.cpu_times()[:4]))


def started(server):
    server.start()
    requests.get(server.url).raise_for_status()
    time.sleep(SETTLING_SECONDS)
    return cpu_seconds(server)


def table(count=20_000):
    chance = random.Random(0)
    rows = ([round(chance.gauss(0, 1), 5) for _ in range(10)] for _ in range(count))
    lines = (",".join(map(str, [*row, int(row[0] + chance.gauss(0, 1) > 0)])) for row in rows)
    return "\n".join(["a,b,c,d,e,f,g,h,i,j,label", *lines])


def seconds_to_score(student, slug):
    sample = student.call("GET", f"competitions/{slug}/files/sample_submission.csv").text
    header, *lines = sample.splitlines()
    guesses = (f"{line.split(',')[0]},{random.random()}" for line in lines)
    content = "\n".join([header, *guesses])
    began = time.monotonic()
    assert student.submit(slug, content)["status"] == "scored"
    return time.monotonic() - began


def seconds_for_help(version, server):
    def once():
        began = time.monotonic()
        subprocess.check_output([*version.command, "--help"], env=server.env, cwd=server.folder)
        return time.monotonic() - began

    return statistics.median(once() for _ in range(RUNS))


def measure(version, folder, rest):
    server = version.server(folder)
    figures = {("`--help`", "s"): seconds_for_help(version, server)}
    try:
        figures["Processor time for the very first start", "s"] = started(server)
        server.stop()
        figures["Processor time for a later start", "s"] = started(server)
        (organizer,), (student,) = server.people(1, organizer=True), server.people(1)
        competition = organizer.launch(table(), metric="roc_auc")
        student.join(competition)
        seconds_to_score(student, competition["slug"])
        board = f"competitions/{competition['slug']}/leaderboard/public/"
        wait_for(lambda: student.get(board)["results"], "the board")
        time.sleep(rest / 3)
        before = cpu_seconds(server)
        time.sleep(rest * 2 / 3)
        share = (cpu_seconds(server) - before) / (rest * 2 / 3)
        figures["Share of a core at rest", "%"] = 100 * share
        figures["Memory at rest", "MB"] = megabytes(server)
        figures["A score after the rest", "s"] = seconds_to_score(student, competition["slug"])
    finally:
        server.stop()
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rest", type=float, default=90, help="seconds")
    rest = parser.parse_args().rest
    with tempfile.TemporaryDirectory() as folder:
        before, now = (measure(one, f"{folder}/{one.name}", rest) for one in both())
    for what, unit in now:
        compare(what, before[what, unit], now[what, unit], unit)


if __name__ == "__main__":
    main()
