"""How the time and the memory of a split grow with the table.

Run with `python -m benchmarks.splitting`. Each split runs in a process of its own, so that its peak
memory can be read. The exit status is 1 if a bound is missed.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.csv

from scoring.splitting import Plan, split

PEAK_PER_FILE_SIZE = 4
TIME_GROWTH = 13
MEMORY_GROWTH = 10
COLUMNS = 50
BATCH_ROWS = 50_000
WORDS = pa.array(["north", "south", "east", "west", "NA", "city centre"])
BY = {"stratified": None, "group": "customer", "time": "day"}

Result = TypeVar("Result")


def batch(start: int, rows: int, total: int, cells: str, rng: np.random.Generator) -> pa.Table:
    columns: dict[str, object] = {
        "id": np.arange(start, start + rows),
        "customer": rng.integers(total // 10, size=rows),
        "day": np.datetime64("2020-01-01") + rng.integers(1500, size=rows),
    }
    kinds: dict[str, list[Callable[[], object]]] = {
        "mixed": [
            lambda: rng.normal(size=rows).round(6),
            lambda: rng.normal(50, 20, size=rows).round(2),
            lambda: rng.integers(1000, size=rows),
            lambda: WORDS.take(rng.integers(len(WORDS), size=rows)),
        ],
        "decimals": [lambda: rng.normal(size=rows).round(6)],
        "digits": [lambda: rng.integers(10, size=rows)],
    }
    makers = kinds[cells]
    for place in range(COLUMNS - len(columns) - 1):
        columns[f"x{place}"] = makers[place % len(makers)]()
    return pa.table({**columns, "target": (rng.random(rows) < 0.3).astype(int)})


def write_table(path: Path, rows: int, cells: str) -> None:
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, BATCH_ROWS):
            options = pyarrow.csv.WriteOptions(include_header=start == 0, quoting_style="none")
            table = batch(start, min(BATCH_ROWS, rows - start), rows, cells, rng)
            pyarrow.csv.write_csv(table, file, options)


def measure(path: Path, method: str) -> tuple[float, float, int]:
    """Seconds on the clock, seconds of processor time, and the whole process's peak in bytes."""
    plan = Plan(targets=("target",), metric="roc_auc", method=method, by=BY[method])
    clock, processor = time.perf_counter(), time.process_time()
    split(path, plan, out=path.parent / "out", seed=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - clock, time.process_time() - processor, peak * unit


def alone(function: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--method", choices=BY, default="stratified")
    parser.add_argument("--cells", choices=["mixed", "decimals", "digits"], default="mixed")
    options = parser.parse_args()
    runs = []
    print(f"{'rows':>10} {'file MB':>8} {'clock s':>8} {'CPU s':>8} {'peak MB':>8}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows in (options.rows // 10, options.rows):
            alone(write_table, path, rows, options.cells)
            size = path.stat().st_size
            clock, processor, peak = alone(measure, path, options.method)
            runs.append(np.array([clock, processor, peak]))
            print(f"{rows:>10,} {size / 1e6:8.0f} {clock:8.2f} {processor:8.2f} {peak / 1e6:8.0f}")
    growth = runs[1] / runs[0]
    checks = [
        ("peak memory / file size", peak / size, PEAK_PER_FILE_SIZE),
        ("clock time for 10x the rows", growth[0], TIME_GROWTH),
        ("CPU time for 10x the rows", growth[1], TIME_GROWTH),
        ("memory for 10x the rows", growth[2], MEMORY_GROWTH),
    ]
    for name, ratio, bound in checks:
        print(f"{name}: {ratio:.1f}x ({'within' if ratio <= bound else 'MISSES'} {bound}x)")
    return int(any(ratio > bound for _, ratio, bound in checks))


if __name__ == "__main__":
    sys.exit(main())
