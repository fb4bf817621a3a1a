"""A header that does not fit its rows: it has another separator, or more headings than cells."""

from collections.abc import Mapping, Sequence

from scoring.tables.header import Rows, expected_names, is_number
from scoring.tables.messages import counted, some

SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}


def with_other_separator(
    readings: Mapping[str, Rows], expect: Sequence[str]
) -> tuple[list[str], str] | None:
    """The first line's headings and the rows' separator, if they fit together in just one way.

    `readings` are the first rows, as each separator splits them. None if the first line may be a
    title, or if its own separator fits the rows.
    """
    split = {mark: rows[0] for mark, rows in readings.items() if rows and len(rows[0]) > 1}
    if len(split) > 1:
        split.pop(" ", None)
    if len(split) != 1:
        return None
    ((own, first),) = split.items()
    header = [name for name in first if name]
    fitting = [mark for mark, rows in readings.items() if _mostly_of_width(rows[1:], len(header))]
    fitting = [mark for mark in fitting if mark != " "]
    if len(header) < 2 or len(fitting) != 1 or own in fitting:
        return None
    is_header = _is_header(header, own, readings[fitting[0]][1:], expect)
    return (header, fitting[0]) if is_header else None


def _mostly_of_width(rows: Rows, width: int) -> bool:
    return 2 * sum(len(row) == width for row in rows) > len(rows)


def _is_header(names: Sequence[str], separator: str, rows: Rows, expect: Sequence[str]) -> bool:
    """Whether these are headings, and not a title above the real header."""
    hits, hits_below = expected_names(names, expect), expected_names(rows[0], expect)
    if hits > max(1, hits_below):
        return True
    is_phrase = separator == " " or (separator != "\t" and any(" " in name for name in names))
    if hits_below or is_phrase or any(map(is_number, names)):
        return False
    numbers = [[is_number(cell) for cell in row] for row in rows]
    return any(numbers[0]) and numbers[0] in numbers[1:]


def unfilled(header: Sequence[str], rows: Rows, expect: Sequence[str]) -> int:
    """How many of the last headings have no cells because teams are to fill them in.

    Under any other heading, a short row does not show which of its cells is missing.
    """
    width = min(map(len, rows), default=len(header))
    rest = header[width:]
    if any(any(row[width:]) for row in rows):
        return 0
    if width == 1 and any(all(mark in row[0] for row in rows) for mark in "\t;,|"):
        return 0  # The cells are there, with another separator.
    is_asked = all("predict" in name.lower() or expected_names([name], expect) for name in rest)
    return len(rest) if is_asked else 0


def explained(header: Sequence[str], separator: str, row: Sequence[str], where: str) -> str:
    """The problem of a file whose rows, which are `where`, all have as many cells as this one."""
    problem = (
        f"The header has {counted(len(header), 'column')} ({some(header, 10)}), but there "
        f"{'is' if len(row) == 1 else 'are'} {counted(len(row), 'cell')} in each of the {where}."
    )
    if len(row) > len(header):
        return (
            f"{problem} Give each column a heading, or put quotation marks around a cell that "
            "holds the separator."
        )
    others = [name for mark, name in SEPARATOR_NAMES.items() if mark in row[0].strip()]
    if len(row) == 1 and others:
        return (
            f"{problem} The header has {SEPARATOR_NAMES[separator]} between its names, and the "
            f"rows seem to have {others[0]}. Use the same separator in both."
        )
    return f"{problem} Give each row a cell for each heading, or remove the headings without cells."
