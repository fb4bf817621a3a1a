from django.urls import include, path

PAGES = (
    "home",
    "accounts",
    "administration",
    "joining",
    "creating",
    "about",
    "boards",
    "submissions",
    "team",
    "hand_ins",
    "manage",
    "packages",
    "repairs",
    "staff",
    "moving",
    "course_roster",
    "grading",
    "archives",
    "term",
    "lti_launch",
    "lti_course",
    "lti_platforms",
    "debrief",
    "operations",
    "client",
)

urlpatterns = [
    *(path("", include(f"competition.web.views.{name}")) for name in PAGES),
    path("accounts/", include("allauth.urls")),
]
