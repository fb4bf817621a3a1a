"""Checks whether the tags of example files predict their labels."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from scoring.leaks.findings import Finding
from scoring.leaks.sample import Answer
from scoring.leaks.values import gives_away
from scoring.leaks.words import padded_words
from scoring.tables.messages import some

FILES_READ = 1000
_MOST_TAGS = 100
_SIGMAS = 3
_SHIFTS = 10


def leaking_tags(tags: Sequence[Mapping[str, str]], answer: Answer) -> str | None:
    """The tags that give the answer away, worded for a message; None if none do.

    The files must be in random order. Each tag is judged like a column of a table, and then all of
    a file's tags together.
    """
    names = Counter(name for own in tags for name in own).most_common(_MOST_TAGS)
    columns = {name: [own.get(name, "") for own in tags] for name, _ in names}
    if found := [name for name, cells in columns.items() if _leaks_answer(cells, answer)]:
        return f"{'tag' if len(found) == 1 else 'tags'} {some(found)}"
    together = [" ".join(own.values()) for own in tags]
    return "tags" if len(columns) > 1 and _leaks_answer(together, answer) else None


def tag_leak(what: str, which: str, *, stripped: bool, released: bool) -> Finding:
    """The finding for tags that give `what` away.

    `stripped`: the server has tried to remove them. `released`: earlier students were given them.
    """
    text = f"Teams can read {what} from the files' {which}."
    if released:
        text += " An earlier class has downloaded the test files as they are."
        return Finding("target_released", text, "Start a new competition, from other files.")
    if stripped:
        remedy = "The server cannot remove that from these files. Do so, and upload them again."
        return Finding("tag_leak", text, remedy)
    return Finding("tag_leak", text, "Remove the files' tags. Pictures and sound stay as they are.")


def _leaks_answer(cells: list[str], answer: Answer) -> bool:
    column = pa.array(cells, pa.string())
    return bool(gives_away(column, answer)) or _quotes_answer(column, answer)


def _quotes_answer(column: pa.Array, answer: Answer) -> bool:
    """Whether tags hold their own row's label more often than another row's.

    A feature may honestly do that, but a tag has no reason to.
    """
    texts, labels = padded_words(column).to_pylist(), padded_words(answer.cells).to_pylist()

    def quoting(shift: int) -> list[bool]:
        pairs = zip(texts, labels[shift:] + labels[:shift], strict=True)
        return [label != " " and label in text for text, label in pairs]

    others = np.array([quoting(shift) for shift in range(1, _SHIFTS + 1)])
    beyond_chance = sum(quoting(0)) - others.mean(axis=0).sum()
    return bool(beyond_chance > _SIGMAS * np.sqrt(others.var(axis=0, ddof=1).sum() + 1))
