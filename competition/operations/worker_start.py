"""What each child process of a Celery worker does beside its tasks.

A child imports this module whether it is forked or, as on macOS, spawned.
"""

import os

from celery.signals import task_postrun, task_prerun, worker_process_init
from django.conf import settings

from competition.infra import dispatch
from competition.operations import heartbeats
from competition.operations.rest import Rest
from competition.programs.jobs import building

QUEUE_VARIABLE = "SHAKEUP_THIS_WORKERS_QUEUE"


# In the children: a process that forks must hold no connection to SQLite.
@worker_process_init.connect
def start_threads(**_: object) -> None:
    queue = os.environ.get(QUEUE_VARIABLE)
    if queue == dispatch.RUNS:
        heartbeats.start(queue)
        building.start()
    elif queue:
        # A scoring worker holds answer keys that are used again. A long job leaves nothing of use.
        rest = Rest(settings.REST_SECONDS if queue == dispatch.LIVE else 1)
        task_prerun.connect(rest.work_begins)
        task_postrun.connect(rest.work_ends)
        heartbeats.start(queue, after_each=rest.end_process_if_over)
