"""From the upload of a table to its draft, in release 0.2.0 and now.

Run: python -m benchmarks.drafting [--cells decimals ...] [--rows 200000 ...] [--texts 50000 ...]

A wide table has 2,000 rows, and a long one 50 columns; 3,200,000 rows of it are 1 GB. The pages and
the worker run in one process, so the time on the network is left out. Both versions get the same
seed. The exit status is 1 if their reports, findings, noise levels or released files differ.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks import versions
from benchmarks.splitting import WORDS, write_table
from scoring.tables import write_csv

WIDE_ROWS = 2000
INSIDE = Path(__file__).with_name("drafting_inside.py")
FIGURES = {"On the clock": "s", "Processor time": "s", "Memory added at the peak": "MB"}
NOUNS = ["river", "stone", "market", "café", "winter", "letter", "garden", "engine", "3 km"]
PHRASES = pa.array([f"{a} {b} {c}" for a in NOUNS for b in NOUNS for c in NOUNS])


def decimals(rng):
    return rng.normal(size=WIDE_ROWS).round(3)


CELLS = {
    "decimals": decimals,
    "gaps": lambda rng: pa.array(decimals(rng), mask=rng.random(WIDE_ROWS) < 0.2),
    "sparse": lambda rng: rng.integers(1, 10, WIDE_ROWS) * (rng.random(WIDE_ROWS) < 0.05),
    "categories": lambda rng: WORDS.take(rng.integers(len(WORDS), size=WIDE_ROWS)),
    "text": lambda rng: PHRASES.take(rng.integers(len(PHRASES), size=WIDE_ROWS)),
}


def write_wide(path, columns, cells):
    """One honest feature predicts the target, and the others are noise."""
    rng = np.random.default_rng(0)
    table = {"x0": decimals(rng)} | {f"x{n}": CELLS[cells](rng) for n in range(1, columns - 1)}
    target = (table["x0"] + rng.normal(size=WIDE_ROWS) > 0).astype(int)
    write_csv(pa.table(table | {"target": target}), path)


def write_texts(path, rows):
    """Reviews of about 1 kB, with commas, accents and now and then an emoji."""
    rng = np.random.default_rng(0)
    phrases = pa.concat_arrays([PHRASES, pa.array(["👍"])])
    parts = [phrases.take(rng.integers(len(phrases), size=rows)) for _ in range(50)]
    table = {"review": pc.binary_join_element_wise(*parts, ", "), "x": rng.normal(size=rows)}
    write_csv(pa.table(table | {"target": (table["x"] + rng.normal(size=rows) > 0) * 1}), path)


def measure(what, path):
    """Print both versions' times, and return whether they made the same draft."""
    print(f"\n{what}, {path.stat().st_size / 1e6:,.1f} MB")
    totals, outcomes = [], []
    for version in versions.both():
        run = json.loads(version.python(INSIDE.read_text(), path))
        totals.append([*np.sum(list(run["steps"].values()), axis=0), run["memory"] / 1e6])
        outcomes.append(run["outcome"])
        steps = ", ".join(f"{step} {clock:.2f}" for step, (clock, _) in run["steps"].items())
        print(f"  {version.name}: {steps}")
    for (name, unit), before, now in zip(FIGURES.items(), *totals, strict=True):
        versions.compare(f"  {name}", before, now, unit)
    differing = [name for name, before in outcomes[0].items() if outcomes[1].get(name) != before]
    verdict = f"These DIFFER: {', '.join(differing)}" if differing else "The drafts are the same"
    print(f"  {verdict}. Load {os.getloadavg()[0]:.1f}.", flush=True)
    return not differing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--columns", type=int, default=10_000, help="of the wide tables")
    parser.add_argument("--cells", nargs="*", choices=CELLS, default=["decimals"])
    parser.add_argument("--rows", nargs="*", type=int, default=[200_000])
    parser.add_argument("--texts", nargs="*", type=int, default=[50_000], help="rows of 1 kB")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As in a server.
    same = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for cells in options.cells:
            write_wide(path, options.columns, cells)
            same.append(measure(f"{options.columns:,} columns of {cells}", path))
        for rows in options.rows:
            write_table(path, rows, "mixed")
            same.append(measure(f"{rows:,} rows", path))
        for rows in options.texts:
            write_texts(path, rows)
            same.append(measure(f"{rows:,} texts", path))
    return int(not all(same))


if __name__ == "__main__":
    sys.exit(main())
