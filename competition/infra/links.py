"""Absolute URLs, for mails, code snippets and invitation links."""

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse


def base_url(request: HttpRequest) -> str:
    return str(settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/"))


def absolute(request: HttpRequest, route: str, *args: object) -> str:
    return base_url(request) + reverse(route, args=args)
