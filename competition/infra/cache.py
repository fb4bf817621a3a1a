"""The cache that all web processes share, for rate limits and board snapshots.

It is in Redis, or else in the data folder. Both make `add` and `incr` atomic, which is what keeps
a limit exact under a race.
"""

import logging
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache as memoize
from typing import Any

from diskcache import DjangoCache
from django.core.cache import cache
from django.core.cache.backends.base import BaseCache
from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache

logger = logging.getLogger(__name__)

# A frozen Redis costs each caller a second, so after a failure it is not tried for a while.
PAUSE_SECONDS = 4
_avoided_until: dict[str, float] = {}


@memoize  # For each process, so that a request need not open a connection.
def _store(location: str) -> BaseCache:
    if "://" in location:
        waits = {"socket_timeout": 1, "socket_connect_timeout": 1}
        return RedisCache(location, {"KEY_PREFIX": "shakeup", "OPTIONS": waits})
    on_disk: BaseCache = DjangoCache(location, {"SHARDS": 1, "DATABASE_TIMEOUT": 1})
    return on_disk


def _errors(location: str) -> tuple[type[Exception], ...]:
    if "://" in location:
        from redis import RedisError  # A server without Redis saves 7 MB.

        return RedisError, OSError
    return sqlite3.Error, OSError


def _with_fallback(name: str) -> Callable[..., Any]:
    def call(self: "SharedCache", *arguments: Any, **options: Any) -> Any:
        if time.monotonic() >= _avoided_until.get(self.location, 0):
            try:
                return getattr(_store(self.location), name)(*arguments, **options)
            except _errors(self.location) as error:
                logger.warning("The shared cache failed (%s).", type(error).__name__)
                _avoided_until[self.location] = time.monotonic() + PAUSE_SECONDS
        return getattr(self.fallback, name)(*arguments, **options)

    return call


class SharedCache(BaseCache):
    """While the store is down, each process uses its own memory, so that pages keep working."""

    def __init__(self, location: str, params: dict[str, Any]) -> None:
        super().__init__(params)
        self.location = location
        self.fallback = LocMemCache(location, {"OPTIONS": {"MAX_ENTRIES": 50_000}})

    add = _with_fallback("add")
    get = _with_fallback("get")
    set = _with_fallback("set")
    touch = _with_fallback("touch")
    incr = _with_fallback("incr")
    delete = _with_fallback("delete")
    clear = _with_fallback("clear")


def count_try(key: str, *, seconds: float) -> int:
    """Count a try, and return the number of tries within `seconds` of the first. Safe in a race."""
    while True:
        cache.add(key, 0, seconds)
        with suppress(ValueError):  # The count has just expired.
            number = cache.incr(key)
            if number == 1:
                cache.touch(key, seconds)  # Redis may have recreated the key without an expiry.
            return number


def refund_try(key: str) -> None:
    """Take back a try that has turned out not to count."""
    with suppress(ValueError):
        cache.decr(key)
