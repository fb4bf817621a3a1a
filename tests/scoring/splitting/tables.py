"""Small labelled tables, and a way to split them and read the result back."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from scoring.splitting import Plan, Split, split


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def save(frame, path, *, index=False):
    frame.to_csv(path, index=index)
    return path


def honest(rows=600, seed=0):
    """Two informative features, `key` to know a row again, and a class `y`."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows)).round(5)
    y = np.where(a + b + rng.normal(size=rows) > 0, "yes", "no")
    return pd.DataFrame({"key": [f"k{n}" for n in rng.permutation(rows)], "a": a, "b": b, "y": y})


@dataclass
class Made:
    out: Path
    split: Split

    def __getitem__(self, name):
        return read(self.out / f"{name}.csv")

    @property
    def rows(self):
        """Every row, with its label and its part."""
        test = self["test"].merge(self["solution"], on=self.split.task.id_column)
        return pd.concat([self["train"].assign(Usage="Train"), test], ignore_index=True)

    @property
    def sizes(self):
        return [part.rows for part in self.split.report.parts]

    @property
    def findings(self):
        return [(finding.kind, finding.column) for finding in self.split.report.findings]


def make(folder, frame, *, seed=1, index=False, out="out", **choices):
    plan = Plan(**{"targets": ("y",), "metric": "accuracy", **choices})
    path = save(frame, folder / "table.csv", index=index)
    return Made(folder / out, split(path, plan, out=folder / out, seed=seed))
