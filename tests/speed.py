"""Savings that apply to all tests. None changes a result, and none reaches a live server."""

import gc
import os

import pytest

from competition.core.jobs import prepare


def pytest_collection_finish():
    gc.freeze()  # The imported libraries stay, so the collector need not search them again.
    gc.set_threshold(20_000)


def pytest_runtest_protocol(item, nextitem):
    """Run each test as pytest does, but from a frame that reserves a megabyte of stack.

    CPython maps its stack in blocks of 16 kB, and unmaps each as soon as it is empty. A loop at
    the edge of a block pays two system calls and a page fault for every call that it makes.
    """
    return item.config.pluginmanager.get_plugin("runner").pytest_runtest_protocol(item, nextitem)


pytest_runtest_protocol.__code__ = pytest_runtest_protocol.__code__.replace(co_stacksize=2**17)


@pytest.fixture(scope="session", autouse=True)
def _no_waiting_for_the_disk():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield


@pytest.fixture(scope="session", autouse=True)
def _one_noise_level_for_each_table():
    """Hundreds of tests split the same table. The reference models are fitted to it once."""
    noise_level, known = prepare.noise_level, {}

    def remembered(task, train, *, rows, groups):
        key = repr(task), train.read_bytes(), tuple(rows)
        if groups is not None:
            return noise_level(task, train, rows=rows, groups=groups)
        if key not in known:
            known[key] = noise_level(task, train, rows=rows)
        return known[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prepare, "noise_level", remembered)
        yield
