"""A course's own pages."""

from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_safe

from competition import access
from competition.access import CourseSeat
from competition.core.reads import students
from competition.core.responses import generated
from competition.core.rules import schedule
from competition.courses.actions import term
from competition.courses.pages.forms.term import CopyForm, CourseForm, NewCourseForm
from competition.courses.reads import competitions as lines
from competition.courses.reads import exports, overview, own, totals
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
            seat = term.create(request.user, **form.cleaned_data)
            return redirect_with_message(request, "", "course", seat.course.slug)
    return render(request, "courses/term/new.html", {"form": form})


@require_safe
def front(request: HttpRequest, seat: CourseSeat) -> HttpResponse:
    now = timezone.now()
    if not seat.is_staff:
        return render_page(request, seat, "courses/term/own.html", term=own.read(seat))
    found, text = overview.read(seat, now=now), search_text(request)
    page = paginate(
        request, [one for one in found.stragglers if students.matches(one.student, text)]
    )
    return render_page(request, seat, "courses/term/overview.html", term=found, page=page)


@require_safe
def grades(request: HttpRequest, seat: CourseSeat) -> HttpResponse:
    book, text = totals.read(seat), search_text(request)
    page = paginate(request, [line for line in book.lines if students.matches(line.student, text)])
    return render_page(
        request,
        seat,
        "courses/term/gradebook.html",
        book=book,
        page=page,
        rows=[(line, list(zip(book.columns, line.grades, strict=True))) for line in page],
        not_importable=exports.why_not_importable(book),
    )


@require_safe
def grade(request: HttpRequest, seat: CourseSeat, student_key: str) -> HttpResponse:
    book = totals.of_one(seat, student_key)
    [line] = book.lines
    cells = list(zip(book.columns, line.grades, strict=True))
    return render_page(request, seat, "courses/term/grade.html", book=book, line=line, cells=cells)


@require_safe
def export(request: HttpRequest, seat: CourseSeat, name: str) -> HttpResponse:
    return generated.sheet(exports.export(seat, name, total="total" in request.GET))


def settings(request: HttpRequest, seat: CourseSeat) -> HttpResponse:
    stored = {"title": seat.course.title, "forum_url": seat.course.forum_url}
    form = CourseForm(initial=stored, **post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            term.edit(seat, **form.choices())
            return redirect_with_message(
                request, "The settings are saved.", "course_settings", seat.course.slug
            )
    return render_page(request, seat, "courses/term/settings.html", form=form)


def copy(request: HttpRequest, seat: CourseSeat) -> HttpResponse:
    competitions = [one.competition for one in lines.seats_in(seat)]
    form = CopyForm(initial={"title": seat.course.title}, **post_data(request))
    if competitions:
        first = competitions[0]
        form.initial["first_deadline"] = schedule.day(first, first.closes_at) + NEXT_YEAR
    else:
        del form.fields["first_deadline"]
    if form.is_valid():
        with showing_refusals(form):
            new = term.copy_for_next_term(seat, now=timezone.now(), **form.cleaned_data)
            told = "This is the copy. Upload its roster, and review and launch each competition."
            return redirect_with_message(request, told, "course", new.course.slug)
    refusal = lines.why_not_copyable(seat)
    return render_page(
        request,
        seat,
        "courses/term/copy.html",
        form=form,
        competitions=competitions,
        refusal=refusal,
    )


def delete(request: HttpRequest, seat: CourseSeat) -> HttpResponse:
    form = ConfirmForm(seat.course.slug, **post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            term.delete_course(seat, **form.cleaned_data)
            return redirect_with_message(request, f"“{seat.course.title}” is deleted.", "home")
    competitions = [one.competition for one in lines.seats_in(seat)]
    return render_page(
        request, seat, "courses/term/delete.html", form=form, competitions=competitions
    )


urlpatterns = [
    path("new/course/", create, name="new_course"),
    course_route("", front, "course", Role.PARTICIPANT),
    course_route("manage/gradebook/", grades, "course_gradebook", Role.ASSISTANT),
    course_route("manage/gradebook/<slug:student_key>/", grade, "course_grade", Role.ASSISTANT),
    course_route("manage/gradebook/<str:name>", export, "export_course_gradebook", Role.ASSISTANT),
    course_route("manage/settings/", settings, "course_settings", Role.ORGANIZER),
    course_route("manage/copy/", copy, "copy_course", Role.ORGANIZER),
    course_route("manage/delete/", delete, "delete_course", Role.ORGANIZER),
]
