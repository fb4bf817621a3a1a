from competition.models import Job
from competition.worker import leases


def build(job: Job) -> None:
    leases.finish(job)
