"""Choosing how scores become points, entering marks, and overriding a student's points."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from competition import access
from competition.access import Seat
from competition.actions import audit, inputs, locks, marks
from competition.course import gradebook, marking, schemes
from competition.course.grading import wording
from competition.course.grading.evidence import Evidence
from competition.course.marking import Change, Given
from competition.course.schemes import MOST_POINTS, Scheme
from competition.errors import Conflict, Refused
from competition.models import Competition, Role
from competition.rules import schedule


def _note(seat: Seat, text: str, *, students: list[str] | None = None) -> None:
    if schedule.is_revealed(seat.competition):
        seat.competition.points_changes.create(actor=seat.user, text=text, students=students)


@transaction.atomic
def save_scheme(seat: Seat, scheme: Scheme) -> None:
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    competition = seat.competition
    scheme = schemes.checked(competition, scheme)
    if scheme == schemes.saved(competition):
        return
    _carry_marks(competition, scheme)
    competition.grading = schemes.to_store(scheme, metric=schemes.metric_of(competition))
    competition.save(update_fields=["grading"])
    told = f"Set the scheme for points. {wording.description(competition, scheme)}"
    audit.record(seat, told)
    _note(seat, told)


def _carry_marks(competition: Competition, scheme: Scheme) -> None:
    """Marks follow a part that is renamed. Those of a removed part wait for it to come back."""
    before = {part.name for part in schemes.marked_parts(competition)}
    after = {part.name for part in scheme.marked}
    gone, new = before - after, after - before
    if len(gone) == len(new) == 1 and not competition.marks.filter(part__in=new).exists():
        _rename_marks(competition, old=gone.pop(), new=new.pop())
    evidence = Evidence(competition, scheme, now=timezone.now())
    students = competition.memberships.values_list("team", "user")
    given = [evidence.marks_of(team_id=team, user_id=user) for team, user in students]
    for part in scheme.marked:
        highest = max((own[part.name].points for own in given if part.name in own), default=0)
        if highest > part.points:
            raise Conflict(
                f"A team has {wording.amount(highest)} for “{part.name}”, which is more than "
                "this scheme allows. Lower that mark first."
            )


def _rename_marks(competition: Competition, *, old: str, new: str) -> None:
    competition.marks.filter(part=old).update(part=new)
    for kept in competition.kept_grades.all():
        own = kept.grade["work"]["marks"]
        if old in own:
            own.setdefault(new, own.pop(old))
            kept.save(update_fields=["grade"])


def set_mark(
    seat: Seat, team_id: int, *, part: str, points: float | None, comment: str = ""
) -> bool:
    """Give a team its mark for a marked part or, with None, take it away. True if that is news."""
    seat.require(Role.ASSISTANT)
    team, given = access.team(seat, team_id), Given(points, marking.tidy(comment))
    return bool(marks.enter(seat, [Change(team.pk, team.name, part, old=None, new=given)]))


@transaction.atomic
def override(
    seat: Seat, key: str, *, points: float | None, reason: str, allow_above: bool = False
) -> None:
    """Set one student's points, whatever the scheme says or, with None, undo that.

    More than the points possible may be a typing error, and takes `allow_above`.
    """
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    competition = seat.competition
    (grade,) = gradebook.of_one(seat, key).grades
    student = grade.student
    reason = inputs.required(reason, field="reason", message="Give a reason, for the audit log.")
    theirs = Q(entry__in=[student.entry_id]) | Q(entry=None, user__in=[student.user_id])
    removed, _ = competition.overrides.filter(theirs).delete()
    was = "none" if grade.points is None else wording.number(grade.points)
    if points is None:
        if not removed:
            raise Conflict("These points are not overridden.")
        told = f"Undid the override to {was}"
    else:
        marking.require_points(points, most=MOST_POINTS)
        if grade.assessor is None:
            raise Conflict("Save a scheme for points first.")
        if not student.is_graded:
            raise Conflict(f"{student.name} is {student.status}, and so gets no points.")
        if points > grade.assessor.possible and not allow_above:
            raise Refused(
                f"{wording.number(points)} is more than the "
                f"{wording.amount(grade.assessor.possible)} possible.",
                field="allow_above",
                for_scripts="Send `allow_above` if you mean it.",
            )
        competition.overrides.create(
            entry_id=student.entry_id,
            user_id=student.user_id,
            points=points,
            reason=reason,
            set_by=seat.user,
        )
        told = f"Overrode the points, from {was} to {wording.number(points)}"
    audit.record(seat, f"{told}, for {student.name}.", reason=reason)
    _note(seat, f"{told}.", students=student.known_as)
