"""Deleting a competition or an account, with its files. Both are confirmed by typing the name."""

from django.db import transaction

from competition import dispatch
from competition.access import Seat, Viewer, signed_in
from competition.actions import accounts
from competition.errors import Conflict, Refused
from competition.models import AuditEvent, Membership, Role, User
from competition.rules import locks, standings


def _require_confirmed(typed: str, name: str) -> None:
    if typed.strip() != name:
        raise Refused(f"Type “{name}” to confirm.", field="confirm")


@transaction.atomic
def delete_competition(seat: Seat, *, confirm: str) -> None:
    seat.require(Role.ORGANIZER)
    _require_confirmed(confirm, seat.competition.slug)
    competition = locks.everything(seat.competition.pk)
    uploads = [job.payload.get("upload") for job in competition.jobs.all()]
    dispatch.purge(competition.folder, *filter(None, uploads))
    competition.delete()


@transaction.atomic
def delete_own_account(by: Viewer, *, confirm: str) -> None:
    user = signed_in(by)
    running = user.roster_entries.filter(dropped=False, competition__revealed_at=None)
    if entry := running.select_related("competition").first():
        # The roster would admit them again, with new attempts and without their graded work.
        raise Conflict(
            f"You are on the roster of “{entry.competition.title}”, which is still running. "
            "Until it is revealed, only the administrator can delete your account."
        )
    _delete_account(user, confirm=confirm)


@transaction.atomic
def delete_account(by: Viewer, user_id: int, *, confirm: str) -> None:
    _delete_account(accounts.person(by, user_id), confirm=confirm)


def _delete_account(user: User, *, confirm: str) -> None:
    _require_confirmed(confirm, user.username)
    if user.is_superuser:
        raise Conflict("The administrator's account cannot be deleted.")
    for place in user.memberships.order_by("competition"):
        _give_up(place)
    dispatch.purge(*user.uploads.values_list("path", flat=True))
    user.delete()


def _give_up(place: Membership) -> None:
    """A team of one goes with its submissions. A larger team keeps them, without an author."""
    competition = locks.competition(place.competition_id)
    place.refresh_from_db()
    team = locks.team(place.team_id)
    others = team.memberships.exclude(pk=place.pk)
    if place.role == Role.ORGANIZER and not others.filter(role=Role.ORGANIZER).exists():
        raise Conflict(
            f"This account is the only organizer of “{competition.title}”. "
            "Delete that competition, or add a co-organizer, first."
        )
    place.delete()
    if competition.revealed_at and not team.is_staff and not others.filter(active=True).exists():
        ranked = team.submissions.filter(late=False).exists()
        AuditEvent.objects.create(
            competition=competition,
            text=f"The account behind “{team.name}” was deleted.",
            correction="A team left the boards." if ranked else "",
        )
    standings.team_changed(competition, team.pk)
    # Those who left it earlier have a share in its submissions, and are charged for them.
    shared = others.exists() or team.submissions.filter(carried_by__isnull=False).exists()
    if not team.is_staff and not shared:
        dispatch.purge(*team.submissions.values_list("path", flat=True))
        team.delete()
