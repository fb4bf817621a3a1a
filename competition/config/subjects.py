"""What each subject adds to the server. Its pages and calls are in `site/urls.py`."""

# The core calls them in this order.
HOOKS = [
    "competition.courses.hooks.CourseHooks",
    "competition.hand_ins.hooks.HandInHooks",
    "competition.grading.hooks.GradingHooks",
    "competition.lti.hooks.LtiHooks",
    "competition.programs.hooks.ProgramHooks",
]
# Only workers load these, and with them the vault and the heavy libraries.
JOB_HOOKS = [
    "competition.courses.jobs.hooks.CourseJobs",
    "competition.grading.jobs.hooks.GradingJobs",
    "competition.lti.jobs.hooks.LtiJobs",
    "competition.debrief.jobs.hooks.DebriefJobs",
    "competition.programs.jobs.hooks.ProgramJobs",
]
CELERY_TASKS = ["competition.core.jobs.tasks", "competition.programs.jobs.tasks"]
TEMPLATE_TAGS = [
    "competition.core.pages.tags",
    "competition.courses.pages.tags",
    "competition.hand_ins.pages.tags",
    "competition.lti.pages.tags",
    "competition.programs.pages.tags",
]
