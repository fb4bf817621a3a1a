"""A header with another separator than its rows, or with more headings than they have cells."""

import pandas as pd
import pytest

from scoring import load_solution
from scoring.tables import preview, read_table
from tests.scoring.saving import refusal, save

CELLS = {"id": ["a1", "b2", "c3"], "y": ["3", "0", "4"]}


def rows(separator, end="\n"):
    return "".join(f"{name}{separator}{y}{end}" for name, y in zip(*CELLS.values(), strict=True))


@pytest.fixture
def key(tmp_path):
    path = tmp_path / "solution.csv"
    pd.DataFrame(CELLS).assign(Usage=["Public", "Public", "Private"]).to_csv(path, index=False)
    return lambda metric="accuracy": load_solution(path, metric)


@pytest.mark.parametrize(
    "text",
    [
        "id \t y \n" + rows(" , ", " \n"),
        "\ufeffid\ty\r\n" + rows(",", "\r\n"),
        "id,y\n" + rows("\t"),
        "id;y\n" + rows(","),
        "id,y\n" + rows(";"),
        '"id"|"y"\n' + rows(","),
    ],
)
def test_a_header_may_have_another_separator_than_the_rows(tmp_path, key, text):
    path = save(tmp_path, text)

    assert read_table(path).cells.to_pydict() == preview(path).cells.to_pydict() == CELLS
    assert key().score(path) == 1


def test_expected_names_are_a_header_even_with_spaces_between_them(tmp_path, key):
    assert key().score(save(tmp_path, "id y\n" + rows(","))) == 1


@pytest.mark.parametrize("title", ["Results; final", "Results|final", "Results\t2030", "Two words"])
def test_a_title_with_a_separator_stays_a_title(tmp_path, title):
    assert read_table(save(tmp_path, f"{title}\nid,y\n{rows(',')}")).cells.to_pydict() == CELLS


def test_rows_that_two_separators_fit_are_not_guessed_at(tmp_path, key):
    path = save(tmp_path, "id\ty\n" + rows(";", ",0\n"))

    for read in (key().score, lambda path: read_table(path, expect=["id", "y"])):
        assert "tabs between its names, and the rows seem to have semicolons" in refusal(read, path)


def test_a_faulty_row_below_such_a_header_is_named(tmp_path, key):
    text = "id\ty\n" + rows(",").replace("c3,4", "c3,4,5")

    assert "1 row: line 4" in refusal(key().score, save(tmp_path, text))


@pytest.mark.parametrize(("last", "expect"), [("prediction", ()), ("Read", ["read"])])
def test_the_column_to_fill_in_may_have_no_cells(tmp_path, last, expect):
    table = read_table(save(tmp_path, f"id,y,{last}\n{rows(',')}"), expect=expect)

    assert table.cells.to_pydict() == CELLS | {last: [""] * 3}


def test_any_other_heading_without_cells_is_named(tmp_path):
    problem = refusal(read_table, save(tmp_path, f"id,y,z\n{rows(',')}"))

    assert "3 columns (“id”, “y” and “z”), but there are 2 cells in each of the 3 rows" in problem


def test_a_submission_with_a_heading_too_many_is_not_scored_as_empty(tmp_path, key):
    path = save(tmp_path, f"id,question,y\n{rows(',')}")

    assert "there are 2 cells in each of the 3 rows" in refusal(key("cer").score, path)


@pytest.mark.parametrize("short", [2, 200])
def test_short_rows_among_full_ones_are_refused(tmp_path, short):
    text = "id,x,prediction\n" + "".join(f"a{n},1\n" for n in range(short)) + "b,1,0\nc,2,1\n"

    assert f"different in {short} rows: lines 2" in refusal(read_table, save(tmp_path, text))
