"""Unicode classes in regular expressions, narrowed to the characters that a column has.

Arrow compiles a pattern for each call. With a class such as all letters that takes a millisecond,
and a table may have 10,000 columns.
"""

from functools import lru_cache
from typing import Any

import pyarrow as pa

from scoring.tables.cells import characters, matches, unchunked

_ASCII = frozenset(range(128))
_BLOCK = 256
_NOTHING = r"[^\x00-\x{10ffff}]"


class Alphabet:
    """ASCII, and the other characters in a column."""

    def __init__(self, column: Any) -> None:
        data = characters(unchunked(column))[0]
        self._others = frozenset(map(ord, set(data[data > 127].tobytes().decode())))

    def narrow(self, character_class: str) -> str:
        """A small class that matches the same characters of this alphabet."""
        return _narrowed(character_class, self._others)


@lru_cache(maxsize=32)
def _narrowed(character_class: str, others: frozenset[int]) -> str:
    codes = [
        code
        for code in sorted(_ASCII | others)
        if code in _members(character_class, code // _BLOCK)
    ]
    return "[" + "".join(rf"\x{{{code:x}}}" for code in codes) + "]" if codes else _NOTHING


@lru_cache(maxsize=512)
def _members(character_class: str, block: int) -> frozenset[int]:
    codes = range(block * _BLOCK, (block + 1) * _BLOCK)
    found = matches(pa.array(map(chr, codes), pa.string()), character_class)
    return frozenset(code for code, is_member in zip(codes, found, strict=True) if is_member)
