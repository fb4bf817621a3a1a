"""Whether the quotation marks of a TSV enclose cells, or are part of its text.

Spreadsheets, pandas and R quote a TSV as they do a CSV. Most other programs never quote one, so
a text that starts with a quotation mark would swallow the rows up to the next.
"""

import re

_CELL = rb' *+(?:"(?:[^"\n]++|"")*+" *+|(?!")[^\t\n]*+)'
_VALID_CELLS = re.compile(rb"(?:%s(?:[\t\n]|\Z))*+" % _CELL)
_QUOTED_HEADER = re.compile(rb'(?=\s*")%s(?:\t%s)*+\n' % (_CELL, _CELL))
_QUOTED = re.compile(rb' *"(?:[^"]++|"")*+(?P<closed>" *(?=[\t\n]|\Z))?')


def quotes_are_text(text: bytes, *, cut: bool, prose: bool) -> bool:
    """Whether some cell starts with a quotation mark that no quoting CSV writer would produce.

    Without `prose`, only a mark that would join lines counts, and not one as in `"Yes" she said`.
    """
    if b'"' not in text or _QUOTED_HEADER.match(text):
        return False
    place = 0
    while (valid := _VALID_CELLS.match(text, place)) and (cell := _QUOTED.match(text, valid.end())):
        if cell["closed"]:
            if _joins_rows(text, *cell.span()):
                return True
        elif cut and cell.end() == len(text):
            return False
        elif prose or b"\n" in cell[0]:
            return True
        place = cell.end() + 1
    return False


def _joins_rows(text: bytes, start: int, end: int) -> bool:
    """Whether each line that a quoted cell spans would be a complete row by itself."""
    first, last = text.rfind(b"\n", 0, start) + 1, text.find(b"\n", end)
    last = len(text) if last < 0 else last
    tabs = text.count(b"\t", first, start) + text.count(b"\t", end, last)
    lines = text[first:last].split(b"\n")
    return tabs > 0 and all(line.count(b"\t") == tabs for line in lines if line)
