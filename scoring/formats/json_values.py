"""Parses a file that is one JSON value, in any encoding that a table may have."""

import json
from collections.abc import Callable
from typing import Any

from scoring.formats.texts import Texts
from scoring.tables.errors import InvalidFile, refusing_damage


class SeveralValues(InvalidFile):
    """More follows the first value, as in JSON Lines."""


def parsed(texts: Texts, number: int, decode: Callable[[str], Any] = json.loads) -> Any:
    content, name = texts.limited(number), texts.named(number)
    if sum(map(content.count, (b",", b"[", b"{"))) > texts.most_items:
        raise InvalidFile(
            f"{name} has over {texts.most_items:,} commas and brackets. Use fewer rows."
        )
    try:
        # JSON may be one long line, which the reader of tables would refuse.
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = texts.decoded(number, content).decode()
    with refusing_damage(f"{name} is JSON that is nested too deeply, or damaged. Write it again."):
        try:
            return decode(text)
        except json.JSONDecodeError as error:
            refusal = SeveralValues if error.msg == "Extra data" else InvalidFile
            raise refusal(
                f"{name} is damaged or cut off: its JSON breaks on line {error.lineno:,}, at "
                f"character {error.colno:,}. Write it again."
            ) from None
