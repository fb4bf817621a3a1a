"""The time from the close to the private board, and to the debrief, on a live server.

Run: python -m benchmarks.reveal [--teams 300] [--submissions 50] [--rows 10000] [--memory]

Every submission is a file of its own with its real public score, stored in bulk before the server
starts. The full size needs about 2 GB of temporary disk space.
"""

import argparse
import hashlib
import io
import os
import tempfile
import threading
import time
from contextlib import contextmanager, nullcontext, suppress
from datetime import timedelta

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv
import requests

from benchmarks.footprint import cpu_seconds
from benchmarks.inside import enter
from benchmarks.versions import checkout

SLUG = "reveal"
TIMEOUT = 1800


def launch(rows, metric, rng):
    from django.utils import timezone

    from competition.demo import hosting
    from scoring.splitting import Plan

    x = rng.normal(size=2 * rows)
    table = pd.DataFrame({"x": x.round(6), "label": (x + rng.normal(size=len(x)) > 0).astype(int)})
    now = timezone.now()
    return hosting.launch(
        table,
        Plan(targets=("label",), metric=metric, shares=(50, 25, 25)),
        slug=SLUG,
        now=now - timedelta(days=11),
        title="A large class",
        closes_at=now + timedelta(days=1),
        is_public=True,
    )


def add_team(competition, name, test, count, rng):
    """A team of its own skill, whose submissions are variations on one model."""
    from django.core.files.storage import default_storage

    from competition.core.actions import joining
    from competition.core.jobs import vault
    from competition.demo import hosting
    from competition.infra import files
    from competition.models import Evaluation, Status, Submission
    from scoring.metrics.ranking import round_score

    seat = joining.admit(hosting.placeholder_user(name), competition, team_name=name)
    model = test.x.to_numpy() + rng.normal(scale=rng.uniform(0.2, 0.8), size=len(test))
    sent, scores = [], []
    for day in np.sort(rng.uniform(0, 10, size=count)):
        logits = 1.5 * (model + rng.normal(scale=0.8 - 0.06 * day, size=len(test)))
        predicted = (1 / (1 + np.exp(-logits))).round(5)
        content = io.BytesIO()
        pyarrow.csv.write_csv(pa.table({"id": test["id"], "label": predicted}), content)
        submission = Submission(
            competition=competition,
            team=seat.team,
            sent_in=seat.team,
            sender=seat.participant,
            edition=seat.competition.edition,
            author=seat.user,
            received_at=competition.opens_at + timedelta(days=day),
            path=files.new_path(competition, "submissions"),
            file_name="predictions.csv",
            size=content.tell(),
            sha256=hashlib.sha256(content.getvalue()).hexdigest(),
        )
        default_storage.save(submission.path, content)
        sent.append(submission)
        scores.append(vault.public_part(competition.revision).score(predicted[:, None]))
    Evaluation.objects.bulk_create(
        Evaluation(
            submission=submission,
            revision=competition.revision,
            status=Status.DONE,
            public_score=round_score(score),
        )
        for submission, score in zip(Submission.objects.bulk_create(sent), scores, strict=True)
    )


def populate(options):
    from competition.core.actions import standings
    from competition.demo import hosting

    rng = np.random.default_rng(0)
    seat = launch(options.rows, options.metric, rng)
    test = hosting.read_released(seat.competition, "test.csv")
    for number in range(options.teams):
        add_team(seat.competition, f"team{number}", test, options.submissions, rng)
    standings.refresh(seat.competition.revision)
    return seat


@contextmanager
def memory_watched(server):
    """Print the most memory that the server's processes held, together and singly."""
    stop, totals, singles = threading.Event(), [], []

    def watch():
        while not stop.wait(0.2):
            sizes = []
            for process in server.processes():
                with suppress(psutil.NoSuchProcess):
                    sizes.append(process.memory_full_info())
            totals.append(sum(size.pss for size in sizes))
            singles.extend(size.rss for size in sizes)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()
    print(
        f"All processes (PSS): {totals[0] / 1e6:,.0f} MB at first, {max(totals) / 1e6:,.0f} at most"
    )
    print(f"The largest process (RSS): {max(singles) / 1e6:,.0f} MB at most")


def measure(server, seat):
    from django.utils import timezone

    from competition.core.actions import lifecycle
    from competition.models import Result

    cpu, started = cpu_seconds(server), time.monotonic()
    lifecycle.close(seat, now=timezone.now())
    for what, tail, pause in (
        ("Private board", "leaderboard/private/", 0.2),
        ("Debrief", "debrief/files/chance.svg", 1),
    ):
        while not requests.get(f"{server.url}/c/{SLUG}/{tail}", timeout=60).ok:
            assert time.monotonic() - started < TIMEOUT, server.log
            time.sleep(pause)
        print(
            f"{what}: {time.monotonic() - started:.1f} s after the close "
            f"(server CPU {cpu_seconds(server) - cpu:.1f} s, load {os.getloadavg()[0]:.1f})",
            flush=True,
        )
    with_intervals = Result.objects.exclude(score_low=None).count()
    print(f"{with_intervals} teams have intervals; {os.cpu_count()} cores.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teams", type=int, default=300)
    parser.add_argument("--submissions", type=int, default=50)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--metric", default="roc_auc", choices=["roc_auc", "log_loss", "rmse"])
    parser.add_argument("--memory", action="store_true", help="also report the peak memory")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        server = checkout().server(folder)
        enter(server)
        seat = populate(options)
        with server:
            time.sleep(10)  # The workers start after the web server does.
            with memory_watched(server) if options.memory else nullcontext():
                measure(server, seat)


if __name__ == "__main__":
    main()
