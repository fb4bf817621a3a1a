"""Creating, editing, copying and deleting a course, and downloading its gradebook."""

from django.http import HttpResponse
from django.urls import URLPattern, path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition import access
from competition.access import CourseSeat
from competition.core.responses import generated
from competition.courses.actions import courses
from competition.courses.reads import course_contents, gradebook_files
from competition.grading.reads import exports as files
from competition.http.api_fields import Confirmation, Input, OptionalBoolean, OptionalText, Output
from competition.http.api_views import FILE, View, no_content, operation
from competition.models import Role


class Course(Output):
    slug = serializers.CharField(source="course.slug")
    title = serializers.CharField(source="course.title")
    forum_url = serializers.CharField(source="course.forum_url")
    role = serializers.SerializerMethodField()
    competitions = serializers.SerializerMethodField(
        help_text="The slugs of those that you can see, the earliest deadline first."
    )

    def get_role(self, seat: CourseSeat) -> str:
        return seat.role.name.lower()

    def get_competitions(self, seat: CourseSeat) -> list[str]:
        return [one.competition.slug for one in course_contents.seats_in(seat)]


class CourseSettings(Input):
    title = serializers.CharField(required=False)
    forum_url = OptionalText(help_text="An http or https address.")


class NewCourse(CourseSettings):
    slug = serializers.SlugField()
    title = serializers.CharField()


class CourseCopy(NewCourse):
    first_deadline = serializers.DateField(
        required=False,
        help_text="The day of the new term's first deadline. Every date moves by as many days. "
        "Required, unless the course has no competition.",
    )


class CoursesView(View):
    @operation("courses.list", "Your courses, the newest first", lists=Course)
    def get(self, request: Request) -> Response:
        return self.respond_page(access.course_seats(self.user), Course)

    @operation(
        "courses.create", "Create a course (organizer)", takes=NewCourse, gives=Course, status=201
    )
    def post(self, request: Request) -> Response:
        access.organizer(self.user)
        return self.respond(Course, courses.create(self.user, **self.parse_body(NewCourse)), 201)


class CourseView(View):
    @operation("courses.read", "One course", gives=Course)
    def get(self, request: Request, slug: str) -> Response:
        return self.respond(Course, access.course_seat(self.user, slug))

    @operation("courses.edit", "Change a course (organizer)", takes=CourseSettings, gives=Course)
    def patch(self, request: Request, slug: str) -> Response:
        courses.edit(
            access.course_seat(self.user, slug, Role.ORGANIZER), **self.parse_body(CourseSettings)
        )
        return self.respond(Course, access.course_seat(self.user, slug))

    @operation("courses.delete", "Delete it with its competitions (organizer)", query=Confirmation)
    def delete(self, request: Request, slug: str) -> Response:
        seat = access.course_seat(self.user, slug, Role.ORGANIZER)
        courses.delete_course(seat, **self.parse_query(Confirmation))
        return no_content()


class CopyView(View):
    @operation(
        "courses.copy",
        "Copy a course for the next term, with its dates shifted (organizer)",
        takes=CourseCopy,
        gives=Course,
        status=201,
    )
    def post(self, request: Request, slug: str) -> Response:
        seat = access.course_seat(self.user, slug, Role.ORGANIZER)
        new = courses.copy_for_next_term(seat, now=self.now, **self.parse_body(CourseCopy))
        return self.respond(Course, new, 201)


class GradebookChoice(Input):
    total = OptionalBoolean(
        help_text="For Canvas and Moodle: the total in place of the competitions."
    )


def _gradebook_route(name: str, file: str, summary: str) -> URLPattern:
    class GradebookView(View):
        @operation(f"courses.{name}", f"{summary} (staff)", query=GradebookChoice, gives=FILE)
        def get(self, request: Request, slug: str) -> HttpResponse:
            seat = access.course_seat(self.user, slug, Role.ASSISTANT)
            return generated.sheet(
                gradebook_files.export(seat, file, **self.parse_query(GradebookChoice))
            )

    return path(f"courses/<slug:slug>/{file}", GradebookView.as_view(), name=f"course_{name}")


urlpatterns = [
    path("courses/", CoursesView.as_view(), name="courses"),
    path("courses/<slug:slug>/", CourseView.as_view(), name="course"),
    path("courses/<slug:slug>/copy/", CopyView.as_view(), name="copy_course"),
    _gradebook_route("gradebook", files.WHOLE_CSV, "Each competition's points and the total"),
    _gradebook_route("gradebook_xlsx", files.WHOLE_XLSX, "The same, for Excel"),
    _gradebook_route("gradebook_canvas", files.CANVAS, "The final points, for Canvas to import"),
    _gradebook_route("gradebook_moodle", files.MOODLE, "The final points, for Moodle to import"),
]
