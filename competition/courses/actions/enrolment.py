"""Tying accounts to roster entries: one student is one account, and one account one student.

To tie is to set the entry's `user`, always under the course's lock. A free entry has no account.
"""

from collections.abc import Mapping
from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from competition.access import AnySeat, Seat
from competition.core.actions import audit, joining, ledger, locks
from competition.core.rules import schedule
from competition.courses.actions import roster_teams
from competition.courses.reads import invitations
from competition.courses.rules.class_list import match_key
from competition.errors import Conflict, NotFound
from competition.infra import dispatch
from competition.models import (
    WAITING,
    Course,
    Job,
    Move,
    Participant,
    Role,
    RosterEntry,
    User,
    change_causes,
)
from competition.models.fields import new_token
from competition.owners import owner_of

CORRECTION = "The roster changed who is on the boards."


def why_cannot_tie(user_id: int, entry: RosterEntry) -> str | None:
    """Why this account cannot be this student, or None if it can."""
    if entry.course.staff.filter(user=user_id).exists():
        return "This account is on the staff, so it cannot be a student's."
    others = entry.course.roster.filter(user=user_id, dropped=False).exclude(pk=entry.pk)
    if other := others.first():
        return f"This account is already on the roster, as {other.name}."
    return None


def _tie(course: Course, entry: RosterEntry, user_id: int) -> None:
    """Give a free entry to the account, which keeps whatever it has done so far."""
    if reason := why_cannot_tie(user_id, entry):
        raise Conflict(reason)
    # A student whose every identifier has changed was dropped, and added as somebody new.
    entry.replaces = course.roster.filter(user=user_id).first()
    course.roster.filter(user=user_id).update(user=None, token=new_token(), mailed_at=None)
    entry.user_id, entry.spent_token, entry.token = user_id, entry.token, new_token()
    entry.matched_at = None
    entry.save(update_fields=["user", "spent_token", "token", "matched_at", "replaces"])
    entry.kept_links.update(spent=True)


def _places(course: Course, user_id: int) -> dict[int, Participant]:
    """The account's places in a locked course, by competition."""
    locks.competitions_of(course)
    places = Participant.objects.filter(competition__course=course, user=user_id)
    found = places.select_related("user", "competition").order_by("competition")
    return {place.competition_id: place for place in found}


def _take_place(
    course: Course, entry: RosterEntry, user_id: int, *, matched_by: User | None = None
) -> None:
    """Tie the account and, wherever it joined earlier, give it the place that the entry says."""
    places, reason = _places(course, user_id), "An account took its place on the roster."
    cause = (
        change_causes.by_staff(matched_by, reason)
        if matched_by
        else change_causes.by_student(reason)
    )
    now, only = timezone.now(), None if course.roster.filter(user=user_id).exists() else places
    with ledger.writing_in_course(course, cause, only=only, now=now) as writes:
        _tie(course, entry, user_id)
        if matched_by:
            entry.matched_at = now
            entry.save(update_fields=["matched_at"])
        for pk, place in places.items():
            roster_teams.settle(writes[pk], place, by_student=not matched_by)
    for pk, place in places.items():
        if writes[pk].ranks_changed and schedule.is_revealed(place.competition) and place.user:
            seat = Seat(place.competition, place.user, place)
            audit.record(seat, "Took their place on the roster.", correction=CORRECTION)


@transaction.atomic
def claim(user: User, token: str, *, team_name: str = "") -> AnySeat:
    """Accept an invitation: join a lone competition or, with `team_name`, a course's open ones."""
    course = locks.course(invitations.entry_for_link(token, user).course_id)
    entry = invitations.entry_for_link(token, user)
    if entry.user_id is None:
        _take_place(course, entry, user.pk)
    owner = owner_of(course)
    for competition in owner.joined_by_link(user, team_name=team_name, now=timezone.now()):
        joining.admit(user, competition, team_name=team_name)
    return owner.seat(user)


def free_entries(address: str) -> QuerySet[RosterEntry]:
    free = RosterEntry.objects.filter(user=None, dropped=False, email__iexact=address)
    return free.filter(pk__in=[entry.pk for entry in free if match_key(entry.email) == address])


def match_address(user: User, address: str) -> None:
    """Give the account the entries with an address that the campus has just vouched for."""
    for found in free_entries(address):
        with transaction.atomic():
            course = locks.course(found.course_id)
            entry = free_entries(address).filter(pk=found.pk).first()
            if entry and not why_cannot_tie(user.pk, entry):
                _take_place(course, entry, user.pk)


def tie_by_address(course: Course, accounts: Mapping[str, int]) -> None:
    """Give a locked course's free entries to these accounts."""
    for entry in course.roster.filter(user=None, dropped=False) if accounts else ():
        if user_id := accounts.get(match_key(entry.email)):
            _tie(course, entry, user_id)


@transaction.atomic
def assign(seat: AnySeat, entry_id: int, *, user_id: int) -> RosterEntry:
    """Match an account that joined by code with its roster entry."""
    seat.require(Role.ORGANIZER)
    course = locks.course(seat.course.pk)
    entry, places = invitations.entry(seat, entry_id), _places(course, user_id)
    if not places:
        raise NotFound("That account has not joined.", field="user_id")
    if entry.user_id or entry.dropped:
        raise Conflict(f"{entry.name} {'is dropped' if entry.dropped else 'has an account'}.")
    _take_place(course, entry, user_id, matched_by=seat.user)
    username = User.objects.get(pk=user_id).username
    audit.record_in_course(seat, f"Recorded that the account {username} is {entry.name}.")
    return entry


@transaction.atomic
def reissue(seat: AnySeat, entry_id: int, *, release: bool = False) -> RosterEntry:
    """Replace a student's link.

    `release` unties the entry's account. An account that used the link is shut out, and one that
    an organizer matched goes back to how it was.
    """
    seat.require(Role.ORGANIZER)
    course = locks.course(seat.course.pk)
    entry = invitations.entry(seat, entry_id)
    text, user = f"Made a new invitation for {entry.name}.", entry.user
    if user and not release:
        effect = "undoes the match" if entry.matched_at else "shuts that account out"
        raise Conflict(
            f"The account {user.username} has taken this place. "
            f"A new link {effect}: confirm that you mean to.",
            field="release",
        )
    matched_at, replaces = entry.matched_at, entry.replaces_id
    cause = change_causes.by_staff(seat.user, "An account lost its place on the roster.")
    with ledger.writing_in_course(course, cause, only=None if user else ()) as writes:
        entry.user, entry.token, entry.spent_token, entry.mailed_at = None, new_token(), "", None
        entry.matched_at = entry.replaces = None
        entry.save()
        entry.kept_links.all().delete()
        if user:
            text += f" The account {user.username} lost that place."
            if matched_at and replaces:
                course.roster.filter(pk=replaces, user=None, dropped=True).update(user=user)
            # A participant that it took over from a deleted account stays with the entry.
            entry.participants.filter(user=user, role=Role.PARTICIPANT).update(user=None)
            for pk, place in _places(course, user.pk).items():
                roster_teams.take_out(writes[pk], place, active=_was_active(place, matched_at))
    ranked = [write.competition for write in writes.values() if write.ranks_changed]
    audit.record_in_course(seat, text, correction=CORRECTION, corrected=ranked)
    return entry


def _was_active(place: Participant, matched_at: datetime | None) -> bool:
    """Whether the account had this place before an organizer matched it."""
    if matched_at is None or place.joined_at > matched_at:
        return False
    before = place.moves.filter(kind__in=(Move.Kind.DROPPED, Move.Kind.RESTORED), at__lt=matched_at)
    last = before.order_by("pk").last()
    return last is None or last.kind == Move.Kind.RESTORED


@transaction.atomic
def mail_invitations(seat: AnySeat, *, again: bool = False) -> int:
    """Have a worker mail the links not sent yet or, `again`, all unused ones. Return how many."""
    seat.require(Role.ORGANIZER)
    course = locks.course(seat.course.pk)
    owner = owner_of(course)
    if not settings.EMAIL_HOST:
        raise Conflict("This server sends no mail. Download the invitations for a mail merge.")
    if not owner.links_work():
        raise Conflict("The links work from the launch on. Launch first, then mail them.")
    if (last := invitations.last_mailing(course)) and last.status in WAITING:
        raise Conflict("The invitations are being sent right now.")
    if again:
        invitations.waiting(course).update(mailed_at=None)
    count = invitations.unmailed(course).count()
    if not count:
        raise Conflict("Nobody with an address is waiting for an invitation.")
    dispatch.start(Job.Kind.INVITE, owner.lone_competition, owner.mailing_payload(), by=seat.user)
    audit.record_in_course(seat, f"Mailed the invitations ({count:,}).")
    return count
