"""Deleting an account. Its participants stay, nameless, so that nobody's points change."""

from django.db import transaction

from competition.access import Viewer, signed_in
from competition.accounts.actions import accounts
from competition.core import hooks
from competition.core.actions import deletion, ledger, locks, standings, teams
from competition.core.rules import facts
from competition.core.rules.placement import Placement
from competition.errors import Conflict
from competition.infra import dispatch, stale_points
from competition.models import (
    Competition,
    Course,
    Move,
    Participant,
    Role,
    Submission,
    Team,
    User,
    change_causes,
)
from competition.owners import owner_of


def why_user_cannot_delete(user: User) -> str | None:
    """Why only the administrator may delete the account now, or None if its owner may."""
    reasons = (subject.why_account_is_needed(user) for subject in hooks.subjects())
    reason = next(filter(None, reasons), None)
    return reason and f"{reason} only the administrator can delete your account."


@transaction.atomic
def delete_own_account(by: Viewer, *, confirm: str) -> None:
    user = signed_in(by)
    courses = _lock_courses(user)
    if reason := why_user_cannot_delete(user):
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
    unshared: list[int] = []
    for place in user.participants.select_related("competition").order_by("competition"):
        if place.moves.exists():
            unshared += _leave_nameless(place, user)
        else:  # They have only ever been staff, but may be on the roster.
            stale_points.points_may_change(locks.competition_and_teams(place.competition_id))
            place.delete()
    for subject in hooks.subjects():
        subject.erase_account(user, submissions=Submission.objects.filter(pk__in=unshared))
    user.roster_entries.update(matched_at=None)
    dispatch.purge(*user.uploads.values_list("path", flat=True))
    user.delete()


def _require_another_organizer(course: Course, user: User) -> None:
    if list(course.staff.filter(role=Role.ORGANIZER).values_list("user", flat=True)) == [user.pk]:
        owner = owner_of(course)
        raise Conflict(
            f"This account is the only organizer of “{owner.subject.title}”. Delete that "
            f"{owner.noun}, or add a co-organizer, first."
        )


def _leave_nameless(place: Participant, user: User) -> list[int]:
    """Take the account out of its place. Return the submissions that were its alone."""
    competition = place.competition
    theirs = set(place.moves.filter(team__isnull=False).values_list("team", flat=True))
    cause = change_causes.by_student("An account was deleted.")
    with ledger.writing(competition, cause, teams=theirs) as write:
        if place.role > Role.PARTICIPANT:  # They had left the class, and do not come back to it.
            write.move([place.pk], Move.Kind.DROPPED)
            write.move([place.pk], Move.Kind.FROM_STAFF)
        place.entry = competition.course.roster.filter(user=user).first()
        place.user, place.role = None, Role.PARTICIPANT
        place.save(update_fields=["user", "entry", "role"])
        unshared = _erase_own_files(
            competition, place, Placement(facts.load(competition, write.teams))
        )
        _forget_team_names(competition, theirs)
    return unshared


def _erase_own_files(competition: Competition, place: Participant, placed: Placement) -> list[int]:
    """Erase the files that no remaining account shares. Predictions lose only their names."""
    known = competition.participants.filter(pk__in=placed.team_of, user__isnull=False)
    with_accounts = set(known.values_list("pk", flat=True))
    bundles = [
        bundle
        for bundle in placed.bundles
        if place.pk in bundle.owners
        if with_accounts.isdisjoint(bundle.owners | placed.students(bundle.team or 0))
    ]
    for model in hooks.team_file_models():
        ids = [file.id for bundle in bundles for file in bundle.team_files if file.model is model]
        rows = model._default_manager.filter(pk__in=ids)
        dispatch.purge(*rows.values_list("path", flat=True))
        rows.delete()
    sent = competition.submissions.filter(
        pk__in=[f.id for bundle in bundles for f in bundle.submissions]
    )
    sent.update(file_name="submission", description="", idempotency_key="")
    return list(sent.values_list("pk", flat=True))


def _forget_team_names(competition: Competition, team_ids: set[int]) -> None:
    """Erase the names that students gave to teams in which no remaining account has ever been."""
    named = Move.objects.filter(team__in=team_ids, participant__user__isnull=False)
    chosen = Team.every.filter(pk__in=team_ids, roster_name="")
    for team in chosen.exclude(pk__in=named.values("team")).order_by("pk"):
        teams.reset_name(competition, team)
        standings.names_changed(competition)
