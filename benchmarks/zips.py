"""The zips that the server streams, in release 0.2.0 and now, beside a plain copy of their files.

Run: python -m benchmarks.zips [--submissions 20000] [--rows 1000] [--hand-ins 286]

The two versions serve the same data folder in turn, over loopback. A server's processor time is
that of all its processes. The plain copy is `shutil.copytree` of the stored files, on the same disk
and without syncing. The exit status is 1 if a zip does not hold exactly the stored files.
"""

import argparse
import hashlib
import shutil
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from benchmarks import footprint, versions
from tests.live import Caller

INSIDE = Path(__file__).with_name("zips_inside.py")
ZIPS = ("hand-ins", "submissions")
TRIES = 2


def least_seconds(work, processor_time):
    """The least time of the tries: on the clock, and of processor time."""
    tries = []
    for _ in range(TRIES):
        clock, processor = time.perf_counter(), processor_time()
        work()
        tries.append((time.perf_counter() - clock, processor_time() - processor))
    return [min(seconds) for seconds in zip(*tries, strict=True)]


def digests_of_files(folder):
    return sorted(hashlib.sha256(path.read_bytes()).digest() for path in folder.iterdir())


def digests_of_members(path):
    with zipfile.ZipFile(path) as packed:
        names = [name for name in packed.namelist() if name != "manifest.csv"]
        return sorted(hashlib.sha256(packed.read(name)).digest() for name in names)


def measure(server, token, name):
    """Print the figures of one zip. Return its processor time, and whether it is complete."""
    (stored,) = server.data_dir.glob(f"files/*/{name}")
    target = server.folder / f"{name}.zip"

    def download():
        caller = Caller(server.url, "organizer", token)
        response = caller.call("GET", f"competitions/contest/{name}.zip", stream=True, timeout=300)
        with response, target.open("wb") as file:
            file.writelines(response.iter_content(2**20))

    def copy():
        shutil.copytree(stored, Path(tempfile.mkdtemp(dir=server.folder), name))

    clock, processor = least_seconds(download, lambda: footprint.cpu_seconds(server))
    plain = least_seconds(copy, time.process_time)[1]
    print(
        f"  {name}.zip, {target.stat().st_size / 1e6:,.0f} MB: {clock:.2f} s on the clock, "
        f"{processor:.2f} of processor time, {processor / plain:.1f} times a copy's {plain:.2f}",
        flush=True,
    )
    return processor, digests_of_members(target) == digests_of_files(stored)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=20_000)
    parser.add_argument("--rows", type=int, default=1000, help="of each submission")
    parser.add_argument("--hand-ins", type=int, default=286, help="in MB, from 100 teams")
    options = parser.parse_args()
    sizes, runs = (options.submissions, options.rows, options.hand_ins), []
    with tempfile.TemporaryDirectory() as folder:
        token = versions.release().python(INSIDE.read_text(), folder, *sizes).strip()
        for version in versions.both():
            print(version.name)
            with version.server(folder) as server:
                runs.append([measure(server, token, name) for name in ZIPS])
    for name, (before, _), (now, _) in zip(ZIPS, *runs, strict=True):
        versions.compare(f"Processor time for {name}.zip", before, now, "s")
    complete = all(is_complete for run in runs for _, is_complete in run)
    print("Each zip holds the stored files." if complete else "A zip DIFFERS from its files.")
    return int(not complete)


if __name__ == "__main__":
    sys.exit(main())
