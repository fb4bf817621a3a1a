"""The pages and downloads of a course's gradebook."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from competition.access import CourseSeat
from competition.core.reads import students
from competition.core.responses import generated
from competition.courses.reads import course_gradebook, gradebook_files
from competition.http.pages import course_route, paginate, render_page, search_text
from competition.models import Role


@require_safe
def class_gradebook(request: HttpRequest, seat: CourseSeat) -> HttpResponse:
    book, text = course_gradebook.for_class(seat), search_text(request)
    page = paginate(request, [line for line in book.lines if students.matches(line.student, text)])
    return render_page(
        request,
        seat,
        "courses/gradebook/class.html",
        book=book,
        page=page,
        rows=[(line, list(zip(book.columns, line.grades, strict=True))) for line in page],
        not_importable=gradebook_files.why_not_importable(book),
    )


@require_safe
def student_grades(request: HttpRequest, seat: CourseSeat, student_key: str) -> HttpResponse:
    book = course_gradebook.for_student(seat, student_key)
    [line] = book.lines
    cells = list(zip(book.columns, line.grades, strict=True))
    return render_page(
        request, seat, "courses/gradebook/student.html", book=book, line=line, cells=cells
    )


@require_safe
def export(request: HttpRequest, seat: CourseSeat, name: str) -> HttpResponse:
    return generated.sheet(gradebook_files.export(seat, name, total="total" in request.GET))


urlpatterns = [
    course_route("manage/gradebook/", class_gradebook, "course_gradebook", Role.ASSISTANT),
    course_route(
        "manage/gradebook/<slug:student_key>/", student_grades, "course_grade", Role.ASSISTANT
    ),
    course_route("manage/gradebook/<str:name>", export, "export_course_gradebook", Role.ASSISTANT),
]
