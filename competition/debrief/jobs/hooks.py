"""The jobs that make a debrief."""

from competition.core.jobs.hooks import JobHooks
from competition.debrief.jobs import debrief, drawing
from competition.models import Job


class DebriefJobs(JobHooks):
    handlers = {Job.Kind.DEBRIEF: debrief.build, Job.Kind.CHARTS: drawing.draw}
