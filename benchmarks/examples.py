"""From a zip of pictures to its draft, beside copying the zip's entries into another zip.

Run: python -m benchmarks.examples [--forms classes coco ...] [--files 2000 20000] [--deflated]

Each file is a JPEG of its own, of 15 kB: in one of ten class folders, with 7 boxes or with a mask.
The pages and the worker run in one fresh process, so the time on the network is left out.
"""

import argparse
import multiprocessing
import os
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from itertools import product
from pathlib import Path

from benchmarks.drafting_inside import peak_memory
from benchmarks.inside import enter
from benchmarks.picture_sets import FORMS, write_zip
from scoring.splitting import Plan
from tests.live import Server


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def copy_entries(path):
    """Without compressing them again, and without waiting for the disk."""
    with zipfile.ZipFile(path) as source, tempfile.TemporaryFile() as out:  # noqa: SIM117
        with zipfile.ZipFile(out, "w") as copy:
            for member in source.infolist():
                copy.writestr(member.filename, source.read(member))


def measure(path, metric):
    enter(Server(tempfile.mkdtemp(dir=path.parent)))
    from django.core.files.base import File
    from django.utils import timezone

    from competition.core.actions import drafts
    from competition.models import Job
    from tests import world

    organizer, slug, now = world.person("organizer", organizer=True), path.stem, timezone.now()
    copying, steps = timed(copy_entries, path)[1], {}
    with path.open("rb") as content:
        upload, steps["upload"] = timed(drafts.upload_table, organizer, File(content, path.name))
    browser = world.browser(organizer)
    browser.get("/new/")  # The first page of a process imports all the others.
    form, steps["form"] = timed(browser.get, f"/new/{upload.pk}/")
    plan, closes = Plan(("label",), metric), now + timedelta(7)
    seat = drafts.create(upload, slug=slug, plan=plan, now=now, title=slug, closes_at=closes)
    steps["worker"] = timed(world.work, skip=[Job.Kind.PACK])[1]
    packing = timed(world.work)[1]
    seat.competition.refresh_from_db()
    if (form.status_code, seat.competition.phase) != (200, "draft"):
        raise SystemExit(f"No draft was made: {seat.competition.problems}")
    total, peak = sum(steps.values()), peak_memory()
    print(f"{slug}, {path.stat().st_size / 1e6:.0f} MB: {total:.1f} s to the draft", end=" (")
    print(", ".join(f"{step} {seconds:.1f}" for step, seconds in steps.items()), end=").\n")
    print(f"  Copying: {copying:.1f} s. All takes {total / copying:.2f} times that,", end=" ")
    print(f"the worker {steps['worker'] / copying:.2f}. data.zip follows in {packing:.1f} s.")
    print(f"  Peak: {peak / 1e6:.0f} MB. Load {os.getloadavg()[0]:.1f}.", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    parser.add_argument("--files", type=int, nargs="+", default=[2_000, 20_000])
    parser.add_argument("--deflated", action="store_true", help="as Finder and Explorer zip")
    options = parser.parse_args()
    compression = zipfile.ZIP_DEFLATED if options.deflated else zipfile.ZIP_STORED
    for form, count in product(options.forms, options.files):
        with tempfile.TemporaryDirectory() as folder:
            write_zip(path := Path(folder, f"{form}-{count}.zip"), form, count, compression)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                fresh.submit(measure, path, FORMS[form][0]).result()


if __name__ == "__main__":
    main()
