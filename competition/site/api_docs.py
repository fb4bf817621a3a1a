"""The OpenAPI schema, and the page that shows it."""

import io
from functools import cache

from django.contrib.auth.decorators import login_not_required
from django.core.management import call_command
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_safe
from django.views.generic import TemplateView


@cache
def _schema_json() -> str:
    """Cached: anybody may request it, and generating it costs far more than a page."""
    text = io.StringIO()
    call_command("spectacular", format="openapi-json", stdout=text)
    return text.getvalue()


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_schema_json(), content_type="application/vnd.oai.openapi+json")


docs = TemplateView.as_view(template_name="site/api_docs.html")

urlpatterns = [
    path("schema/", login_not_required(schema), name="schema"),
    path("docs/", login_not_required(docs), name="docs"),
]
