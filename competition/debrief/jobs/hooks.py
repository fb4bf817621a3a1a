"""The job that makes a debrief."""

from competition.core.jobs.hooks import JobHooks
from competition.debrief.jobs import debrief
from competition.models import Job


class DebriefJobs(JobHooks):
    handlers = {Job.Kind.DEBRIEF: debrief.build}
