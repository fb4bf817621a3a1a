"""Registers the jobs that store points."""

from competition.core.jobs.hooks import JobHooks
from competition.grading.jobs import points
from competition.models import Job


class GradingJobs(JobHooks):
    handlers = {Job.Kind.POINTS: points.store_points, Job.Kind.UPGRADE: points.apply_todays_rules}
