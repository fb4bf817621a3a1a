"""How long the course's gradebook takes, beside one competition's.

Run: python -m benchmarks.term [--students 1000] [--competitions 10]

Each student is a team of one in every competition, with three scores that are stored in bulk,
without files. Every competition is revealed, and has a scheme of three parts.
"""

import argparse
import gc
import os
import random
import statistics
import tempfile
import time

from benchmarks import filling
from benchmarks.inside import enter
from tests.live import Server

SUBMISSIONS = 3
RUNS = 5


def play(contest, users):
    contest.reveal()
    filling.fill(contest.competition, {user.username: [user] for user in users}, SUBMISSIONS)
    filling.score_privately(contest.competition)
    filling.grade(contest)


def seconds(client, address):
    """The median, after a first request that fills no cache but Python's own."""
    times = []
    for _ in range(RUNS + 1):
        began = time.perf_counter()
        assert client.get(address).status_code == 200, address
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:])


def build(options):

    from competition.courses.actions import courses
    from tests.world import Contest, browser, person

    seat = courses.create(person("organizer", organizer=True), slug="term", title="A term")
    users = filling.enrol(seat.course, options.students)
    for number in range(options.competitions):
        play(Contest(f"task{number}", course="term"), users)
    return browser(seat.user)


def measure(options):
    client = build(options)
    gc.freeze()  # As the web server does.
    one = seconds(client, "/c/task0/manage/gradebook/gradebook.csv")
    print(f"One competition's CSV: {one:.2f} s")
    for name in ("", "gradebook.csv", "gradebook.xlsx", "gradebook-canvas.csv"):
        took = seconds(client, f"/courses/term/manage/gradebook/{name}")
        print(f"The course's {name or 'page'}: {took:.2f} s ({took / one:.1f} times)")
    print(f"The staff's view of the term: {seconds(client, '/courses/term/'):.2f} s")
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=1000)
    parser.add_argument("--competitions", type=int, default=10)
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        enter(Server(folder))
        measure(options)


if __name__ == "__main__":
    main()
