"""The job that mails invitations."""

from competition.core.jobs.hooks import JobHooks
from competition.courses.jobs import invitations
from competition.models import Job


class CourseJobs(JobHooks):
    handlers = {Job.Kind.INVITE: invitations.send}
