import datetime
import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from scoring.tables import read_table
from tests.scoring.saving import refusal


def stored(folder, values, **options):
    pq.write_table(pa.table({"n": range(len(values)), "x": values}), folder / "file", **options)
    return folder / "file"


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([1.0, 0.1 + 0.2, None, float("nan")], ["1", "0.30000000000000004", "", ""]),
        ([123456789012.0], ["123456789012"]),
        (pa.array([0.1], pa.float32()), ["0.1"]),
        ([2**62 + 1, None], ["4611686018427387905", ""]),
        ([True, False, None], ["True", "False", ""]),
        (["007", "NA", None], ["007", "NA", ""]),
        (pa.array(["a", "b", "a"]).dictionary_encode(), ["a", "b", "a"]),
        (pa.array(["a", "b"], pa.large_string()), ["a", "b"]),
        ([None, None], ["", ""]),
        ([decimal.Decimal("1.50")], ["1.50"]),
        ([datetime.date(2024, 1, 31)], ["2024-01-31"]),
        (pd.to_datetime(["2024-01-31"]), ["2024-01-31"]),
        (
            pd.to_datetime(["2024-01-31 00:00", "2024-01-31 09:30"]),
            ["2024-01-31 00:00:00", "2024-01-31 09:30:00"],
        ),
        ([[1, 2], [], None], ["[1, 2]", "[]", ""]),
        ([["a", "b"], ["c"], ["a"]], ['["a", "b"]', '["c"]', '["a"]']),
    ],
)
def test_values_become_the_text_a_person_expects(tmp_path, values, texts):
    assert read_table(stored(tmp_path, values, row_group_size=2)).cells["x"].to_pylist() == texts


def test_delta_encoded_text_is_read(tmp_path):
    options = {"use_dictionary": False, "column_encoding": {"x": "DELTA_BYTE_ARRAY"}}

    assert read_table(stored(tmp_path, ["ab", "ac"], **options)).cells["x"][1].as_py() == "ac"


def test_a_saved_index_gets_a_usable_name(tmp_path):
    pd.DataFrame({"y": [1, 2, 3]}, index=[5, 3, 9]).to_parquet(tmp_path / "file")

    assert read_table(tmp_path / "file").unnamed == ("row_index",)


def test_nested_values_are_refused_by_name(tmp_path):
    assert "“x” holds nested" in refusal(read_table, stored(tmp_path, [{"a": 1}]))


@pytest.mark.parametrize(
    "values",
    [["x" * 1000] * 2000, [["x" * 1000] * 1000] * 2, [np.zeros(200_000)]],
    ids=["texts", "lists-of-texts", "lists-of-numbers"],
)
def test_repeated_values_count_towards_the_limit(tmp_path, values):
    path = stored(tmp_path, values)

    assert path.stat().st_size < 50_000
    assert "too large" in refusal(read_table, path, max_bytes=2**20)
