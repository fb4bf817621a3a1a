"""Sorting names. It is done in Python, since databases differ in their order."""

import unicodedata
from functools import lru_cache

from competition.core.rules.team_names import folded

# Latin letters that Unicode does not take apart into a plain letter and a mark.
_PLAIN = str.maketrans(
    {"æ": "ae", "ð": "d", "đ": "d", "ħ": "h", "ı": "i", "ł": "l", "ø": "o", "œ": "oe", "þ": "th"}
)


@lru_cache(maxsize=2**14)
def alphabetical(name: str) -> tuple[str, str]:
    """A sort key in which accents, case and apostrophes only break ties."""
    letters = unicodedata.normalize("NFKD", folded(name)).translate(_PLAIN)
    kept = (one for one in letters if one != "'" and not unicodedata.combining(one))
    return "".join(kept), name
