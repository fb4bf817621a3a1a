"""Finds the hidden labels and test rows that a text quotes, in any layout, case or punctuation."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.leaks.gate.pairing import Hidden

# A cell is recognised by its first words. One with fewer than SURE_WORDS may occur by chance.
FIRST_WORDS, SURE_WORDS = 8, 4
# A handout may show a few rows.
MOST_QUOTED = 10
_SAMPLED_ROWS, _SAMPLED_TEXTS = 5000, 500
_WORD = re.compile(r"\w+(?:\.\d+)?")

Phrase = tuple[str, ...]


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _phrases(columns: Iterable[pa.Array]) -> set[Phrase]:
    cells = (cell for column in columns for cell in pc.unique(column).to_pylist())
    return {tuple(words(cell[:200])[:FIRST_WORDS]) for cell in cells} - {()}


def _is_distinctive(phrase: Phrase) -> bool:
    """Whether it is several words, or a code such as p4898 or 0.73125. An integer is too common."""
    return len(phrase) > 1 or bool(re.fullmatch(r"(?=.*\d)(?=.*\D).{5,}", phrase[0]))


class Quotes:
    def __init__(self, hidden: Hidden) -> None:
        self._hidden = hidden

    @cached_property
    def _labels(self) -> set[Phrase]:
        """The distinctive labels that no train row has. Classes are not secret, so give none."""
        hidden = self._hidden
        scored = hidden.cells.filter(hidden.scored)
        labels = _phrases(scored[name][:_SAMPLED_ROWS] for name in hidden.targets)
        if len(labels) < len(scored[:_SAMPLED_ROWS]) / 3:
            return set()
        return set(filter(_is_distinctive, labels - self._in_train(hidden.targets)))

    @cached_property
    def _rows(self) -> set[Phrase]:
        """The phrases that identify test rows: the ids, and features that few rows share."""
        hidden = self._hidden
        known = {} if hidden.test is None else {n: hidden.test[n] for n in hidden.test.column_names}
        known = {name: column[:_SAMPLED_ROWS] for name, column in [*known.items(), *hidden.ids]}
        rare = [name for name, cells in known.items() if len(pc.unique(cells)) > len(cells) / 10]
        # Numbers are left to `runs`, which finds them however they are rounded.
        rare = [
            name for name in rare if re.search(r"[^\d\W]", "".join(known[name][:20].to_pylist()))
        ]
        rows = set(filter(_is_distinctive, _phrases(known[name] for name in rare)))
        return rows and rows - self._in_train(rare)

    def _in_train(self, names: Iterable[str]) -> set[Phrase]:
        train = self._hidden.train or pa.table({})
        return _phrases(train[name] for name in names if name in train.column_names)

    @cached_property
    def _lengths(self) -> dict[str, set[int]]:
        by_first_word: dict[str, set[int]] = {}
        for phrase in self._labels | self._rows:
            by_first_word.setdefault(phrase[0], set()).add(len(phrase))
        return by_first_word

    def found_in(self, text: str) -> set[Phrase]:
        if not text.strip() or not self._lengths:
            return set()
        text_words = words(text)
        phrases = (
            tuple(text_words[place : place + length])
            for place, word in enumerate(text_words)
            for length in self._lengths.get(word, ())
        )
        return {phrase for phrase in phrases if phrase in self._labels or phrase in self._rows}

    def has_most_labels(self, found: set[Phrase]) -> bool:
        """Whether `found` has most of the labels, apart from those that the test rows quote too."""
        sure = {phrase for phrase in found & self._labels if len(phrase) >= SURE_WORDS}
        if len(sure) < max(SURE_WORDS, len(self._labels) / 2) or self._hidden.test is None:
            return False
        cells = (column[:_SAMPLED_ROWS].to_pylist() for column in self._hidden.test.columns)
        released = self.found_in("\n".join(cell for column in cells for cell in column))
        return len(sure - released) >= len(self._labels) / 2

    def name_own_label(self, texts: Mapping[int, str]) -> bool:
        """Whether the texts of test rows hold their own label far more often than another row's."""
        rows = [row for row in texts if self._hidden.scored[row]][:_SAMPLED_TEXTS]
        if len(rows) < MOST_QUOTED:
            return False
        text_words = [set(words(texts[row])) for row in rows]
        for name in self._hidden.targets:
            labels = [set(words(cell)) for cell in self._hidden.cells[name].take(rows).to_pylist()]
            others = [labels[place] for place in np.random.default_rng(0).permutation(len(rows))]
            own, by_chance = (sum(map(set.issubset, sets, text_words)) for sets in (labels, others))
            if own - by_chance > max(SURE_WORDS, (len(rows) - by_chance) / 2):
                return True
        return False

    def are_many(self, found: set[Phrase], *, only_labels: bool = False) -> bool:
        most = min(MOST_QUOTED, len(self._hidden.cells) // 2)
        if only_labels:  # Among many train rows, some have a test row's label by chance.
            return len(found & self._labels) > max(most, len(self._labels) / 2)
        return len(found) > most
