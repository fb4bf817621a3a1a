"""Time every page, call, job and command in a class of 100 and in one of 1,000, the worst first.

Run: python -m benchmarks.everything [PATTERN] [--students 100] [--keep FOLDER]

`building` says what a class has. Each class has its own process, and the two run together.
Pages, calls and jobs are timed inside that process, in processor time, and are then undone.
Commands are timed by the clock, the client's against a live server. What is quick is run a
few times, and the best counts.
"""

import argparse
import multiprocessing
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from benchmarks.everything import child, report

FACTOR = 10


def in_both(pools, function, *arguments):
    futures = [pool.submit(function, *arguments) for pool in pools]
    return [future.result() for future in futures]


def measure(pools, pattern):
    names, _ = in_both(pools, child.case_names)
    chosen = list(filter(re.compile(pattern).search, names))
    for number, name in enumerate(chosen, start=1):
        print(f"{number}/{len(chosen)} {name}", file=sys.stderr)
        small, large = in_both(pools, child.measure, name)
        for label, timing in large.items():
            yield report.Line(label, small.get(label, timing), timing)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the names that match")
    parser.add_argument("--students", type=int, default=100, help="in the usual class")
    parser.add_argument("--keep", type=Path, help="keep the classes here, for the next run today")
    options, began = parser.parse_args(), time.monotonic()
    sizes = options.students, FACTOR * options.students
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        fresh = {"mp_context": multiprocessing.get_context("spawn")}
        pools = [stack.enter_context(ProcessPoolExecutor(1, **fresh)) for _ in sizes]
        stack.callback(in_both, pools, child.close)
        opening = [
            pool.submit(child.open_class, folder.resolve(), size)
            for pool, size in zip(pools, sizes, strict=True)
        ]
        for future in opening:
            future.result()
        report.show(list(measure(pools, options.pattern)), sizes)
        if not options.pattern:
            print("\nNot timed:", *pools[0].submit(child.not_timed).result(), sep="\n  ")
    took = time.monotonic() - began
    print(f"{took:.0f} s in all; {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
