"""A course's competitions in order, and its students across them."""

from collections.abc import Iterable, Mapping

from competition import access
from competition.access import CourseSeat, Seat
from competition.core.reads.students import Student, by_name
from competition.core.rules import schedule
from competition.models import Course, Phase, Role
from competition.owners import owner_of


def course_of(seat: Seat) -> Course | None:
    """The competition's course, if the viewer can open its page."""
    if not (seat.viewer.is_authenticated and (course := owner_of(seat.course).shared_course)):
        return None
    attends = seat.is_staff or access.attended_courses(seat.user).filter(pk=course.pk).exists()
    return course if attends else None


def seats_in(seat: CourseSeat) -> list[Seat]:
    """The course's competitions that the viewer may see, the earliest deadline first."""
    seats = reversed(access.seats(seat.user))
    return [one for one in seats if one.competition.course_id == seat.course.pk]


def launched(seat: CourseSeat) -> list[Seat]:
    """For staff, the competitions that students can know of."""
    seat.require(Role.ASSISTANT)
    return [one for one in seats_in(seat) if one.competition.phase == Phase.LAUNCHED]


def dropped_entry_ids(course: Course) -> set[int]:
    """A revealed competition may still grade these students."""
    return set(course.roster.filter(dropped=True).values_list("pk", flat=True))


def why_not_copyable(seat: CourseSeat) -> str | None:
    competitions = [one.competition for one in seats_in(seat)]
    waiting = ", ".join(f"“{one.title}”" for one in competitions if not schedule.is_revealed(one))
    if not waiting:
        return None
    return (
        "A course can be copied once all its competitions are revealed, since a copy's scores "
        f"would give away their hidden labels. Not revealed yet: {waiting}."
    )


def distinct_students(classes: Iterable[Mapping[str, Student]]) -> dict[str, Student]:
    """Students by key, in order of name. Each record is from the first competition they joined."""
    known: dict[str, Student] = {}
    for students in classes:
        for key, student in students.items():
            if known.setdefault(key, student).user_id is None:
                known[key] = student
    return {student.key: student for student in by_name(known.values())}
