"""What the check of an attached zip of many small tables costs, against the split beside it.

Run with `python -m benchmarks.attachments`. The exit status is 1 if a bound is missed.
"""

import argparse
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from scoring.leaks.gate import Hidden, judge
from scoring.splitting import Plan, split
from scoring.splitting.origin import Origin
from scoring.tables import read_written

BOUND = 3
MEMBER_ROWS = 40


def table(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    features = {f"x{n}": rng.normal(size=rows).round(6) for n in range(8)}
    return pd.DataFrame(features | {"target": rng.integers(2, size=rows)})


def key(out: Path, rows: int) -> Hidden:
    """As a worker reads it."""
    solution = read_written(out / "solution.csv")
    hidden = Hidden(solution, "id", ["target"], np.ones(len(solution), bool))
    return replace(
        hidden,
        test=read_written(out / "test.csv").drop_columns("id"),
        train=read_written(out / "train.csv"),
        source_rows=(Origin.read(next(out.glob("origin.*"))).rows, rows),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--members", type=int, default=1000)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        source, out, packed = (Path(scratch, name) for name in ("table.csv", "out", "tables.zip"))
        table(options.rows, rng).to_csv(source, index=False)
        split(source, Plan(("target",), "accuracy"), out=Path(scratch, "warm"), seed=0)
        start = time.process_time()
        split(source, Plan(("target",), "accuracy"), out=out, seed=1)
        splitting = time.process_time() - start
        print(f"The split of {options.rows:,} rows: {splitting:.2f} s of processor time")
        train = pd.read_csv(out / "train.csv")
        members: dict[str, Callable[[int], pd.DataFrame]] = {
            "train rows": lambda n: train.sample(MEMBER_ROWS, random_state=n),
            "other rows": lambda n: table(MEMBER_ROWS, rng),
            "a header each": lambda n: table(MEMBER_ROWS, rng).add_suffix(f"_{n}"),
            "any of the columns": lambda n: table(MEMBER_ROWS, rng).sample(
                8, axis=1, random_state=n
            ),
        }
        ratios = []
        for name, member in members.items():
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
                for number in range(options.members):
                    archive.writestr(f"{number}.csv", member(number).to_csv(index=False))
            start = time.process_time()
            status = judge(packed.name, packed, key(out, options.rows)).status
            ratios.append((time.process_time() - start) / splitting)
            size = packed.stat().st_size / 1e6
            print(f"{name:<20} {size:.1f} MB, {status:<8} {ratios[-1]:.1f}x the split")
    print(f"{'Within' if max(ratios) <= BOUND else 'MISSES'} {BOUND}x")
    return int(max(ratios) > BOUND)


if __name__ == "__main__":
    sys.exit(main())
