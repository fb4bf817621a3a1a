"""Registers the jobs that call a platform."""

from competition.core.jobs.hooks import JobHooks
from competition.lti.jobs import sync
from competition.models import Job


class LtiJobs(JobHooks):
    handlers = {Job.Kind.MEMBERS: sync.read_members, Job.Kind.GRADES: sync.send_grades}
