"""Recognises id columns by their names."""

import re
from collections.abc import Sequence

from scoring.tables.errors import InvalidFile
from scoring.tables.messages import some

_ID = re.compile(r"(?i:(.*[^a-z])?(uu|gu)?id|id[^a-z].*)|.*[a-z]I[dD]")


def is_id_name(name: str) -> bool:
    return bool(_ID.fullmatch(name))


def rival_ids(names: Sequence[str]) -> list[str]:
    """The columns that are named like ids, if there are several and none is named just `id`."""
    named = list(filter(is_id_name, names))
    return named if len(named) > 1 and "id" not in map(str.casefold, named) else []


def require_unambiguous_id(names: Sequence[str], *, has_targets: bool) -> None:
    """InvalidFile if several columns of a solution could be its id.

    If there are only two columns and no target is named, the second is the target.
    """
    if (rivals := rival_ids(names)) and (has_targets or len(names) > 2):
        raise InvalidFile(
            f"{some(rivals)} could each be the id. Name the id column and the target. "
            "If they identify a row only together, name them all as the id."
        )
