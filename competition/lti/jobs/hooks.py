"""The jobs that call a platform."""

from competition.core.jobs.hooks import JobHooks
from competition.lti.jobs import platforms
from competition.models import Job


class LtiJobs(JobHooks):
    handlers = {Job.Kind.MEMBERS: platforms.read_members, Job.Kind.GRADES: platforms.send_grades}
