import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.tables.cells import canonical, missing, number_text, numbers


def test_none_is_a_class_and_na_is_not():
    column = pa.chunked_array([["", "NA", "#N/A"], ["None", "0", "na"]])

    assert missing(column).tolist() == [True] * 3 + [False] * 3


@pytest.mark.parametrize("other", ["7", "word"])
def test_a_cell_reads_the_same_whatever_stands_beside_it(other):
    column = pa.array(["1e+05", "+.5", "5.", "inf", "1e999", "nan", other])

    np.testing.assert_array_equal(numbers(column)[:6], [1e5, 0.5, 5, np.nan, np.nan, np.nan])


@pytest.mark.parametrize(
    ("spelling", "meaning"),
    [
        ("12.0", "12"),
        ("100.", "100"),
        ("1e+05", "100000"),
        ("8.920000000000000000e+02", "892"),
        ("1.000000000000000000e+10", "10000000000"),
        ("-0.0", "0"),
        (".0", "0"),
        (".50", "0.5"),
        ("007", "007"),
        ("007.0", "007.0"),
        ("0e12", "0e12"),
        ("1e-999", "1e-999"),
        ("12345678901234567891", "12345678901234567891"),
        ("12345678901234567891.0", "12345678901234567891"),
        ("1.23457E+17", "1.23457E+17"),
        ("cafe\u0301", "café"),
    ],
)
def test_one_spelling_for_each_value(spelling, meaning):
    assert canonical(pa.chunked_array([["x"], [spelling]])).to_pylist() == ["x", meaning]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False)))
def test_spelling_never_changes_a_number(values):
    texts = number_text(pa.array(values, pa.float64()))

    assert numbers(texts).tolist() == values
    assert numbers(canonical(texts)).tolist() == values


def test_an_accent_is_joined_to_its_letter_far_down_a_column():
    column = pa.array(["é"] * 2500 + ["e\u0301", "👍"])

    assert canonical(column).to_pylist() == ["é"] * 2501 + ["👍"]
