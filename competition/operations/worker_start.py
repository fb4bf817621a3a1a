"""Starts the background threads in each child process of a Celery worker.

A child imports this module whether it is forked or, as on macOS, spawned.
"""

import os

from celery.signals import worker_process_init

from competition.infra import dispatch
from competition.operations import heartbeats
from competition.programs.jobs import building

QUEUE_VARIABLE = "SHAKEUP_THIS_WORKERS_QUEUE"


# In the children: a process that forks must hold no connection to SQLite.
@worker_process_init.connect
def start_threads(**_: object) -> None:
    if queue := os.environ.get(QUEUE_VARIABLE):
        heartbeats.start(queue)
    if queue == dispatch.RUNS:
        building.start()
