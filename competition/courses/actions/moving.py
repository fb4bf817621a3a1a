"""Moving a lone competition into a course. No team, score, grade or link changes."""

from collections.abc import Sequence

from django.db import transaction

from competition import access
from competition.access import Seat
from competition.core.actions import audit, drafts, ledger, locks
from competition.core.reads.students import keys
from competition.courses.actions import staff
from competition.courses.reads import moving
from competition.courses.reads.moving import Match, MovePlan
from competition.errors import Conflict
from competition.grading.actions import points
from competition.infra import bulk
from competition.models import (
    Competition,
    Course,
    Decision,
    KeptLink,
    Participant,
    Role,
    RosterEntry,
    RosterVersion,
    change_causes,
)
from competition.models.fields import new_token
from competition.owners import owner_of


def preview(seat: Seat, slug: str) -> MovePlan:
    return moving.plan_move(seat.competition, _target(seat, slug))


def _target(seat: Seat, slug: str) -> Course:
    seat.require(Role.ORGANIZER)
    if course := owner_of(seat.course).shared_course:
        raise Conflict(f"This competition already belongs to the course “{course.title}”.")
    return drafts.organized_course(seat.user, slug)


@transaction.atomic
def move(seat: Seat, slug: str, *, basis: str | None = None) -> MovePlan:
    """With a preview's `basis`, refuse if the move would differ from that preview."""
    own, target = seat.course.pk, _target(seat, slug).pk
    locked = {pk: locks.course(pk) for pk in sorted((own, target))}
    former, course = locked[own], locked[target]
    locks.competitions_of(course)
    competition = locks.competition_and_teams(seat.competition.pk)
    plan = moving.plan_move(competition, course)
    if plan.obstacles:
        raise Conflict(" ".join(plan.obstacles[:3]))
    if basis not in (None, plan.basis):
        raise Conflict("The people have changed since the preview. Check them again.")
    cause = change_causes.by_staff(seat.user, "A competition was moved into the course.")
    with ledger.writing_in_course(course, cause), ledger.writing(competition, cause):
        _move_roster(competition, course, plan)
        former.staff_invitations.update(course=course)
        competition.course = course
        competition.save(update_fields=["course"])
    for member in [*course.staff.all(), *former.staff.all()]:
        staff.appoint(member.user, course, Role(member.role))
    former.delete()
    moved = access.seat(seat.user, competition.slug)
    audit.record_in_course(moved, f"Moved {competition.slug} into the course. {plan.summary}")
    return plan


def _move_roster(competition: Competition, course: Course, plan: MovePlan) -> None:
    teams = dict.fromkeys(course.roster.values_list("pk", flat=True), "")
    is_first = not teams
    teams |= {match.theirs.pk: match.own.team_name for match in plan.matched}
    teams |= {entry.pk: entry.team_name for entry in plan.added + plan.apart}
    _merge(competition, plan.matched)
    competition.course.roster.filter(pk__in=[entry.pk for entry in plan.apart]).update(dropped=True)
    if is_first:
        course.roster_only, course.teams_fixed = competition.roster_only, competition.teams_fixed
        course.save(update_fields=["roster_only", "teams_fixed"])
    else:
        # The same name means another team in the course.
        competition.course.roster.update(team_name="")
    competition.course.roster.update(course=course)
    if any(teams[pk] != name for pk, name in course.roster.values_list("pk", "team_name")):
        cells = {str(pk): name for pk, name in teams.items()}
        RosterVersion.objects.create(competition=competition, teams=cells)


def _merge(competition: Competition, matched: Sequence[Match]) -> None:
    """Keep the course's entry, and give it the matched one's account, links and history."""
    heirs = {match.own.pk: match.theirs.pk for match in matched}
    lacking = (m for m in matched if m.own.replaces_id and not m.theirs.replaces_id)
    bulk.update(RosterEntry, ["replaces"], [(m.own.replaces_id, m.theirs.pk) for m in lacking])
    for model, field in ((Participant, "entry"), (Decision, "entry"), (RosterEntry, "replaces")):
        rows = model._default_manager.filter(**{f"{field}__in": heirs}).values_list(field, "pk")
        bulk.update(model, [field], [(heirs[entry], pk) for entry, pk in rows])
    points.rename_students(
        competition, {keys(entry_id=a)[0]: keys(entry_id=b)[0] for a, b in heirs.items()}
    )
    links = []
    for match in matched:
        own, theirs = match.own, match.theirs
        links.append(
            KeptLink(entry=theirs, token=own.token, spent=bool(own.user_id or theirs.user_id))
        )
        if own.spent_token:
            links.append(KeptLink(entry=theirs, token=own.spent_token, spent=True))
    KeptLink.objects.bulk_create(links)
    tied = [(m.own, m.theirs) for m in matched if m.own.user_id and not m.theirs.user_id]
    KeptLink.objects.filter(entry__in=[theirs for _, theirs in tied]).update(spent=True)
    RosterEntry.objects.filter(pk__in=heirs).delete()
    bulk.update(
        RosterEntry,
        ["user", "matched_at", "spent_token", "token"],
        [(own.user_id, own.matched_at, their.token, new_token(), their.pk) for own, their in tied],
    )
