"""Writing rows for a spreadsheet, in which text stays text and numbers stay numbers."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

Cell = str | int | float | None
Rows = Sequence[Sequence[Cell]]

CSV = "text/csv; charset=utf-8"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
# Text that a spreadsheet would run as a formula gets a leading apostrophe. So does such text that
# already has apostrophes, so that `unescaped` can restore either.
_LIKE_A_FORMULA = re.compile(r"[\s']*[=+@-]")


@dataclass(frozen=True)
class Sheet:
    name: str
    content_type: str
    content: bytes


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return f"'{cell}" if isinstance(cell, str) and _LIKE_A_FORMULA.match(cell) else cell


def unescaped(cell: str) -> str:
    """The text that `as_csv` wrote as this cell."""
    return cell.removeprefix("'") if _LIKE_A_FORMULA.match(cell) else cell


def as_csv(name: str, rows: Rows, *, encoding: str = "utf-8-sig") -> Sheet:
    """Excel and Word take a file for UTF-8 only if it starts with the byte order mark."""
    text = io.StringIO()
    csv.writer(text).writerows([_csv_cell(cell) for cell in row] for row in rows)
    return Sheet(name, CSV, text.getvalue().encode(encoding))


def as_xlsx(name: str, rows: Rows) -> Sheet:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            for place, cell in enumerate(row):
                if isinstance(cell, str) and cell.startswith("<r>"):
                    # In one piece, XlsxWriter would take it for its own XML.
                    sheet.write_rich_string(number, place, cell[0], cell[1], cell[2:])
                elif cell is not None and cell != "":
                    write = sheet.write_string if isinstance(cell, str) else sheet.write_number
                    write(number, place, cell)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 1)
        sheet.autofit()
    return Sheet(name, XLSX, content.getvalue())
