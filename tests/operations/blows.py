"""What a drill does to a server. Each returns once the cause is over."""

import resource
import signal
import time
from contextlib import suppress

import psutil

from tests.live import wait_for
from tests.operations.forms import is_gone, kill


def _kill_part(server, word):
    part = server.part(word)
    doomed = [part, *part.children(recursive=True)]
    kill([part])
    wait_for(lambda: all(map(is_gone, doomed)), "the orphans to end")


def worker_child(server, load):
    kill(wait_for(lambda: server.part("live").children(), "a worker's children")[:1])


def worker(server, load):
    _kill_part(server, "live")


def web(server, load):
    _kill_part(server, "web")


def sweeper(server, load):
    _kill_part(server, "sweeper")


def everything(server, load):
    server.crash()


def _until_refused(load):
    """Every student's upload is turned down, in plain words, and none is acknowledged."""
    refused = len(load.refusals)
    wait_for(lambda: len(load.refusals) > refused + 2 * len(load.students), "refusals")
    response = load.send(load.students[0], 5)
    assert response.status_code == 503
    assert "not confirmed" in response.json()["detail"]


def full_disk(server, load):
    """No process of the server may write a byte to any file."""

    def allow(size):
        for process in server.processes():
            # A sweeper that has just started tries the sandbox, which runs as another user.
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                process.rlimit(psutil.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    allow(0)
    try:
        _until_refused(load)
    finally:
        allow(resource.RLIM_INFINITY)


def redis_frozen(server, load):
    server.redis.process.send_signal(signal.SIGSTOP)
    try:
        count = len(load.acknowledged)
        time.sleep(2)  # Longer than anybody waits for Redis.
        wait_for(lambda: len(load.acknowledged) > count + 10, "uploads without Redis")
    finally:
        server.redis.process.send_signal(signal.SIGCONT)


def redis_emptied(server, load):
    worker = server.part("live")
    worker.suspend()  # So that there are messages to lose.
    try:
        count = len(load.acknowledged)
        wait_for(lambda: len(load.acknowledged) > count + 3, "uploads")
        server.redis.stop()
        server.redis.start()
    finally:
        worker.resume()


def postgres_restarted(server, load):
    server.postgres.stop()
    try:
        _until_refused(load)
        assert load.organizer.call("GET", "../../healthz").status_code == 503
    finally:
        server.postgres.start()


ON_BOTH = [worker_child, worker, web, sweeper, full_disk, everything]
ON = {
    "one-machine": ON_BOTH,
    "compose": [*ON_BOTH, redis_frozen, redis_emptied, postgres_restarted],
}
