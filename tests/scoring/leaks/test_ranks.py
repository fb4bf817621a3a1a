import numpy as np
import pandas as pd
import pytest

from scoring.leaks.ranks import ranks, stable_order


@pytest.mark.parametrize("rows", [0, 1, 3000])
def test_ties_and_gaps_are_ordered_as_numpy_does_and_ranked_as_pandas_does(rows):
    values = np.random.default_rng(0).choice([-1.5, -0.0, 0.0, 2.0, np.nan], rows)

    np.testing.assert_array_equal(stable_order(values), np.argsort(values, kind="stable"))
    np.testing.assert_array_equal(ranks(values), pd.Series(values).rank())
