"""Moving a lone competition into a course."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition.core.api.shared_serializers import string_list
from competition.courses.actions import moving
from competition.courses.reads.moving import MovePlan
from competition.http.api_fields import Input, OptionalBoolean, Output
from competition.http.api_views import SeatView, operation, route


class Moving(Input):
    course = serializers.SlugField(help_text="A course that you organize.")
    dry_run = OptionalBoolean(default=False, help_text="Only show how the people are matched.")


class MatchedStudent(Output):
    name = serializers.CharField(source="own.name")
    name_in_course = serializers.CharField(source="theirs.name")
    by = serializers.CharField()


class MovedStudent(Output):
    name = serializers.CharField()
    email = serializers.CharField()
    student_id = serializers.CharField()
    dropped = serializers.BooleanField()


class Moved(Output):
    applied = serializers.SerializerMethodField()
    summary = serializers.CharField()
    matched = MatchedStudent(many=True)
    added = MovedStudent(many=True)
    apart = MovedStudent(many=True, help_text="With another account in the course.")
    unlisted = string_list(help_text="Accounts that are on neither roster.")
    new_staff = serializers.SerializerMethodField()
    staff_links = serializers.IntegerField(help_text="Open ones, which then lead to the course.")
    obstacles = string_list(help_text="While there is one, nothing can be moved.")

    def get_applied(self, plan: MovePlan) -> bool:
        return bool(self.context["applied"])

    def get_new_staff(self, plan: MovePlan) -> list[str]:
        return [user.username for user, _ in plan.new_staff]


class MoveView(SeatView):
    @operation("hosting.move", "Move it into a course (organizer)", takes=Moving, gives=Moved)
    def post(self, request: Request, slug: str) -> Response:
        asked = self.parse_body(Moving)
        plan = (moving.preview if asked["dry_run"] else moving.move)(self.seat, asked["course"])
        return Response(Moved(plan, context={"applied": not asked["dry_run"]}).data)


urlpatterns = [route("move/", MoveView, "move_competition")]
