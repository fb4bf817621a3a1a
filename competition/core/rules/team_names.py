"""Comparing team names, and making default ones."""

import unicodedata
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from itertools import count

MAX_LENGTH = 60
# Phones and word processors turn one of these into another.
APOSTROPHES = dict.fromkeys(map(ord, "\u2018\u2019\u201b\u02bc\u00b4\u2032`"), "'")


def tidy(name: str) -> str:
    """The name with normalized Unicode and spaces, and without unprintable characters."""
    words = unicodedata.normalize("NFC", name).split()
    return " ".join(filter(None, ("".join(filter(str.isprintable, word)) for word in words)))


@lru_cache(maxsize=2**14)
def folded(name: str) -> str:
    """A key that is equal for names that differ only in case, spacing or kind of apostrophe."""
    return tidy(name).casefold().translate(APOSTROPHES)


def matches(wanted: str, names: Iterable[tuple[int, str]]) -> list[int]:
    """The ids of the names that equal `wanted` when folded. An exact match comes first."""
    same = [(name != tidy(wanted), pk) for pk, name in names if folded(name) == folded(wanted)]
    return [pk for _, pk in sorted(same)]


def default_names(taken: Container[str], *, start: int) -> Iterator[str]:
    """Default names, which say nothing of who is in a team. `taken` holds folded names."""
    return (f"Team {number}" for number in count(start) if f"team {number}" not in taken)


def from_roster_name(roster_name: str, taken: Container[str]) -> str:
    """The roster's name cut to length, with a number added if that name is taken."""
    name = tidy(roster_name)
    ends = (f" ({number})" if number > 1 else "" for number in count(1))
    names = (name[: MAX_LENGTH - len(end)].rstrip() + end for end in ends)
    return next(name for name in names if folded(name) not in taken)
