"""groups.npz: which rows a split kept together. It is as secret as the labels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from scoring.resampling import Groups

FILE = "groups.npz"


@dataclass(frozen=True)
class SplitGroups:
    """The group or time of each row, as a number. Those of train and test are not comparable."""

    test: Groups  # in the order of solution.csv
    train: Groups | None  # in the order of train.csv

    def write(self, folder: Path) -> None:
        train = self.train.labels if self.train else np.empty(0, int)
        np.savez(folder / FILE, test=self.test.labels, train=train, in_time=self.test.in_time)

    @classmethod
    def read(cls, path: Path) -> Self:
        with np.load(path) as stored:
            in_time, train = bool(stored["in_time"]), stored["train"]
            return cls(
                Groups(stored["test"], in_time), Groups(train, in_time) if len(train) else None
            )
