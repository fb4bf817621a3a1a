"""A hash table of texts that is built once and searched a whole column at a time.

Arrow's `index_in` builds its table anew for every call, which makes a whole score about three
times as slow: see `shortcuts` in benchmarks/scoring_speed.py.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring.tables.cells import characters, positions

_LONGEST = 127
_SLOTS_PER_TEXT = 3
_BATCH = 2**16
_MOST_THREADS = 4
_MIX = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], dtype=np.uint64)

Words = NDArray[np.uint64]


class Lookup:
    """Open addressing over distinct texts. A hit is compared byte for byte, so it is exact."""

    def __init__(self, texts: Any) -> None:
        self._texts = texts
        self._longest = pc.max(pc.binary_length(texts)).as_py() or 0
        if self._longest > _LONGEST:
            return
        self._bits = (_SLOTS_PER_TEXT * len(texts) + 1).bit_length()
        self._words = self._as_words(texts)
        # A spare slot for each text means that no search runs off the end.
        self._slots = np.full(2**self._bits + len(texts) + 1, -1, dtype=np.int32)
        homes = self._home_slots(self._words)
        order = np.argsort(homes)
        rank = np.arange(len(texts))
        self._slots[np.maximum.accumulate(homes[order] - rank) + rank] = order

    def places(self, column: Any) -> NDArray[Any]:
        """The index of each cell of a chunked array among the texts, or -1."""
        if self._longest > _LONGEST or not len(self._texts) or not len(column):
            return positions(column, self._texts)
        batches = [batch.column(0) for batch in pa.table({"": column}).to_batches(_BATCH)]
        if len(batches) == 1:
            return self._search(batches[0])
        with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
            return np.concatenate(list(pool.map(self._search, batches)))

    def _search(self, texts: Any) -> NDArray[np.int32]:
        words = self._as_words(texts)
        slots = self._home_slots(words)
        places = self._slots.take(slots)
        rows = np.flatnonzero(self._holds_other_text(places, words))
        while len(rows):
            slots[rows] += 1
            places[rows] = found = self._slots.take(slots[rows])
            rows = rows[self._holds_other_text(found, words.take(rows, axis=0))]
        return places

    def _holds_other_text(self, places: NDArray[np.int32], words: Words) -> NDArray[np.bool_]:
        unequal = self._words.take(places, axis=0) != words
        differs: NDArray[np.bool_] = unequal[:, 0]
        for column in unequal.T[1:]:
            differs = differs | column
        return differs & (places >= 0)

    def _as_words(self, texts: Any) -> Words:
        """Each text padded with zeros to a fixed number of 64-bit words, ending in its length."""
        width = self._longest // 8 + 1
        data, bounds = characters(texts)
        padded = np.concatenate([data, np.zeros(8 * width + 8, np.uint8)])
        at_every_byte: Words = np.ndarray(len(padded) - 7, "<u8", padded.data, strides=(1,))
        starts, lengths = bounds[:-1].astype(np.intp), np.diff(bounds)
        words = np.empty((len(texts), width), dtype=np.uint64)
        for word in range(width):
            keep = _FIRST_BYTES.take(lengths - 8 * word, mode="clip")
            words[:, word] = at_every_byte[8 * word :][starts] & keep
        # A text too long for the words gets the top bit, which no known length has.
        marks = np.where(lengths > self._longest, _LONGEST + 1, lengths).astype(np.uint64)
        words[:, -1] |= marks << np.uint64(56)
        return words

    def _home_slots(self, words: Words) -> NDArray[np.int64]:
        mixed = np.zeros(len(words), dtype=np.uint64)
        for column in words.T:
            mixed ^= column
            mixed *= _MIX
            mixed ^= mixed >> np.uint64(32)
        mixed *= _MIX
        return (mixed >> np.uint64(64 - self._bits)).view(np.int64)
