"""Serves each call about the roster or the staff under both a course and a competition."""

from datetime import datetime
from typing import Any

from django.urls import URLPattern, path
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.request import Request

from competition import access
from competition.access import AnySeat, Seat
from competition.core.api import shared_serializers
from competition.http.api_views import View, route
from competition.models import Role


class OwnerView(View):
    role = Role.ORGANIZER
    under_course = False
    seat: AnySeat

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if self.under_course:
            self.seat = access.course_seat(self.user, kwargs["slug"], self.role)
        else:
            self.seat = access.seat(self.user, kwargs["slug"], self.role)
            timezone.activate(self.seat.competition.zone)


def routes(tail: str, view: type[OwnerView], name: str) -> list[URLPattern]:
    described = {
        method: extend_schema(operation_id=f"courses_{name}_{method}", tags=["courses"])
        for method in ("get", "post", "delete")
        if hasattr(view, method)
    }
    twin: type[OwnerView] = type(view.__name__, (view,), {"under_course": True})
    extend_schema_view(**described)(twin)
    in_course = path(f"courses/<slug:slug>/{tail}", twin.as_view(), name=f"course_{name}")
    return [route(tail, view, name), in_course]


def describe_joined(seat: AnySeat, *, now: datetime) -> dict[str, Any]:
    """Describe the lone competition or the course that an invitation has led into."""
    if isinstance(seat, Seat):
        return dict(
            shared_serializers.Competition(shared_serializers.competition_data(seat, now=now)).data
        )
    slug, role = seat.course.slug, seat.role.name.lower()
    return {"slug": slug, "title": seat.course.title, "role": role, "course": slug}
