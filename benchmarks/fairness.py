"""How long a small competition waits while a large one keeps the server busy.

Run: python -m benchmarks.fairness [--rows 5000000] [--files 12] [--students 5000]

All runs on one live server with SQLite. Each figure is the longest wait seen during the other work.
"""

import argparse
import gc
import io
import os
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks import regrouping
from benchmarks.inside import enter
from tests.live import Server, wait_for

FIELDS = {
    "title": "A contest",
    "target": "label",
    "metric": "rmse",
    "closes_at": "2199-01-01T12:00",
}


def table(rows):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    columns = {"x": x.round(3), "label": (x + rng.normal(size=rows)).round(2)}
    pyarrow.csv.write_csv(pa.table(columns), content := io.BytesIO())
    return content.getvalue()


def create(host, slug, content, **fields):
    data = {**FIELDS, "slug": slug, "daily_limit": 10_000, **fields}
    host.post("competitions/", data=data, files={"data": ("table.csv", content)})


def drafted(host, slug):
    state = host.get(f"competitions/{slug}/")
    assert not state["problems"], state["problems"]
    return state["state"] == "draft"


def seconds(do):
    started = time.monotonic()
    do()
    return time.monotonic() - started


def longest(probe, *, until):
    waits = [seconds(probe)]
    while not until():
        time.sleep(0.2)
        waits.append(seconds(probe))
    return max(waits)


def during(work, probe):
    """The longest probe while the work runs in this process, as it would in a request."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        wait = longest(probe, until=running.done)
        running.result()
    return wait


def report(what, alone, beside):
    print(f"{what}: {beside:.2f} s, {beside / alone:.1f} times the {alone:.2f} s alone", flush=True)


def splits(host, options):
    def draft(slug):
        create(host, slug, table(200))
        wait_for(lambda: drafted(host, slug))

    alone = seconds(lambda: draft("alone"))
    large = table(options.rows * 10 // 9)
    for slug in ("large", "second"):
        create(host, slug, large, shares="10/45/45")
    beside = seconds(lambda: draft("beside"))
    assert not any(drafted(host, slug) for slug in ("large", "second")), "A split ended too soon."
    report("A small draft behind two large splits", alone, beside)
    wait_for(lambda: drafted(host, "large") and drafted(host, "second"), timeout=1800)


def scores(host, score, options):
    from competition.models import WAITING, Evaluation

    alone = seconds(score)
    sample = host.call("GET", "competitions/large/files/sample_submission.csv").content
    with ThreadPoolExecutor(options.files) as pool:
        for answer in pool.map(lambda _: host.send("large", sample), range(options.files)):
            assert answer.ok, answer.text
    line = Evaluation.objects.filter(status__in=WAITING, submission__competition__slug="large")
    what = f"A small score behind {line.count()} files of {options.rows:,} rows"
    report(what, alone, longest(score, until=lambda: not line.exists()))


def write_lock(host, upload, options):
    from competition import access
    from competition.accounts.actions import accounts, erasure
    from competition.core.actions import deletion
    from competition.courses.actions import roster
    from competition.models import Competition, User

    create(host, "class", table(200))
    wait_for(lambda: drafted(host, "class"))
    host.post("competitions/class/launch/")
    launched = access.seat(User.objects.get(username=host.name), "class")
    order = list(range(1, options.students + 1))
    roster.apply(launched, regrouping.class_list(launched, order, "Old"))
    seat = access.seat(launched.user, launched.competition.slug)
    regrouping.populate(seat.competition, options.submissions)
    shuffled = regrouping.class_list(seat, random.sample(order, len(order)), "New")
    administrator = accounts.create_user("administrator")
    administrator.is_superuser = True
    student = seat.competition.participants.latest("pk").user

    def delete_competition():
        deletion.delete_competition(seat, confirm=seat.competition.slug)
        wait_for(lambda: not Competition.objects.filter(pk=seat.competition.pk).exists())

    gc.freeze()  # As the web server does.
    alone = seconds(upload)
    for what, work in {
        "a roster is regrouped": lambda: roster.apply(seat, shuffled, allow_losses=True),
        "an account is deleted": lambda: erasure.delete_account(
            administrator, student.pk, confirm=student.username
        ),
        "a competition is deleted": delete_competition,
    }.items():
        report(f"An upload while {what} ({len(order):,} students)", alone, during(work, upload))


def measure(server, options):
    (host,) = server.people(1, organizer=True)
    create(host, "small", table(200))
    wait_for(lambda: drafted(host, "small"))
    sample = host.download("small", "sample_submission.csv")

    def score():
        assert host.submit("small", sample)["status"] == "scored"

    def upload():
        assert host.send("small", sample).ok

    for _ in range(6):  # So that each worker has loaded what it needs.
        score()
    if options.students:
        write_lock(host, upload, options)
    if options.rows:
        splits(host, options)
        scores(host, score, options)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000, help="test rows; 0 skips the queues")
    parser.add_argument("--files", type=int, default=12)
    parser.add_argument("--students", type=int, default=5000, help="0 skips the write lock")
    parser.add_argument("--submissions", type=int, default=4, help="for each team")
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        enter(server)
        measure(server, options)


if __name__ == "__main__":
    main()
