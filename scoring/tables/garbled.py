"""Detects mojibake: text in another encoding that was decoded as Windows-1252."""

import re
from itertools import islice
from pathlib import Path

from scoring.tables.archives import unpacked
from scoring.tables.decoding import read_text
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import quoted
from scoring.tables.table import Limits

_LINES_JUDGED = 1_000
DOUBTFUL_SHARE = 0.1
_ACCENTED = "À-ÖØ-öø-ÿŠšŒœŽžŸ"
_LETTER = f"A-Za-z{_ACCENTED}"
_SIGN = "¢£¤¥¦§¨©¬¯±³¶¸¹¼½¾÷ƒ†‡ˆ‰˜"
# Sequences that other encodings produce in Windows-1252, and that Western languages do not have.
GARBLED = re.compile(
    "|".join(
        [
            f"[¡-ª¬-º¼-ÿ]{{4}}|[{_ACCENTED}][‹›][{_ACCENTED}]",
            f"(?<![{_LETTER}])(?![þÞç])[{_ACCENTED}]{{2,}}(?![{_LETTER}])",
            f"[{_ACCENTED}][{_SIGN}]|[{_SIGN}][{_ACCENTED}]|[ƒ‚][A-Z]|[ÂÃ][¡-¿]|â€",
            f"[{_LETTER}][{_SIGN}¡¿][{_LETTER}]|[a-z]{{2}}[À-ÖØ-ÞŠŒŽŸ]",
            "ø[áí]|[a-z]ì[a-z]|[ýþð][a-z]*[çü]|[çüÇÜ][a-z ]*[ýþð]",  # Czech and Turkish
            r"[a-z]iæ\b|è[aeiouyáíýk]|È[aeiou]|ñ(sk|cz|\b)|œ[æclnw]",  # ć, č, ń and ś
        ]
    )
)


def refuse_garbled(path: Path, limits: Limits) -> None:
    """InvalidFile if the text looks garbled. For submissions, which cannot name an encoding."""
    try:
        with unpacked(path, limits) as (form, stream):
            if form != "text" or not (text := read_text(stream, limits)).guessed:
                return
    except InvalidFile:  # It has been read already, so it is in a form that is not one text.
        return
    foreign = (line.decode() for line in text.utf8.splitlines() if not line.isascii())
    lines = list(islice(foreign, _LINES_JUDGED))
    doubtful = [line[found.start() :] for line in lines if (found := GARBLED.search(line))]
    if len(doubtful) > DOUBTFUL_SHARE * len(lines):
        raise InvalidFile(
            f"The file is not Unicode, and looks garbled: {quoted(doubtful[0])}. Save it as "
            'UTF-8, in Python with encoding="utf-8".'
        )
