"""The thread that renews leases."""

import threading

from competition.infra.repeater import Repeater


def test_short_blocks_make_no_call_and_share_a_thread():
    repeater, calls = Repeater(), []
    with repeater.repeating(lambda: calls.append("outer"), seconds=60):
        threads = set(threading.enumerate())
        for _ in range(20):
            with repeater.repeating(lambda: calls.append("inner"), seconds=60):
                assert set(threading.enumerate()) <= threads

    assert calls == []


def test_a_call_is_repeated_while_a_later_one_waits_and_after_it_fails():
    repeater, calls = Repeater(), threading.Semaphore(0)

    def fail():
        calls.release()
        raise OSError

    with repeater.repeating(print, seconds=600), repeater.repeating(fail, seconds=0.001):
        assert all(calls.acquire(timeout=30) for _ in range(3))


def test_the_thread_ends_after_the_last_block_and_starts_again():
    repeater = Repeater()
    for _ in range(2):
        callers, called = [], threading.Event()

        def note(callers=callers, called=called):
            callers.append(threading.current_thread())
            called.set()

        with repeater.repeating(note, seconds=0.001):
            assert called.wait(30)
        callers[0].join(30)

        assert not callers[0].is_alive()
