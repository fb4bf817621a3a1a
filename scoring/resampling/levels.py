"""The confidence level, and the number of standard errors that it takes."""

from statistics import NormalDist

import numpy as np

from scoring.metrics import Array

NORMAL = NormalDist()
LEVEL = 0.95
TAIL = (1 - LEVEL) / 2
Z = NORMAL.inv_cdf(1 - TAIL)


def widened(z: float, units: float) -> float:
    """The replacement for the normal quantile `z` in a bootstrap of only `units` units.

    It is Student's quantile, by Fisher's series, corrected for the bootstrap's dividing by n rather
    than n - 1.
    """
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    student = sum(term / (units - 1) ** power for power, term in enumerate(terms))
    return float(student * (units / (units - 1)) ** 0.5)


def spread(values: Array) -> Array:
    """The standard deviation along the last axis, even of values whose squares would overflow."""
    unit = np.abs(values).max(axis=-1, keepdims=True)
    unit[unit == 0] = 1
    return np.asarray((values / unit).std(axis=-1, ddof=1) * unit[..., 0])
