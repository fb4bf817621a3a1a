"""The Celery task of the workers that run programs."""

from django.db import close_old_connections

from competition.infra.celery import app
from competition.programs.jobs import runs


@app.task(name="run_programs")
def run_programs(job_id: int) -> None:
    """The message says only that a program waits. The database says whose turn it is."""
    close_old_connections()
    runs.run_waiting()
