"""A class from the upload to the debrief, and the most memory that the server holds meanwhile.

Run: python -m benchmarks.small_server [--teams 300] [--submissions 10] [--rows 100000] [--release]

To cap the memory, with the clients' included, put this before it:
systemd-run --scope --same-dir -p MemoryMax=1G -p MemorySwapMax=0
"""

import argparse
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from benchmarks import footprint, versions
from tests.live import wait_for

CLIENTS = 8
TIMEOUT = 1800


@contextmanager
def stage(server, what):
    """Print how long it takes, and the highest PSS of all the server's processes together."""
    over, readings = threading.Event(), [footprint.megabytes(server)]

    def watch():
        while not over.wait(0.2):
            readings.append(footprint.megabytes(server))

    threading.Thread(target=watch, daemon=True).start()
    began = time.monotonic()
    try:
        yield
    finally:
        over.set()
    print(f"{what}: {time.monotonic() - began:.0f} s, at most {max(readings):.0f} MB", flush=True)


def take_part(student, competition, submissions):
    slug = competition["slug"]
    student.join(competition)
    header, *lines = student.call("GET", f"competitions/{slug}/files/test.csv").text.splitlines()
    key, signal = (header.split(",").index(name) for name in ("id", "a"))
    rows = [(cells[key], float(cells[signal])) for cells in (line.split(",") for line in lines)]
    chance = random.Random(student.name)
    noise = chance.uniform(0.5, 3)
    for _ in range(submissions):
        guesses = (f"{id_},{value + noise * chance.random():.4f}" for id_, value in rows)
        assert student.submit(slug, "\n".join(["id,label", *guesses]))["status"] == "scored"
        student.get(f"competitions/{slug}/leaderboard/public/")


def run_class(server, options):
    (organizer,), students = server.people(1, organizer=True), server.people(options.teams)
    table = footprint.table(options.rows)
    with stage(server, f"From a table of {len(table) / 1e6:.0f} MB to the launch"):
        competition = organizer.launch(table, metric="roc_auc", daily_limit=options.submissions)
    path = f"competitions/{competition['slug']}"
    with stage(server, "Submissions"), ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(lambda one: take_part(one, competition, options.submissions), students))
    with stage(server, "The reveal"):
        organizer.post(f"{path}/close/")
        organizer.wait_for_state(competition["slug"], "revealed")
    with stage(server, "The debrief"):
        chart = f"{path}/debrief/files/chance.svg"
        wait_for(lambda: time.sleep(1) or organizer.call("GET", chart).ok, "the debrief", TIMEOUT)
    assert organizer.get(f"{path}/leaderboard/private/")["count"] >= options.teams
    assert "lost its worker" not in server.log, server.log
    assert "started again" not in server.log, server.log


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teams", type=int, default=300)
    parser.add_argument("--submissions", type=int, default=10)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--release", action="store_true", help="run 0.2.0, not this checkout")
    options = parser.parse_args()
    with (versions.release() if options.release else versions.checkout()).serving() as server:
        run_class(server, options)


if __name__ == "__main__":
    main()
