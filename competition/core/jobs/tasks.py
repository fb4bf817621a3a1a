"""The Celery tasks. Each gets the id of a row, and a repeated message does nothing."""

from django.db import close_old_connections

from competition.core.jobs import handlers, score
from competition.infra.celery import app


# Past the limit the process is killed, which counts as a death of its worker.
@app.task(name="evaluate", time_limit=600)
def evaluate(evaluation_id: int) -> None:
    close_old_connections()  # The database may have been restarted since the last task.
    score.evaluate(evaluation_id)


@app.task(name="run_job", time_limit=6 * 3600)
def run_job(job_id: int) -> None:
    close_old_connections()
    handlers.run(job_id)
