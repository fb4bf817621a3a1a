"""The packages of a competition's programs. The list itself is the setting `packages`."""

from dataclasses import asdict

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition.core.api.shared_serializers import string_list
from competition.http.api_fields import Output
from competition.http.api_views import SeatView, operation, route
from competition.models import Role
from competition.programs.actions import installing
from competition.programs.rules import availability, environments


class Packages(Output):
    python = serializers.CharField()
    versions = serializers.DictField(
        child=serializers.CharField(), help_text="What programs can import, once it is installed."
    )
    from_list = serializers.BooleanField(
        help_text="False where programs use a Python of the server's, whatever `packages` says."
    )
    stage = serializers.ChoiceField([stage.value for stage in environments.Stage])
    progress = serializers.FloatField(required=False, help_text="For staff. From 0 to 1.")
    step = serializers.CharField(required=False, help_text="For staff.")
    problems = string_list(required=False, help_text="For staff.")


class PackagesView(SeatView):
    role = Role.VISITOR

    @operation("competitions.packages", "The packages that programs have", gives=Packages)
    def get(self, request: Request, slug: str) -> Response:
        described = asdict(environments.packages(self.seat.competition))
        if self.seat.is_staff and (built := availability.environment(self.seat.competition)):
            described |= {name: getattr(built, name) for name in ("progress", "step", "problems")}
        return self.respond(Packages, described)

    @operation(
        "hosting.install_again", "Try a failed installation again (organizer)", gives=Packages
    )
    def post(self, request: Request, slug: str) -> Response:
        installing.try_again(self.seat)
        return self.get(request, slug)


urlpatterns = [route("packages/", PackagesView, "packages")]
