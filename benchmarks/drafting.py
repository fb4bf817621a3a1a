"""From the upload of a wide table, and of a long one, to its draft, beside the library's split.

Run: python -m benchmarks.drafting [--columns 10000] [--rows 3200000]

The wide table has 2,000 rows, and the long one 50 columns; 3,200,000 rows of it are 1 GB. The pages
and the worker run in this process, so the time on the network is left out.
"""

import argparse
import os
import resource
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.inside import enter
from benchmarks.splitting import write_table
from scoring.splitting import Plan, split
from scoring.tables import write_csv
from tests.live import Server

WIDE_ROWS = 2000
PLAN = Plan(targets=("target",), metric="roc_auc")


def write_wide(path, columns):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(columns - 1, WIDE_ROWS)).round(3)
    target = (values[0] + rng.normal(size=WIDE_ROWS) > 0).astype(int)
    write_csv(pa.table({f"x{n}": x for n, x in enumerate(values)} | {"target": target}), path)


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return result, time.perf_counter() - start


def measure(path):
    from django.core.files.base import File
    from django.utils import timezone

    from competition.core.actions import drafts
    from tests import world

    organizer, slug, now = world.person("organizer", organizer=True), path.stem, timezone.now()
    browser, steps = world.browser(organizer), {}

    def page(address):
        response, seconds = timed(browser.get, address)
        if response.status_code != 200:
            raise SystemExit(f"{address} answered {response.status_code}.")
        return seconds

    with path.open("rb") as content:
        upload, steps["upload"] = timed(drafts.upload_table, organizer, File(content, path.name))
    steps["preview"] = page(f"/new/{upload.pk}/")
    drafts.create(upload, slug=slug, plan=PLAN, now=now, title=slug, closes_at=now + timedelta(7))
    steps["worker"] = timed(world.work)[1]
    steps["draft page"] = page(f"/c/{slug}/manage/")
    data_page = page(f"/c/{slug}/data/")
    alone = timed(split, path, PLAN, out=path.parent / "out", seed=0)[1]
    total = sum(steps.values())
    print(f"{slug}, {path.stat().st_size / 1e6:.0f} MB: {total:.1f} s to the draft", end=" (")
    print(", ".join(f"{step} {seconds:.1f}" for step, seconds in steps.items()), end=").\n")
    print(f"  {total / alone:.2f} times the split's {alone:.1f} s. Data page: {data_page:.1f} s.")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"  Peak so far: {peak / 1e6:.1f} GB. Load {os.getloadavg()[0]:.1f}.", flush=True)


def main():

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--columns", type=int, default=10_000, help="of the wide table, or 0")
    parser.add_argument("--rows", type=int, default=3_200_000, help="of the long table, or 0")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        enter(Server(folder))
        if options.columns:
            write_wide(path := Path(folder, "wide.csv"), options.columns)
            measure(path)
        if options.rows:
            write_table(path := Path(folder, "long.csv"), options.rows, "mixed")
            measure(path)


if __name__ == "__main__":
    main()
