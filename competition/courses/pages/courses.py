"""A course's home page, and creating, editing, copying and deleting a course."""

from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_safe

from competition import access
from competition.access import CourseSeat
from competition.core.reads import students
from competition.core.rules import schedule
from competition.courses.actions import courses
from competition.courses.pages.forms.courses import CopyForm, CourseForm, NewCourseForm
from competition.courses.reads import (
    course_contents,
    staff_home,
    student_home,
)
from competition.http.forms import ConfirmForm
from competition.http.pages import (
    course_route,
    paginate,
    post_data,
    redirect_with_message,
    render_page,
    search_text,
    showing_refusals,
)
from competition.models import Role

# A year later, on the same day of the week.
NEXT_YEAR = timedelta(weeks=52)


def create(request: HttpRequest) -> HttpResponse:
    access.organizer(request.user)
    form = NewCourseForm(**post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            seat = courses.create(request.user, **form.cleaned_data)
            return redirect_with_message(request, "", "course", seat.course.slug)
    return render(request, "courses/course/new.html", {"form": form})


@require_safe
def home(request: HttpRequest, seat: CourseSeat) -> HttpResponse:
    now = timezone.now()
    if not seat.is_staff:
        return render_page(
            request, seat, "courses/home/student.html", term=student_home.results_of(seat)
        )
    found, text = staff_home.summarize(seat, now=now), search_text(request)
    page = paginate(
        request, [one for one in found.stragglers if students.matches(one.student, text)]
    )
    return render_page(request, seat, "courses/home/staff.html", term=found, page=page)


def settings(request: HttpRequest, seat: CourseSeat) -> HttpResponse:
    stored = {"title": seat.course.title, "forum_url": seat.course.forum_url}
    form = CourseForm(initial=stored, **post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            courses.edit(seat, **form.choices())
            return redirect_with_message(
                request, "The settings are saved.", "course_settings", seat.course.slug
            )
    return render_page(request, seat, "courses/course/settings.html", form=form)


def copy(request: HttpRequest, seat: CourseSeat) -> HttpResponse:
    competitions = [one.competition for one in course_contents.seats_in(seat)]
    form = CopyForm(initial={"title": seat.course.title}, **post_data(request))
    if competitions:
        first = competitions[0]
        form.initial["first_deadline"] = schedule.local_day(first, first.closes_at) + NEXT_YEAR
    else:
        del form.fields["first_deadline"]
    if form.is_valid():
        with showing_refusals(form):
            new = courses.copy_for_next_term(seat, now=timezone.now(), **form.cleaned_data)
            message = "This is the copy. Upload its roster, and review and launch each competition."
            return redirect_with_message(request, message, "course", new.course.slug)
    refusal = course_contents.why_not_copyable(seat)
    return render_page(
        request,
        seat,
        "courses/course/copy.html",
        form=form,
        competitions=competitions,
        refusal=refusal,
    )


def delete(request: HttpRequest, seat: CourseSeat) -> HttpResponse:
    form = ConfirmForm(seat.course.slug, **post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            courses.delete_course(seat, **form.cleaned_data)
            return redirect_with_message(request, f"“{seat.course.title}” is deleted.", "home")
    competitions = [one.competition for one in course_contents.seats_in(seat)]
    return render_page(
        request, seat, "courses/course/delete.html", form=form, competitions=competitions
    )


urlpatterns = [
    path("new/course/", create, name="new_course"),
    course_route("", home, "course", Role.PARTICIPANT),
    course_route("manage/settings/", settings, "course_settings", Role.ORGANIZER),
    course_route("manage/copy/", copy, "copy_course", Role.ORGANIZER),
    course_route("manage/delete/", delete, "delete_course", Role.ORGANIZER),
]
