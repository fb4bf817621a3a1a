from competition.models import Job
from competition.worker import leases


def send(job: Job) -> None:
    leases.finish(job)
