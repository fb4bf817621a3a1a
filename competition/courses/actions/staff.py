"""Co-organizers and teaching assistants. They come by a single-use link, so each one consents."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from competition import access
from competition.access import AnySeat, Seat, Viewer
from competition.core.actions import audit, ledger, locks, teams
from competition.courses.reads import staff_links
from competition.errors import Conflict, NotFound, Refused
from competition.infra import stale_points
from competition.models import (
    Competition,
    Course,
    Move,
    Participant,
    Phase,
    Role,
    StaffInvitation,
    User,
    change_causes,
)
from competition.owners import owner_of


@transaction.atomic
def invite(seat: AnySeat, role: Role) -> StaffInvitation:
    seat.require(Role.ORGANIZER)
    if role < Role.ASSISTANT:
        raise Refused("Staff are organizers or teaching assistants.", field="role")
    course = locks.course(seat.course.pk)
    audit.record_in_course(seat, f"Made a staff invitation ({role.label.lower()}).")
    return StaffInvitation.objects.create(course=course, role=role)


def revoke_invitation(seat: AnySeat, invitation_id: int) -> None:
    seat.require(Role.ORGANIZER)
    deleted, _ = seat.course.staff_invitations.filter(pk=invitation_id).delete()
    if not deleted:
        raise NotFound("That invitation is no longer open.")


def invitation(token: str, *, now: datetime) -> StaffInvitation:
    links = staff_links.unexpired(now=now).select_related("course")
    if found := links.filter(token=token).first():
        return found
    raise NotFound("This invitation has been used or has expired. Ask for a new one.")


@transaction.atomic
def accept(user: User, token: str, *, now: datetime) -> AnySeat:
    course = locks.course(invitation(token, now=now).course_id)
    used = invitation(token, now=now)
    appoint(user, course, Role(used.role))
    used.delete()
    return owner_of(course).seat(user)


@transaction.atomic
def take_over(by: Viewer, slug: str) -> Seat:
    """The administrator becomes an organizer, in the open: the audit log shows it."""
    user = access.administrator(by)
    competition = Competition.objects.exclude(phase=Phase.DELETED).filter(slug=slug).first()
    if competition is None:
        raise NotFound("There is no such competition.")
    appoint(user, locks.course(competition.course_id), Role.ORGANIZER)
    return access.seat(user, slug)


def appoint(user: User, course: Course, role: Role) -> None:
    """Add the user to the staff of a locked course and its competitions. No role is lowered."""
    member, _ = course.staff.get_or_create(user=user, defaults={"role": role})
    member.role = max(role, Role(member.role))
    member.save()
    for competition in locks.competitions_of(course):
        if not competition.participants.filter(user=user, role=member.role).exists():
            _add_to_staff_team(user, competition, Role(member.role))


def _add_to_staff_team(user: User, competition: Competition, role: Role) -> None:
    staff = competition.teams.get(is_staff=True)
    place, _ = Participant.objects.get_or_create(
        competition=competition, user=user, defaults={"team": staff, "role": role}
    )
    former = locks.team(place.team_id)
    if former != staff and teams.has_teammates(place):
        raise Conflict(f"You compete in “{former.name}”. Leave that team before you become staff.")
    place.role, ranks_changed = role, False
    place.save(update_fields=["role"])
    if former != staff:
        cause = change_causes.by_staff(user, "A student joined the staff.")
        with ledger.writing(competition, cause, teams=[former.pk]) as write:
            write.move([place.pk], Move.Kind.TO_STAFF)
        ranks_changed = write.ranks_changed
    else:
        stale_points.points_may_change(competition)  # They may be on the roster.
    audit.record(
        Seat(competition, user, place),
        f"Joined the staff ({role.label.lower()}).",
        correction="A team left the boards." if ranks_changed else "",
    )


@transaction.atomic
def remove(seat: AnySeat, user_id: int) -> int:
    """Return how many open staff links were revoked, which happens if an organizer is removed."""
    seat.require(Role.ORGANIZER)
    course = locks.course(seat.course.pk)
    member = course.staff.filter(user=user_id).select_related("user").first()
    if member is None:
        raise NotFound("That person is not on the staff.")
    if not course.staff.filter(role=Role.ORGANIZER).exclude(pk=member.pk).exists():
        raise Conflict(f"A {owner_of(course).noun} needs at least one organizer.")
    ranked, cancelled = [], 0
    if member.role == Role.ORGANIZER:  # They may have kept a copy of any link that is still open.
        cancelled, _ = staff_links.unexpired(now=timezone.now()).filter(course=course).delete()
    member.delete()
    for competition in locks.competitions_of(course):
        place = competition.participants.get(user=user_id)
        if not place.moves.exists():
            place.delete()
            stale_points.points_may_change(competition)
        elif _return_to_class(seat, competition, place):
            ranked.append(competition)
    with_links = f" Open staff links that ended with it: {cancelled}." if cancelled else ""
    audit.record_in_course(
        seat,
        f"Removed {member.user.username} from the staff.{with_links}",
        correction="A team returned to the boards.",
        corrected=ranked,
    )
    return cancelled


def _return_to_class(seat: AnySeat, competition: Competition, place: Participant) -> bool:
    """Make them the student that they were. Return whether the ranks may have changed."""
    cause = change_causes.by_staff(seat.user, "A student came back from the staff.")
    with ledger.writing(competition, cause) as write:
        place.role = Role.PARTICIPANT
        place.save(update_fields=["role"])
        write.move([place.pk], Move.Kind.FROM_STAFF)
    return write.ranks_changed
