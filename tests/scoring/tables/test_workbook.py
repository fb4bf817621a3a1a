import datetime
import zipfile

import pytest
import xlsxwriter

from scoring.tables import read_table
from tests.scoring.saving import SAMPLE, refusal, save, xlsx, zipped


def workbook(folder, *sheets):
    with xlsxwriter.Workbook(folder / "file", {"default_date_format": "yyyy-mm-dd"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return folder / "file"


def edited(folder, old, new):
    with zipfile.ZipFile(save(folder, xlsx(SAMPLE))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old in parts["xl/worksheets/sheet1.xml"]
    return save(folder, zipped({name: part.replace(old, new) for name, part in parts.items()}))


def test_values_become_the_text_a_person_expects(tmp_path):
    row = [12.0, 0.1, "007", True, datetime.date(2024, 1, 31), 123456789012345]
    table = read_table(workbook(tmp_path, [], [["Title"], [], list("abcdef"), row]))

    assert list(table.cells.to_pylist()[0].values()) == [
        *("12", "0.1", "007", "True", "2024-01-31", "123456789012345")
    ]
    assert table.line(0) == 4


def test_several_filled_sheets_are_not_guessed_between(tmp_path):
    path = workbook(tmp_path, [["a"], [1]], [["b"], [2]])

    assert "2 filled sheets: “Sheet1” and “Sheet2”" in refusal(read_table, path)


def test_a_wrong_stated_size_loses_no_row(tmp_path):
    assert read_table(edited(tmp_path, b'ref="A1:C4"', b'ref="A1"')).cells.shape == (3, 3)


def test_a_cell_beside_the_table_is_not_dropped_silently(tmp_path):
    path = workbook(tmp_path, [["a", "b"], *[[1, 2]] * 100, [1, 2, 3]])

    assert "right of the table on line 102" in refusal(read_table, path)


def test_a_repeated_text_counts_towards_the_limit(tmp_path):
    path = workbook(tmp_path, [["a"], *[["x" * 30_000]] * 50])

    assert "too large" in refusal(read_table, path, max_bytes=2**20)


@pytest.mark.parametrize(
    ("row", "cause"),
    [(b"<row>" + b"<c/>" * 1_200_000 + b"</row>", "too large"), (b'<row r="99999999"/>', "rows")],
    ids=["wide", "far"],
)
def test_a_row_that_no_spreadsheet_writes_is_refused(tmp_path, row, cause):
    assert cause in refusal(read_table, edited(tmp_path, b"</sheetData>", row + b"</sheetData>"))
