"""Every route of the server. Each module named here has its own `urlpatterns`."""

from django.urls import include, path

# The most frequent call comes first, and the API's schema keeps this order.
CALLS = (
    "core.api.submissions",
    "core.api.competitions",
    "core.api.files",
    "core.api.descriptions",
    "core.api.boards",
    "core.api.teams",
    "hand_ins.api",
    "core.api.plans",
    "programs.api",
    "courses.api.staff",
    "core.api.repairs",
    "courses.api.roster",
    "courses.api.moving",
    "grading.api.calls",
    "courses.api.courses",
    "debrief.api",
    "accounts.api.accounts",
    "kaggle.api.urls",
    "site.api_docs",
)
PAGES = (
    "site.home",
    "accounts.pages.account",
    "accounts.pages.administration",
    "core.pages.joining",
    "core.pages.new_competition",
    "core.pages.overview",
    "core.pages.boards",
    "core.pages.submissions",
    "core.pages.teams",
    "core.pages.manage",
    "core.pages.descriptions",
    "core.pages.repairs",
    "hand_ins.pages.handing_in",
    "hand_ins.pages.marking",
    "programs.pages.packages",
    "courses.pages.staff",
    "courses.pages.moving",
    "courses.pages.roster",
    "courses.pages.students",
    "courses.pages.invitations",
    "courses.pages.courses",
    "courses.pages.gradebook",
    "grading.pages.gradebook",
    "grading.pages.student",
    "lti.pages.launch",
    "lti.pages.course",
    "lti.pages.platforms",
    "debrief.pages",
    "site.status",
    "site.client",
)

_calls = [path("", include(f"competition.{module}")) for module in CALLS]

urlpatterns = [
    # First, as one prefix rules out all of its routes.
    path("api/v1/", include((_calls, "api"))),
    *(path("", include(f"competition.{module}")) for module in PAGES),
    path("accounts/", include("allauth.urls")),
]

handler400 = "competition.http.errors.bad_request"
handler403 = "competition.http.errors.forbidden"
handler404 = "competition.http.errors.not_found"
handler500 = "competition.http.errors.server_error"
