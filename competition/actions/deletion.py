"""Deleting a course, a competition or an account, with its files. Typing the name confirms."""

from typing import TypeVar

from django.db import transaction
from django.db.models import QuerySet

from competition import access
from competition.access import CourseSeat, Seat, Viewer, signed_in
from competition.actions import accounts, locks, origins, roster_teams, standings
from competition.course import gradebook
from competition.errors import Conflict, Refused
from competition.infra import dispatch
from competition.models import (
    WAITING,
    AuditEvent,
    Competition,
    Course,
    HandIn,
    Job,
    Membership,
    Override,
    Phase,
    Role,
    Split,
    Submission,
    Team,
    User,
    payloads,
)
from competition.rules import attempts, copies, schedule

BATCH = 500
Sent = TypeVar("Sent", Submission, HandIn)


def _require_confirmed(typed: str, name: str) -> None:
    if typed.strip() != name:
        raise Refused(f"Type “{name}” to confirm.", field="confirm")


@transaction.atomic
def delete_competition(seat: Seat, *, confirm: str) -> None:
    """Put it out of everybody's reach now. A worker deletes the rest, with `delete_rows`."""
    seat.require(Role.ORGANIZER)
    _require_confirmed(confirm, seat.competition.slug)
    _put_away(locks.course(seat.course.pk), seat.competition.pk)


@transaction.atomic
def delete_course(seat: CourseSeat, *, confirm: str) -> None:
    """With its roster and all its competitions."""
    seat.require(Role.ORGANIZER)
    _require_confirmed(confirm, seat.course.slug)
    course = locks.course(seat.course.pk)
    for competition in locks.competitions_of(course):
        _put_away(course, competition.pk)
    Job.objects.filter(kind=Job.Kind.INVITE, payload__course=course.pk).delete()
    course.delete()


def _put_away(course: Course, competition_id: int) -> None:
    """It waits for the worker in an empty course of its own."""
    competition = locks.everything(competition_id)
    preparing = Job.objects.filter(kind=Job.Kind.PREPARE, status__in=WAITING)
    if preparing.filter(payload__copy_of=competition.pk).exists():
        raise Conflict(
            f"A copy of “{competition.title}” is still being made from its table. "
            "Try again when the copy's draft is ready."
        )
    _leave_family(competition)
    uploads = [
        payloads.Prepare.model_validate(job.payload).upload
        for job in competition.jobs.filter(kind=Job.Kind.PREPARE)
    ]
    for rows in (
        competition.jobs,
        competition.memberships,
        competition.kept_teams,
        competition.kept_grades,
    ):
        rows.all().delete()
    competition.phase = Phase.DELETED
    competition.slug = competition.folder  # Its short name is free at once.
    competition.course = Course.objects.create(hidden=True)
    competition.save()
    if course.hidden:
        course.delete()
    paths = [competition.folder, *filter(None, uploads)]
    dispatch.start(Job.Kind.PURGE, None, payloads.Purge(paths=paths, competition=competition.pk))


def _leave_family(competition: Competition) -> None:
    """Its class keeps what it has downloaded, so its copies have to remember what that was."""
    others = Split.objects.filter(competition__in=copies.others_in_family(competition))
    for split in others.select_for_update(of=["self"]).order_by("pk"):
        known = split.disclosed_by_deleted
        known += [vars(one) for one in copies.disclosures(competition) if vars(one) not in known]
        split.save(update_fields=["disclosed_by_deleted"])


def delete_rows(competition_id: int) -> None:
    """In many short transactions, so that uploads to other competitions get in between."""
    for model in (HandIn, Submission, Team):
        left = model.objects.filter(competition=competition_id)
        while batch := list(left.values_list("pk", flat=True)[:BATCH]):
            model.objects.filter(pk__in=batch).delete()
    with transaction.atomic():
        own = list(Course.objects.filter(competitions=competition_id).values_list("pk", flat=True))
        Competition.objects.filter(pk=competition_id).delete()
        Course.objects.filter(pk__in=own).delete()


@transaction.atomic
def delete_own_account(by: Viewer, *, confirm: str) -> None:
    user = signed_in(by)
    listed = user.roster_entries.filter(dropped=False).values("course")
    if running := Competition.objects.filter(course__in=listed, revealed_at=None).first():
        # The roster would admit them again, with new attempts and without their graded work.
        raise Conflict(
            f"You are on the roster of “{access.title_of(running.course)}”, which is still "
            "running. Until it is revealed, only the administrator can delete your account."
        )
    _delete_account(user, confirm=confirm)


@transaction.atomic
def delete_account(by: Viewer, user_id: int, *, confirm: str) -> None:
    _delete_account(accounts.person(by, user_id), confirm=confirm)


def _delete_account(user: User, *, confirm: str) -> None:
    _require_confirmed(confirm, user.username)
    if user.is_superuser:
        raise Conflict("The administrator's account cannot be deleted.")
    courses = {
        *user.staff_roles.values_list("course", flat=True),
        *user.roster_entries.values_list("course", flat=True),
        *user.memberships.values_list("competition__course", flat=True),
    }
    for course_id in sorted(courses):
        _require_another_organizer(locks.course(course_id), user)
    for entry in user.roster_entries.all():
        unlisted = Override.objects.filter(entry=None, user=user)
        unlisted.filter(competition__course=entry.course_id).update(entry=entry)
    for place in user.memberships.order_by("competition"):
        _give_up(place)
    user.roster_entries.update(before_match=None)
    dispatch.purge(*user.uploads.values_list("path", flat=True))
    user.delete()


def _require_another_organizer(course: Course, user: User) -> None:
    if list(course.staff.filter(role=Role.ORGANIZER).values_list("user", flat=True)) == [user.pk]:
        raise Conflict(
            f"This account is the only organizer of “{access.title_of(course)}”. Delete that "
            f"{'competition' if course.hidden else 'course'}, or add a co-organizer, first."
        )


def _give_up(place: Membership) -> None:
    """A team of one goes with its submissions. A larger team keeps them, without an author."""
    competition = locks.everything(place.competition_id)
    place.refresh_from_db()
    if schedule.is_revealed(competition) and place.role == Role.PARTICIPANT:
        _keep_grades(competition, place)
    team = place.former_team or place.team
    place.delete()
    if not team.is_staff:
        _clear_up(competition, team)


def _keep_grades(competition: Competition, place: Membership) -> None:
    """Teammates who went earlier have followed the team until now, which may be its end."""
    own = competition.roster.filter(user=place.user_id).first()
    earlier = list(competition.kept_grades.filter(grade__team_id=place.team_id))
    if not (earlier or own):
        return
    kept = gradebook.to_keep(Seat(competition, place.user, place))
    if own:
        stays = place.active and not competition.course.hidden
        grade = kept | {"stays": stays}
        competition.kept_grades.update_or_create(entry=own, defaults={"grade": grade})
    if place.active and kept.get("team_id") == place.team_id:
        for row in earlier:
            personal = {name: row.grade.get(name) for name in ("own_submissions", "stays")}
            row.grade = kept | personal
            row.save(update_fields=["grade"])


def _clear_up(competition: Competition, team: Team) -> None:
    if schedule.is_revealed(competition) and not team.memberships.filter(active=True).exists():
        ranked = team.submissions.filter(late=False).exists()
        AuditEvent.objects.create(
            competition=competition,
            text=f"The account behind “{team.name}” was deleted.",
            correction="A team left the boards." if ranked else "",
        )
    if team.memberships.exists() or team.on_staff.exists():
        origins.keep(team)
    else:
        _delete_submissions(competition, _nobody_elses(competition, team.submissions.all()))
        for file in _nobody_elses(competition, team.hand_ins.all()):
            dispatch.purge(file.path)
            file.delete()
    standings.team_changed(competition, team.pk)
    if not team.memberships.filter(active=True).exists():
        team.invitations_sent.all().delete()
        team.invitations_received.all().delete()
    holds = (team.memberships, team.on_staff, team.submissions, team.hand_ins)
    if not any(rows.exists() for rows in holds):
        team.delete()
    # After the reveal, no classmate's grade may change but by an upload with its preview.
    if not schedule.is_revealed(competition):
        roster_teams.follow(competition, {})


def _nobody_elses(competition: Competition, sent: QuerySet[Sent]) -> list[Sent]:
    """What an empty team has sent, but for that which a roster has parted from a classmate."""
    members = set(competition.memberships.values_list("pk", flat=True))
    return [
        one
        for one in sent.select_related("origin")
        if not (one.origin and members.intersection(one.origin.members))
    ]


def _delete_submissions(competition: Competition, submissions: list[Submission]) -> None:
    """Whoever saw their scores stays charged for them."""
    ids = [submission.pk for submission in submissions]
    charged = attempts.counted(competition).filter(pk__in=ids, extra=False)
    for team in competition.teams.filter(carried__in=charged).distinct():
        seen = charged.filter(carried_by=team).values_list("pk", "received_at")
        team.carried_deleted |= {str(pk): received.isoformat() for pk, received in seen}
        team.save(update_fields=["carried_deleted"])
    dispatch.purge(*(submission.path for submission in submissions))
    competition.submissions.filter(pk__in=ids).delete()
