"""A submission of one prediction a line, with no header and no ids."""

import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from scoring.tables.archives import unpacked
from scoring.tables.decoding import read_text
from scoring.tables.errors import InvalidFile
from scoring.tables.header import HEAD_ROWS
from scoring.tables.json_rows import is_json
from scoring.tables.messages import counted, some
from scoring.tables.table import Limits, folded
from scoring.tables.unsupported_formats import refuse_wrapped
from scoring.tasks.task import Task
from scoring.tasks.wrappers import unquoted

SAMPLE = "sample_submission.txt"
_LONGEST_HEADER = 2**12


def read_lines(path: Path, task: Task, ids: pa.Array, max_bytes: int) -> pa.ChunkedArray | None:
    """A cell for each test row; None if the file is a table, whose first line names the id."""
    limits = Limits(max_bytes)
    try:
        with unpacked(path, limits) as (form, stream):
            if form != "text":
                return None
            text = read_text(stream, limits).utf8
            stream.seek(0)
            raw = stream.read()
    except (InvalidFile, MemoryError):
        raise
    except Exception:  # The table reader runs next, and tells a damaged archive from a disk error.
        return None
    # Empty lines at the end count as empty predictions, as far as they are needed.
    ends = raw[len(raw.rstrip(b"\r\n\0")) :].count(b"\n")
    filled = text.count(b"\n") + 1 if text else 0
    given = filled + (max(0, ends - 1) if text else ends)
    fits = filled <= len(ids) <= given
    if _is_table(text, task, fits=fits):
        return None
    if not fits:
        refuse_wrapped(text)
        raise InvalidFile(
            f"The file has {counted(filled if filled > len(ids) else given, 'line')}, and the test "
            f"set has {counted(len(ids), 'row')}. Write one prediction a line, in the order of "
            "test.csv, with no header, and end each line with a line break. Or send a table with "
            f"the columns {some([*task.id_columns, *task.columns], 10)}."
        )
    lines = text.decode().split("\n") + [""] * (len(ids) - max(filled, 1))
    if _start_with(lines, (own.as_py() for own in ids)):
        raise InvalidFile(
            "Each line starts with its row’s id. Remove the ids, or add a first line that names "
            f"{some([*task.id_columns, *task.columns], 10)}."
        )
    if task.unwraps:
        if any(_start_with(lines, count(first)) for first in (0, 1)):
            raise InvalidFile(
                "Each line starts with its number, like a saved index. Save the predictions "
                "alone, with index=False (row.names = FALSE in R)."
            )
        lines = unquoted(lines)
    return pa.chunked_array([pc.utf8_trim_whitespace(pa.array(lines, pa.string()))])


def write_lines(prediction: str, rows: int, path: Path) -> None:
    path.write_bytes(f"{' '.join(prediction.splitlines())}\n".encode() * rows)


def _start_with(lines: list[str], firsts: Iterable[object]) -> bool:
    pairs = zip(lines, firsts, strict=False)
    return all(line.startswith((f"{first},", f"{first}\t")) for line, first in pairs)


def _is_table(text: bytes, task: Task, *, fits: bool) -> bool:
    start = text[:_LONGEST_HEADER].decode(errors="replace").split("\n")
    # Only a file with lines to spare can have a title above its header.
    for place, line in enumerate(start[: 1 if fits else HEAD_ROWS]):
        names = {folded(name.strip("\"' ")) for name in re.split(r"[,;\t|]", line)}
        # A sentence may hold the word “id” between commas, but a header would be an extra line.
        is_header = folded(task.columns[0]) in names or not (fits or place)
        if is_header and {*map(folded, task.id_columns)} <= names:
            return True
    return is_json(text) and f'"{task.id_columns[0]}":'.encode() in text
