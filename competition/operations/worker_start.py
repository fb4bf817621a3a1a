"""What each child process of a Celery worker does beside its tasks.

A child imports this module whether it is forked or, as on macOS, spawned.
"""

import os
import threading
import time

from celery.signals import task_postrun, task_prerun, worker_process_init

from competition.infra import dispatch
from competition.operations import heartbeats
from competition.programs.jobs import building

QUEUE_VARIABLE = "SHAKEUP_THIS_WORKERS_QUEUE"
# A process keeps the memory that its work took. So after this long without work it ends, and Celery
# forks a fresh one. Scoring workers wait longer, since they hold answer keys that are used again.
REST_SECONDS = {dispatch.LIVE: 60, dispatch.BULK: 3}


class Retirement(threading.Thread):
    """Ends the process once it has worked and then rested."""

    def __init__(self, rest_seconds: float) -> None:
        super().__init__(daemon=True)
        self.rest_seconds = rest_seconds
        self.working, self.has_worked = threading.Lock(), threading.Event()

    def task_begins(self, **_: object) -> None:
        self.working.acquire()

    def task_ends(self, **_: object) -> None:
        self.due = time.monotonic() + self.rest_seconds
        self.has_worked.set()
        self.working.release()

    def run(self) -> None:
        self.has_worked.wait()
        while True:
            with self.working:
                if (left := self.due - time.monotonic()) <= 0:
                    os._exit(0)
            time.sleep(left)


# In the children: a process that forks must hold no connection to SQLite.
@worker_process_init.connect
def start_threads(**_: object) -> None:
    if queue := os.environ.get(QUEUE_VARIABLE):
        heartbeats.start(queue)
    if queue == dispatch.RUNS:
        building.start()
    elif queue:
        retirement = Retirement(REST_SECONDS[queue])
        task_prerun.connect(retirement.task_begins)
        task_postrun.connect(retirement.task_ends)
        retirement.start()
