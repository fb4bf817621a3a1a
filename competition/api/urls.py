from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularJSONAPIView

SUBJECTS = (
    "submissions",
    "competitions",
    "files",
    "boards",
    "teams",
    "plans",
    "staff",
    "repairs",
    "course",
    "debrief",
    "accounts",
    "kaggle.urls",
)

_docs = login_not_required(TemplateView.as_view(template_name="api/docs.html"))
_calls: list[URLPattern | URLResolver] = [
    *(path("", include(f"competition.api.{name}")) for name in SUBJECTS),
    path("schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path("docs/", _docs, name="docs"),
]

urlpatterns = [path("api/v1/", include((_calls, "api")))]
