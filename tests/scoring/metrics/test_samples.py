"""The names that a metric plug-in's `formula` may use."""

import numpy as np

from scoring.metrics import Sample


def test_a_sample_has_what_the_manual_promises():
    sample, values = Sample(np.array([[2, 0, 1]])), np.array([1.0, 5.0, 4.0])

    assert (sample.counts.tolist(), sample.size.tolist()) == ([[2, 0, 1]], [3])
    assert (sample.total(values).tolist(), sample.mean(values).tolist()) == ([6], [2])
    assert sample.centred(values).tolist() == [[-1, 3, 2]]
    assert sample.tally(np.array([1, 0, 1]), 2).tolist() == [[0, 3]]
    assert sample.of(np.array([2, 0])).tolist() == [[1, 2]]
