"""Decodes many files on several cores. Pillow and zlib release the interpreter while they work."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS, _BATCH = 4, 32


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Like `map`. Only a few batches are under way at once, so a fault ends it soon."""
    threads = min(_MOST_THREADS, os.cpu_count() or 1)
    batches = [items[start : start + _BATCH] for start in range(0, len(items), _BATCH)]
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(batches), 4 * threads):
            some = batches[start : start + 4 * threads]
            for results in pool.map(lambda batch: [work(item) for item in batch], some):
                yield from results
