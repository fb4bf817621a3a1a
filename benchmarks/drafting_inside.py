"""One table's way to its draft, in the version whose folder is the working directory.

`benchmarks.drafting` runs this file with the table's path, and reads the line of JSON it prints.
"""

import gc
import hashlib
import json
import re
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import psutil

from benchmarks.inside import enter
from tests.live import Server

CHOICES = {
    "title": "Table",
    "target": "target",
    "metric": "roc_auc",
    "shares": "60/20/20",
    "method": "auto",
    "folds": 5,
    "closes_at": "2099-01-01T12:00",
    "time_zone": "UTC",
    "daily_limit": 5,
    "max_team_size": 1,
}


def draft(path, slug):
    """The seconds of each step, on the clock and of processor time."""
    from tests import world

    browser, steps = world.browser(world.person(slug, organizer=True)), {}

    def timed(step, function, *arguments):
        clock, processor = time.perf_counter(), time.process_time()
        result = function(*arguments)
        steps[step] = time.perf_counter() - clock, time.process_time() - processor
        return result

    with path.open("rb") as content:
        form = timed("upload", browser.post, "/new/", {"table": content}).url
    forget_peak_memory()  # The test client has held several copies of the upload.
    pages = [timed("form", browser.get, form)]
    manage = timed("create", browser.post, form, CHOICES | {"slug": slug}).url
    with mock.patch("secrets.randbits", return_value=0):
        timed("worker", world.work)
    pages.append(timed("draft page", browser.get, manage))
    if any(page.status_code != 200 for page in pages):
        raise SystemExit("A page was refused.")
    return steps


def outcome(slug):
    """Digests of the report, with its findings, and of the released files."""
    from competition.infra import files
    from competition.models import Competition, DataFile

    competition = Competition.objects.get(slug=slug)
    report = json.dumps(competition.split.report, sort_keys=True)
    digests = {"report": hashlib.sha256(report.encode()).hexdigest()}
    for file in competition.files.filter(kind=DataFile.Kind.GENERATED):
        with files.store().open(file.path) as content:
            digests[file.name] = files.sha256(content)
    return digests | {"noise": competition.revision.public_noise}


def forget_peak_memory():
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")


def peak_memory():
    """In bytes. Unlike `getrusage`, this does not start from the parent's peak."""
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def main(path):
    with tempfile.TemporaryDirectory() as folder:
        enter(Server(folder))
        small = Path(folder, "small.csv")
        small.write_text("x,target\n" + "".join(f"{n % 7},{n % 2}\n" for n in range(100)))
        draft(small, "warm-up")
        gc.set_threshold(20_000)  # These two are as in a server.
        gc.freeze()
        at_rest = psutil.Process().memory_info().rss
        steps = draft(path, "table")
        added = peak_memory() - at_rest
        print(json.dumps({"steps": steps, "memory": added, "outcome": outcome("table")}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
