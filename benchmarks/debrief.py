"""What a debrief costs for each team, and what it costs others, in release 0.2.0 and now.

Run: python -m benchmarks.debrief [--every-metric]

A team's share is in processor time. It includes reading the file for each step, and drawing the
resamples, which a class does only once. The exit status is 1 if the versions' statistics differ.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import debrief_inside, metric_cases, versions
from scoring import metrics
from tests.live import wait_for
from tests.operations.forms import kill

SLOWEST = {"map_boxes": 5000, "kendall": 100_000}
# Their files stay below 10 MB in all, so the fair queue keeps no worker free for others.
TEAMS, TEST_ROWS = 40, 10_000
OTHER_ROWS, OTHER_COLUMNS = 20_000, 10
# In 0.2.0 each name starts a debrief, and two cores have three workers.
NEW_NAMES = ("The Sneks", "The Snaks", "The Snakes")
PATIENCE_SECONDS = 30


def debrief_seconds(run):
    return sum(seconds for step, seconds in run["seconds"].items() if step != "score")


def one_team(metric, rows):
    """Print both versions' times, and return whether their statistics agree."""
    program = Path(debrief_inside.__file__).read_text()
    with tempfile.TemporaryDirectory() as folder:
        options = json.dumps(metric_cases.write(metric, rows, Path(folder)))
        before, now = (
            json.loads(version.python(program, folder, metric, options))
            for version in versions.both()
        )
    what = f"{metric} on {rows:,} rows"
    versions.compare(f"A team's debrief, {what}", *map(debrief_seconds, (before, now)), "s")
    versions.compare(f"A score, {what}", before["seconds"]["score"], now["seconds"]["score"], "s")
    if not (same := np.allclose(before["results"], now["results"], rtol=1e-9, atol=0)):
        print(f"The statistics differ: {before['results']}, and now {now['results']}")
    return same


def every_metric():
    """This checkout's times at a usual size and at ten times that, the slowest first."""
    lines = []
    for metric in metrics.available():
        usual = metric_cases.usual_size(metric.name)
        line = {"metric": metric.name, "rows": usual}
        for rows, suffix in ((usual, ""), (10 * usual, " x10")):
            with tempfile.TemporaryDirectory() as folder:
                options = metric_cases.write(metric.name, rows, Path(folder))
                run = debrief_inside.measure(Path(folder), metric.name, options)
            line[f"score{suffix}"] = run["seconds"]["score"]
            line[f"debrief{suffix}"] = debrief_seconds(run)
        lines.append(line)
    slowest_first = pd.DataFrame(lines).sort_values("debrief x10", ascending=False)
    print(slowest_first.to_string(index=False, float_format="{:.3f}".format))


def table(rows, columns):
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return features.assign(label=features.x0 + rng.normal(size=rows)).round(4)


def seconds_to_draft(organizer, slug, content):
    """None if the draft is not there in time."""
    fields = {"title": "Another", "target": "label", "metric": "rmse", "slug": slug}
    began = time.monotonic()
    organizer.post(
        "competitions/",
        data=fields | {"closes_at": "2199-01-01T12:00"},
        files={"data": ("table.csv", content)},
    )
    while organizer.get(f"competitions/{slug}/")["state"] != "draft":
        if time.monotonic() - began > PATIENCE_SECONDS:
            return None
        time.sleep(0.05)
    return time.monotonic() - began


def fill_class(server, organizer):
    competition = organizer.launch(table(2 * TEST_ROWS, 1), metric="kendall", shares="50/25/25")
    test, rng = organizer.download(competition["slug"], "test.csv"), np.random.default_rng(0)
    for student in server.people(TEAMS):
        student.join(competition)
        guesses = test[["id"]].assign(label=(test.x0 + rng.normal(size=len(test))).round(4))
        assert student.submit(competition["slug"], guesses)["status"] == "scored"
    return f"competitions/{competition['slug']}"


def running_debriefs(server):
    with closing(server.database()) as database:
        query = "SELECT count(*) FROM competition_job WHERE kind = 'debrief' AND status = 'running'"
        return database.execute(query).fetchone()[0]


def beside_a_rename(version):
    """Print how long another organizer's table takes, alone and after renames in mid-debrief."""
    content = table(OTHER_ROWS, OTHER_COLUMNS).to_csv(index=False)
    with version.serving() as server:
        host, other = server.people(2, organizer=True)
        address = fill_class(server, host)
        alone = statistics.median(seconds_to_draft(other, f"alone{n}", content) for n in range(3))
        team = host.get(f"{address}/leaderboard/public/")["results"][0]["team_id"]
        host.post(f"{address}/close/")
        wait_for(lambda: running_debriefs(server), "the debrief")
        for name in NEW_NAMES:
            host.post(f"{address}/teams/{team}/rename/", data={"team_name": name, "reason": "Typo"})
            time.sleep(0.5)
        beside = seconds_to_draft(other, "beside", content)
        running = running_debriefs(server)
        kill(server.processes())  # An orderly stop would wait for the debriefs.
    taken = f"{beside:.2f} s" if beside else f"over {PATIENCE_SECONDS} s"
    ratio = f"{'' if beside else 'over '}{(beside or PATIENCE_SECONDS) / alone:.1f}"
    print(
        f"Another organizer's table in {version.name}: {taken}, {ratio} times the {alone:.2f} s "
        f"alone. Debriefs still running by then: {running}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every-metric", action="store_true", help=every_metric.__doc__)
    if parser.parse_args().every_metric:
        every_metric()
        return
    agree = [one_team(metric, rows) for metric, rows in SLOWEST.items()]
    for version in versions.both():
        beside_a_rename(version)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")
    sys.exit(not all(agree))


if __name__ == "__main__":
    main()
