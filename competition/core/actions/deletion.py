"""Deleting a competition with its rows and files."""

from django.db import transaction
from django.db.models import Model

from competition.access import Seat
from competition.core import hooks
from competition.core.actions import locks
from competition.core.rules import copies
from competition.errors import Conflict, Refused
from competition.infra import dispatch
from competition.models import (
    WAITING,
    Competition,
    Course,
    Job,
    Participant,
    Phase,
    Role,
    Split,
    Team,
    payloads,
)
from competition.owners import owner_of

BATCH = 500


def require_confirmed(typed: str, name: str) -> None:
    if typed.strip() != name:
        raise Refused(f"Type “{name}” to confirm.", field="confirm")


@transaction.atomic
def delete_competition(seat: Seat, *, confirm: str) -> None:
    """Make the competition unreachable now. A worker deletes the rest, with `delete_rows`."""
    seat.require(Role.ORGANIZER)
    require_confirmed(confirm, seat.competition.slug)
    mark_deleted(locks.course(seat.course.pk), seat.competition.pk)


def mark_deleted(course: Course, competition_id: int) -> None:
    """Mark the competition as deleted, move it to an empty hidden course, and queue its purge."""
    competition = locks.competition_and_teams(competition_id)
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
    competition.jobs.all().delete()
    competition.participants.update(user=None, entry=None)
    competition.phase = Phase.DELETED
    competition.slug = competition.folder  # Its short name is free at once.
    competition.course = Course.objects.create(hidden=True)
    competition.save()
    if not owner_of(course).shared_course:
        course.delete()
    paths = [competition.folder, *filter(None, uploads)]
    dispatch.start(Job.Kind.PURGE, None, payloads.Purge(paths=paths, competition=competition.pk))


def _leave_family(competition: Competition) -> None:
    """Store in its copies what it released, since its class keeps those downloads."""
    others = Split.objects.filter(competition__in=copies.others_in_family(competition))
    for split in others.select_for_update(of=["self"]).order_by("pk"):
        known = split.disclosed_by_deleted
        known += [vars(one) for one in copies.disclosures(competition) if vars(one) not in known]
        split.save(update_fields=["disclosed_by_deleted"])


def delete_rows(competition_id: int) -> None:
    """Delete in many short transactions, so that uploads to other competitions are not blocked."""
    models: list[type[Model]] = [*hooks.file_models(), Participant, Team]
    for model in models:
        left = model._base_manager.filter(competition=competition_id)
        while batch := list(left.values_list("pk", flat=True)[:BATCH]):
            model._base_manager.filter(pk__in=batch).delete()
    with transaction.atomic():
        own = list(Course.objects.filter(competitions=competition_id).values_list("pk", flat=True))
        Competition.objects.filter(pk=competition_id).delete()
        Course.objects.filter(pk__in=own).delete()
