"""Splits an upload of LIBSVM, NumPy or R data, for the tests of these forms."""

import io

import numpy as np
import pandas as pd

from scoring.splitting import split
from scoring.splitting.plan import Plan
from scoring.splitting.sources.outline import first_look
from tests.scoring.saving import save


def npy(array):
    np.save(out := io.BytesIO(), array)
    return out.getvalue()


def npz(*unnamed, **arrays):
    np.savez(out := io.BytesIO(), *unnamed, **arrays)
    return out.getvalue()


def look(folder, content):
    return first_look(save(folder, content), max_bytes=2**30, encoding=None)


def split_of(folder, content, metric="accuracy", target="label", max_bytes=2**30, **options):
    """The split, and its train.csv and test.csv. All of its files are in the folder."""
    plan = Plan((target,), metric, **options)
    made = split(save(folder, content), plan, out=folder, seed=0, max_bytes=max_bytes)
    return made, pd.read_csv(folder / "train.csv"), pd.read_csv(folder / "test.csv")
