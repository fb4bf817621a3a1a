"""The cache that web processes share, on the disk and in Redis."""

import multiprocessing

import pytest
from django.core.cache import cache

from competition.infra.cache import count_try, refund_try
from tests.services import Redis
from tests.world import later


def use(settings, location):
    settings.CACHES = {"default": {**settings.CACHES["default"], "LOCATION": str(location)}}


@pytest.fixture(params=["disk", "redis"])
def shared(request, settings, tmp_path):
    if request.param == "disk":
        yield use(settings, tmp_path)
    else:
        with Redis() as redis:
            yield use(settings, redis.url)


def race(_):
    return [(count_try("tries", seconds=60), cache.add(f"once-{n}", True)) for n in range(25)]


@pytest.mark.processes
def test_counts_are_exact_among_processes_and_outlast_them(shared):
    with multiprocessing.get_context("fork").Pool(4) as pool:
        runs = pool.map(race, range(4), chunksize=1)
    numbers, added = zip(*(pair for run in runs for pair in run), strict=True)

    assert sorted(numbers) == list(range(1, 101))
    assert sum(added) == 25
    refund_try("tries")
    assert count_try("tries", seconds=60) == 100


def test_a_count_ends():
    assert [count_try("tries", seconds=60) for _ in range(2)] == [1, 2]
    with later(seconds=61):
        assert count_try("tries", seconds=60) == 1


@pytest.mark.processes
def test_limits_go_on_without_redis(settings, caplog):
    with Redis() as redis:
        use(settings, redis.url)
        cache.set("snapshot", "rows")

    assert cache.get("snapshot") is None
    assert [count_try("tries", seconds=60) for _ in range(3)] == [1, 2, 3]
    assert caplog.text.count("The shared cache failed") == 1
