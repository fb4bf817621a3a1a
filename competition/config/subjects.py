"""The subjects that the core calls, through `core.hooks` and `core.jobs.hooks`, in this order."""

HOOKS = [
    "competition.courses.hooks.CourseHooks",
    "competition.hand_ins.hooks.HandInHooks",
    "competition.grading.reads.attention.GradingHooks",
    "competition.lti.hooks.LtiHooks",
]
# Only workers load these, and with them the vault and the heavy libraries.
JOB_HOOKS = [
    "competition.courses.jobs.hooks.CourseJobs",
    "competition.grading.jobs.hooks.GradingJobs",
    "competition.lti.jobs.hooks.LtiJobs",
    "competition.debrief.jobs.hooks.DebriefJobs",
]
