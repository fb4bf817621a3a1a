"""Deleting an account. Its places stay, without a name, so that nobody's points change."""

from django.db import transaction

from competition import access
from competition.access import Viewer, signed_in
from competition.accounts.actions import accounts
from competition.core.actions import deletion, ledger, locks, standings, teams
from competition.core.reads.students import keys
from competition.core.rules import facts
from competition.core.rules.placement import Placement
from competition.errors import Conflict
from competition.grading.actions import points
from competition.grading.reads import gradebook
from competition.grading.rules import holds
from competition.infra import dispatch, editions
from competition.models import (
    Competition,
    Course,
    Decision,
    Job,
    Move,
    Participant,
    Role,
    Team,
    User,
    payloads,
)


def why_needed(user: User) -> str | None:
    """Why staff still need the student's work for a grade, or None if they do not."""
    listed = user.roster_entries.filter(dropped=False).values("course")
    instead = "only the administrator can delete your account."
    if running := Competition.objects.filter(course__in=listed, revealed_at=None).first():
        title = access.title_of(running.course)
        return (
            f"You are on the roster of “{title}”, which is still running. "
            f"Until it is revealed, {instead}"
        )
    for place in access.places_of(user).filter(role=Role.PARTICIPANT).order_by("pk"):
        competition = place.competition
        grades = gradebook.of_class(competition).grades if competition.grading else []
        own = [one for g in grades if g.student.participant_id == place.pk for one in g.holds]
        if told := holds.sentence(one for one in own if one.code in holds.NEED_THE_WORK):
            return (
                f"The staff of “{competition.title}” still need your work for a grade. {told} "
                f"Until that is settled, {instead}"
            )
    return None


@transaction.atomic
def delete_own_account(by: Viewer, *, confirm: str) -> None:
    user = signed_in(by)
    courses = _lock_courses(user)
    if reason := why_needed(user):
        raise Conflict(reason)
    _delete(user, courses, confirm=confirm)


@transaction.atomic
def delete_account(by: Viewer, user_id: int, *, confirm: str) -> None:
    user = accounts.person(by, user_id)
    _delete(user, _lock_courses(user), confirm=confirm)


def _lock_courses(user: User) -> list[Course]:
    ids = {
        *user.staff_roles.values_list("course", flat=True),
        *user.roster_entries.values_list("course", flat=True),
        *user.participants.values_list("competition__course", flat=True),
    }
    return [locks.course(pk) for pk in sorted(ids)]


def _delete(user: User, courses: list[Course], *, confirm: str) -> None:
    deletion.require_confirmed(confirm, user.username)
    if user.is_superuser:
        raise Conflict("The administrator's account cannot be deleted.")
    for course in courses:
        _require_another_organizer(course, user)
    for place in user.participants.select_related("competition").order_by("competition"):
        if place.moves.exists():
            _leave_nameless(place, user)
        else:  # They have only ever been staff, but may be on the roster.
            editions.points_may_change(locks.everything(place.competition_id))
            place.delete()
    overrides = Decision.objects.filter(actor=user, kind=Decision.Kind.OVERRIDE)
    for competition in (
        Competition.objects.filter(decisions__in=overrides).distinct().order_by("pk")
    ):
        editions.points_may_change(competition)  # Its stored explanations name them.
    user.roster_entries.update(matched_at=None)
    dispatch.purge(*user.uploads.values_list("path", flat=True))
    user.delete()


def _require_another_organizer(course: Course, user: User) -> None:
    if list(course.staff.filter(role=Role.ORGANIZER).values_list("user", flat=True)) == [user.pk]:
        raise Conflict(
            f"This account is the only organizer of “{access.title_of(course)}”. Delete that "
            f"{'competition' if course.hidden else 'course'}, or add a co-organizer, first."
        )


def _leave_nameless(place: Participant, user: User) -> None:
    competition = place.competition
    theirs = set(place.moves.filter(team__isnull=False).values_list("team", flat=True))
    cause = points.by_student("An account was deleted.")
    with ledger.writing(competition, cause, teams=theirs) as write:
        if place.role > Role.PARTICIPANT:  # They had left the class, and do not come back to it.
            write.move([place.pk], Move.Kind.DROPPED)
            write.move([place.pk], Move.Kind.FROM_STAFF)
        place.entry = competition.roster.filter(user=user).first()
        place.user, place.role = None, Role.PARTICIPANT
        place.save(update_fields=["user", "entry", "role"])
        _erase_own_files(competition, place, Placement(facts.load(competition, write.teams)))
        _forget_team_names(competition, theirs)
        own = competition.points_changes.filter(student=keys(user_id=user.pk)[0])
        if place.entry:
            own.update(student=keys(entry_id=place.entry.pk)[0])
        else:
            own.delete()


def _erase_own_files(competition: Competition, place: Participant, placed: Placement) -> None:
    """Those in which nobody with an account has a share. Predictions lose only their names."""
    known = competition.participants.filter(pk__in=placed.team_of, user__isnull=False)
    with_accounts = set(known.values_list("pk", flat=True))
    lots = [
        lot
        for lot in placed.lots
        if place.pk in lot.owners
        if with_accounts.isdisjoint(lot.owners | placed.students(lot.team or 0))
    ]
    handed = competition.hand_ins.filter(pk__in=[f.id for lot in lots for f in lot.hand_ins])
    dispatch.purge(*handed.values_list("path", flat=True))
    handed.delete()
    sent = competition.submissions.filter(pk__in=[f.id for lot in lots for f in lot.submissions])
    sent.update(file_name="submission", description="", idempotency_key="")
    if paths := list(sent.filter(run__isnull=False).values_list("path", flat=True)):
        Job.objects.filter(submission__in=sent).update(output="")
        sent.filter(path__in=paths).update(erased=True)
        dispatch.start(Job.Kind.PURGE, None, payloads.Purge(paths=paths, keep_predictions=True))


def _forget_team_names(competition: Competition, team_ids: set[int]) -> None:
    """Of the teams that students named, and in which nobody with an account has ever been."""
    named = Move.objects.filter(team__in=team_ids, participant__user__isnull=False)
    chosen = Team.every.filter(pk__in=team_ids, roster_name="")
    for team in chosen.exclude(pk__in=named.values("team")).order_by("pk"):
        teams.forget_name(competition, team)
        standings.names_changed(competition)
