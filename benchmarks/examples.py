"""From a zip of pictures to its draft, beside copying the zip's entries into another zip.

Run: python -m benchmarks.examples [--files 10000 100000] [--deflated]

Each file is a JPEG of its own, of 15 kB, in one of ten class folders. The pages and the worker
run in this process, so the time on the network is left out.
"""

import argparse
import io
import os
import resource
import tempfile
import zipfile
from datetime import timedelta
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.drafting import timed
from benchmarks.inside import enter
from scoring.splitting import Plan
from tests.live import Server


def write_zip(path, count, compression):
    rng = np.random.default_rng(0)
    with zipfile.ZipFile(path, "w", compression, compresslevel=1) as packed:
        for number in range(count):
            picture = Image.fromarray(rng.integers(0, 256, (56, 56, 3), np.uint8))
            picture.resize((224, 224), Image.Resampling.BILINEAR).save(
                saved := io.BytesIO(), "JPEG"
            )
            packed.writestr(f"pictures/class {number % 10}/{number}.jpg", saved.getvalue())


def copy_entries(path):
    """Without compressing them again, and without waiting for the disk."""
    with zipfile.ZipFile(path) as source, tempfile.TemporaryFile() as out:  # noqa: SIM117
        with zipfile.ZipFile(out, "w") as copy:
            for member in source.infolist():
                copy.writestr(member.filename, source.read(member))


def measure(path):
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
    plan, closes = Plan(("label",), "accuracy"), now + timedelta(7)
    seat = drafts.create(upload, slug=slug, plan=plan, now=now, title=slug, closes_at=closes)
    steps["worker"] = timed(world.work, skip=[Job.Kind.PACK])[1]
    packing = timed(world.work)[1]
    seat.competition.refresh_from_db()
    if (form.status_code, seat.competition.phase) != (200, "draft"):
        raise SystemExit(f"No draft was made: {seat.competition.problems}")
    total, peak = sum(steps.values()), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"{slug}, {path.stat().st_size / 1e6:.0f} MB: {total:.1f} s to the draft", end=" (")
    print(", ".join(f"{step} {seconds:.1f}" for step, seconds in steps.items()), end=").\n")
    print(f"  Copying: {copying:.1f} s. All takes {total / copying:.2f} times that,", end=" ")
    print(f"the worker {steps['worker'] / copying:.2f}. data.zip follows in {packing:.1f} s.")
    print(f"  Peak so far: {peak / 1e3:.0f} MB. Load {os.getloadavg()[0]:.1f}.", flush=True)


def main():

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--deflated", action="store_true", help="as Finder and Explorer zip")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        enter(Server(folder))
        compression = zipfile.ZIP_DEFLATED if options.deflated else zipfile.ZIP_STORED
        for count in options.files:
            write_zip(path := Path(folder, f"files-{count}.zip"), count, compression)
            measure(path)


if __name__ == "__main__":
    main()
