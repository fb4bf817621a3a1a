"""Creating a draft from an uploaded table or as a copy, and splitting it again."""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain, count
from typing import Any

from django.conf import settings
from django.core.files.base import File
from django.db import IntegrityError, transaction
from django.utils.text import slugify

from competition import access
from competition.access import Seat, Viewer
from competition.core import hooks
from competition.core.actions import attachments, audit, descriptions, inputs, lifecycle, locks
from competition.core.rules import schedule, split_questions
from competition.errors import Conflict, NotFound, Refused
from competition.infra import dispatch, files
from competition.models import (
    Competition,
    Course,
    DataFile,
    Job,
    Participant,
    Role,
    Split,
    Team,
    Upload,
    User,
    payloads,
)
from competition.models.settings import SETTINGS
from scoring.splitting import Plan
from scoring.splitting.sources.outline import FirstLook, first_look

STAFF_TEAM = "Staff"


def upload_table(by: Viewer, table: "File[Any]") -> Upload:
    owner = access.creator(by)
    inputs.require_size(table, limit=settings.MAX_TABLE_BYTES, field="data")
    upload = Upload(owner=owner, name=table.name or "table", sha256=files.sha256(table))
    files.inbox().save(upload.path, table)
    upload.save()
    return upload


def own_upload(by: Viewer, upload_id: int) -> Upload:
    if found := access.creator(by).uploads.filter(pk=upload_id).first():
        return found
    raise NotFound("That upload has been made into a competition, or has expired.")


def preview(upload: Upload, *, encoding: str | None, pictures: int = 0) -> FirstLook:
    """The first rows, and the form that they came in. An unreadable file is refused."""
    with inputs.as_refusal("data"), files.local_path(files.inbox(), upload.path) as path:
        return first_look(
            path, max_bytes=settings.MAX_TABLE_BYTES, encoding=encoding, pictures=pictures
        )


def discard(upload: Upload) -> None:
    upload.delete()
    files.inbox().delete(upload.path)


def free_slug(title: str) -> str:
    """A short name that follows from the title, and that no competition has."""
    stem = slugify(title)[:45].strip("-") or "competition"
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if not Competition.objects.filter(slug=name).exists())


def create(
    upload: Upload,
    *,
    slug: str,
    plan: Plan,
    ready: bool = False,
    attached: Sequence["File[Any]"] = (),
    course: str = "",
    now: datetime,
    **choices: object,
) -> Seat:
    """Start a competition on its owner's upload. A worker makes the split.

    Without the slug of a `course`, it gets one of its own.
    """
    if ready and not attached:
        raise Refused("A ready split needs the files to release, such as test.csv.", field="files")
    shared = organized_course(upload.owner, course) if course else None
    access.require_creator_in(upload.owner, shared)
    if shared:
        choices = {"roster_only": shared.roster_only, "teams_fixed": shared.teams_fixed} | choices
    competition = Competition(slug=slug.lower(), **choices)
    lifecycle.validate(competition, changed=choices.keys(), now=now)
    split = Split(
        plan=plan.to_json(),
        ready=ready,
        source_sha256=upload.sha256,
        source_bytes=files.inbox().size(upload.path),
    )
    stored = attachments.store(competition, split, attached)
    with transaction.atomic():
        taken, _ = Upload.objects.filter(pk=upload.pk).delete()
        if not taken:
            raise Conflict("A competition has already been made from this upload.")
        seat = _save_new_competition(
            competition, split, stored, organizer=upload.owner, course=shared
        )
        audit.record(seat, f"Created the competition from {upload.name}.")
        dispatch.start(Job.Kind.PREPARE, competition, payloads.Prepare(upload=upload.path))
    return seat


def organized_course(organizer: User, slug: str) -> Course:
    try:
        return access.course_seat(organizer, slug, Role.ORGANIZER).course
    except Refused as refusal:
        refusal.field = "course"
        raise


def _save_new_competition(
    competition: Competition,
    split: Split,
    attached: Sequence[DataFile],
    *,
    organizer: User,
    course: Course | None,
) -> Seat:
    competition.course = locks.course(course.pk) if course else Course.objects.create(hidden=True)
    if course is None:
        competition.course.staff.create(user=organizer, role=Role.ORGANIZER)
    try:
        competition.save()
    except IntegrityError:
        raise Conflict("Another competition already has this short name.", field="slug") from None
    split.competition = competition
    split.save()
    for file in attached:
        file.competition = competition
    DataFile.objects.bulk_create(attached)
    staff = Team.objects.create(competition=competition, name=STAFF_TEAM, is_staff=True)
    Participant.objects.bulk_create(
        Participant(competition=competition, user_id=member.user_id, team=staff, role=member.role)
        for member in competition.course.staff.order_by("pk")
    )
    for subject in hooks.subjects():
        subject.competition_created(competition)
    return access.seat(organizer, competition.slug)


@transaction.atomic
def split_again(seat: Seat, plan: Plan) -> None:
    """Replace a draft's split. Staff's trial submissions are deleted if the test ids change."""
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    lifecycle.prepare_again(seat.competition)
    Split.objects.filter(competition=seat.competition).update(plan=plan.to_json())
    audit.record(seat, "Asked for a new split.")


@transaction.atomic
def answer(seat: Seat, *, job_id: str, choice: str) -> None:
    """Answer the question of job `job_id` with the choice of this number, and split again."""
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    asked = split_questions.open_question(seat.competition)
    if asked is None or str(asked.job_id) != job_id:
        raise Conflict("That question has been answered since, or the split has changed.")
    choices = {str(number): one for number, one in enumerate(asked.question.choices)}
    if choice not in choices:
        raise Refused("Choose one of the answers.")
    plan = Plan.from_json(seat.competition.split.plan)
    split_again(seat, plan.answered(asked.question, choices[choice]))
    audit.record(seat, f"{asked.question.text} Answered: {choices[choice].label}.")


@transaction.atomic
def copy(
    seat: Seat,
    *,
    slug: str,
    title: str,
    closes_at: datetime,
    course: str = "",
    now: datetime,
    **times: datetime | None,
) -> Seat:
    """A new draft with the same table, texts, rules and train rows, and nobody in it."""
    seat.require(Role.ORGANIZER)
    organizer = access.organizer(seat.viewer)
    source = seat.competition
    if not schedule.is_revealed(source):
        raise Conflict(
            "A competition can be copied once it is revealed. "
            "Until then the copy's scores would give away its hidden labels."
        )
    if dispatch.under_way(source, Job.Kind.RESCORE):
        raise Conflict("A rescore is under way. Wait for it, so that the copy gets its changes.")
    kept = {s.name: getattr(source, s.name) for s in SETTINGS if not s.is_time}
    kept |= {"title": title, "closes_at": closes_at, "hold_reveal": _was_held(source)}
    if source.late_until:
        kept["late_until"] = closes_at + (source.late_until - source.closes_at)
    for subject in hooks.subjects():
        kept |= subject.settings_of_copy(source, closes_at=closes_at)
    competition = Competition(slug=slug.lower(), **kept | times)
    lifecycle.validate(competition, changed=["closes_at"], now=now)
    task = schedule.revision(source).task
    plan = Plan.from_json(source.split.plan).repeating(task, left_out=source.split.totals.left_out)
    split = Split(
        plan=plan.to_json(),
        ready=source.split.ready,
        source_sha256=source.split.source_sha256,
        source_bytes=source.split.source_bytes,
        family=source.split.family or source.folder,
    )
    shared = organized_course(organizer, course) if course else None
    new = _save_new_competition(competition, split, [], organizer=organizer, course=shared)
    # The lock waits for a deletion, which has to know of every copy.
    Split.objects.filter(competition=locks.competition(source.pk)).update(family=split.family)
    descriptions.copy(original=source, to=new.competition)
    audit.record(new, f"Copied the competition from {source.slug}.")
    dispatch.start(Job.Kind.PREPARE, competition, payloads.Prepare(copy_of=source.pk))
    return new


def _was_held(competition: Competition) -> bool:
    return competition.hold_reveal or competition.reveal_released_at is not None
