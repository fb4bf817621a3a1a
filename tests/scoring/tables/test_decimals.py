import pytest

from scoring.tables import read_table
from tests.scoring.saving import refusal, save


def table_of(column, other="1", separator=";"):
    return "".join(f"{a}{separator}{b}\n" for a, b in [("x", "z"), *((c, other) for c in column)])


@pytest.mark.parametrize(
    ("column", "other", "expected"),
    [
        (["0,5", "2", "NA", "1,5E-03"], "1", ["0.5", "2", "NA", "1.5E-03"]),
        (["0,5", "1,234"], "1", ["0.5", "1.234"]),
        (["1,234", "5"], "0,5", ["1.234", "5"]),
        (["1,234", "12,345"], "1", ["1.234", "12.345"]),
        (["1.234,5", "2.000", "3 000,25"], "1", ["1234.5", "2000", "3000.25"]),
        (["1.234", "5"], "0.5", ["1.234", "5"]),
        (["0,5", "0,7", "unknown"], "1", ["0.5", "0.7", "unknown"]),
        (["Smith, J", "1,5"], "0,5", ["Smith, J", "1,5"]),
        (["1,2", "1,2,3", "4"], "0,5", ["1,2", "1,2,3", "4"]),
    ],
)
def test_only_numeric_columns_get_points(tmp_path, column, other, expected):
    assert read_table(save(tmp_path, table_of(column, other))).cells["x"].to_pylist() == expected


@pytest.mark.parametrize(
    ("column", "other", "separator"),
    [
        (["1,234", "950"], "1", ";"),
        (["1,234", "2,500"], "0.5", ";"),
        (["1,234", "2,500"], "1", "\t"),
        (["1.234", "950"], "0,5", ";"),
        (["1.234", "0,5"], "1", ";"),
        (["1.234", "2.500"], "1", ";"),
    ],
)
def test_a_mark_that_could_group_thousands_is_not_guessed(tmp_path, column, other, separator):
    problem = refusal(read_table, save(tmp_path, table_of(column, other, separator)))

    assert f"group thousands: “{column[0]}” on line 2" in problem


def test_a_file_with_commas_between_cells_keeps_its_text(tmp_path):
    table = read_table(save(tmp_path, 'x,z\n"1,5",1.234\n'))

    assert table.cells.to_pylist() == [{"x": "1,5", "z": "1.234"}]
