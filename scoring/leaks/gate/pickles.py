"""Lists the texts and numbers of a pickle from its instructions, without loading it."""

import io
import pickletools
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any

import pyarrow as pa

from scoring.tables import Table

PICKLE = re.compile(rb"\x80[\2-\5]")
_VALUES = re.compile(r".*(UNICODE|STRING|BYTES|BYTEARRAY|INT|LONG|FLOAT)\d?")
_BOOLEANS = {"NEWTRUE": True, "NEWFALSE": False}
_OPENING = ("EMPTY_LIST", "EMPTY_DICT", "EMPTY_SET")
_CLOSING = ("APPENDS", "SETITEMS", "ADDITEMS")
# NumPy describes an array of objects in about 20 values, before it lists them.
_MOST_OTHER_VALUES, _LONGEST_OTHER_VALUE = 25, 30
_MOST_RUNS = 6
# Two bytes of a pickle can repeat a text of any length.
_MOST_LISTED_BYTES = 2**28


@dataclass(frozen=True)
class Pickled:
    """The texts and numbers of a pickle, in runs that each belong to one list or dict."""

    runs: list[list[Any]]

    def tables(self) -> Iterator[Table]:
        """Each long run as a column, and as the keys and values of a dict."""
        for run in sorted(self.runs, key=len, reverse=True)[:_MOST_RUNS]:
            cells = _texts(run)
            yield Table(pa.table({"a list": cells}))
            if len(run) % 2 == 0:
                yield Table(pa.table({"its keys": cells[::2], "its values": cells[1::2]}))

    def words(self) -> pa.Array | None:
        """The texts, if they are all that it holds besides their numbers in a dict."""
        *others, run = sorted([[], *self.runs], key=len)
        rest = [value for other in others for value in other]
        if len(rest) > _MOST_OTHER_VALUES or any(len(str(v)) > _LONGEST_OTHER_VALUE for v in rest):
            return None
        words = [value for value in run if isinstance(value, str)]
        places = sorted(value for value in run if type(value) is int)
        are_places = not places or places == list(range(places[0], places[0] + len(words)))
        return _texts(words) if are_places and len(words) + len(places) == len(run) else None


def _texts(values: Sequence[Any]) -> pa.Array:
    texts = ("" if isinstance(v, bytes | bytearray) else str(v) for v in values)
    return pa.array([text.encode(errors="replace") for text in texts], pa.string())


def list_pickle(stream: IO[bytes]) -> Pickled | None:
    """What the rest of the stream holds, by its instructions; None if it cannot be listed."""
    content, runs = stream.read(), []
    rest = io.BytesIO(content)
    try:
        while rest.tell() < len(content):
            runs += _runs(rest)
    except ValueError:
        return None
    if sum(sum(map(sys.getsizeof, run)) for run in runs) > _MOST_LISTED_BYTES:
        return None
    return Pickled([run for run in runs if run])


def _runs(stream: IO[bytes]) -> list[list[Any]]:
    runs: list[list[Any]] = [[]]
    memo: dict[Any, Any] = {}
    last, value = "", None
    for instruction, argument, _ in pickletools.genops(stream):
        if (name := instruction.name) == "FRAME":
            continue
        if name == "MEMOIZE" or name.endswith("PUT"):
            memo[len(memo) if argument is None else argument] = value
            continue
        value = argument if _VALUES.fullmatch(name) else _BOOLEANS.get(name)
        value = memo.get(argument) if name.endswith("GET") else value
        # A long list is written in batches, each of which starts with a mark.
        if name in _OPENING or (last in _CLOSING and name != "MARK"):
            runs.append([])
        if value is not None:
            runs[-1].append(value)
        last = name
    return runs
