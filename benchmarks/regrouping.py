"""How long a roster with all-new teams holds the write lock, beside the same roster unchanged.

Run: python -m benchmarks.regrouping [--students 5000] [--submissions 4]

Everybody has joined, in teams of four. The scores are stored in bulk, without files.
"""

import argparse
import gc
import os
import random
import tempfile
import time
from collections import defaultdict

import numpy as np

from benchmarks import filling
from benchmarks.inside import enter
from benchmarks.reveal import launch
from tests.live import Server

TEAM_SIZE = 4


def class_list(seat, order, prefix):
    from competition.courses.actions import roster
    from tests.world import upload

    lines = [f"Student {n},{n},{prefix} {at // TEAM_SIZE}" for at, n in enumerate(order)]
    return roster.read_class_list(seat, upload("\n".join(["Name,Student ID,Team", *lines])))


def populate(competition, per_team):
    from competition.models import User

    entries, teams = list(competition.course.roster.order_by("pk")), defaultdict(list)
    users = User.objects.bulk_create(User(username=f"student{e.pk}") for e in entries)
    for entry, user in zip(entries, users, strict=True):
        entry.user = user
        teams[entry.team_name].append(user)
    competition.course.roster.bulk_update(entries, ["user"], batch_size=100)
    filling.fill(competition, teams, per_team, by_roster=True)


def locked_for(seat, given):
    """Seconds from the transaction's first statement to its commit: elapsed, and of CPU."""
    from django.db import connection

    from competition.courses.actions import roster

    began = []

    def watch(execute, *statement):
        if connection.in_atomic_block and not began:
            began.extend([time.monotonic(), time.thread_time()])
        return execute(*statement)

    with connection.execute_wrapper(watch):
        roster.apply(seat, given, allow_losses=True)
    return time.monotonic() - began[0], time.thread_time() - began[1]


def measure(options):

    from competition import access
    from competition.courses.actions import roster

    launched = launch(100, "roc_auc", np.random.default_rng(0))
    gc.freeze()  # As the web server does.
    order = list(range(1, options.students + 1))
    first = class_list(launched, order, "Old")
    roster.apply(launched, first)
    seat = access.seat(launched.user, launched.competition.slug)
    populate(seat.competition, options.submissions)
    shuffled = class_list(seat, random.sample(order, len(order)), "New")
    times = {
        "Unchanged": locked_for(seat, first),
        "All-new teams": locked_for(seat, shuffled),
        "Back again": locked_for(seat, first),
    }
    for what, (elapsed, cpu) in times.items():
        ratio = cpu / times["Unchanged"][1]
        print(f"{what}: locked for {elapsed:.2f} s, of which CPU {cpu:.2f} s ({ratio:.1f} times)")
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=5000)
    parser.add_argument("--submissions", type=int, default=4, help="for each team")
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        enter(Server(folder))
        measure(options)


if __name__ == "__main__":
    main()
