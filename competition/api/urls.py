from django.urls import include, path

SUBJECTS = (
    "submissions",
    "competitions",
    "files",
    "boards",
    "teams",
    "hand_ins",
    "plans",
    "packages",
    "staff",
    "repairs",
    "course",
    "moving",
    "grading",
    "term",
    "debrief",
    "accounts",
    "kaggle.urls",
    "reference",
)

_calls = [path("", include(f"competition.api.{name}")) for name in SUBJECTS]

urlpatterns = [path("api/v1/", include((_calls, "api")))]
