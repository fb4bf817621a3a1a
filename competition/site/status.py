"""The status page for the administrator, and `/healthz` and `/metrics` for monitoring."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST

from competition import access
from competition.models import Heartbeat
from competition.site import health
from competition.site.metrics import exposition


@require_safe
def status(request: HttpRequest) -> HttpResponse:
    access.administrator(request.user)
    context = {
        "health": health.measure(now=timezone.now()),
        "database": connection.display_name,
        "broker": "Redis" if settings.REDIS_URL else "files in the data folder",
    }
    return render(request, "site/status.html", context)


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    Heartbeat.objects.exists()  # Without a database this fails, and the answer is 503.
    if health.fullest_disk().is_full:
        return JsonResponse({"status": "full", "detail": "The disk is full."}, status=503)
    return JsonResponse({"status": "ok"})


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    token, given = settings.METRICS_TOKEN, request.headers.get("Authorization", "")
    if not (token and constant_time_compare(given, f"Bearer {token}")):
        if not request.user.is_authenticated:
            detail = "Send SHAKEUP_METRICS_TOKEN as a bearer token."
            headers = {"WWW-Authenticate": "Bearer"}
            return JsonResponse({"detail": detail}, status=401, headers=headers)
        access.administrator(request.user)
    text = exposition(health.measure(now=timezone.now()))
    return HttpResponse(text, content_type=CONTENT_TYPE_LATEST)


urlpatterns = [
    path("admin/status/", status, name="status"),
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
]
