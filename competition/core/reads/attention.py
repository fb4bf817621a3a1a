"""The staff's list “Needs attention”."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import QuerySet

from competition.access import Seat
from competition.core import hooks
from competition.core.hooks import AttentionItem
from competition.core.reads import lost_files
from competition.core.rules import downloads, findings, schedule, split_questions
from competition.core.rules.schedule import State
from competition.infra import dispatch
from competition.models import DataFile, Job, Phase, Status, Submission, compiled


def items(seat: Seat, *, now: datetime) -> list[AttentionItem]:
    if not seat.is_staff:
        return []
    found = [*_state_items(seat, now=now), *_failure_items(seat)]
    for subject in hooks.subjects():
        more = list(subject.attention(seat, now=now))
        replaced = {item.hold for item in more if item.hold}
        found = [item for item in found if item.hold not in replaced] + more
    return sorted(found, key=lambda item: not item.is_urgent)


def _state_items(seat: Seat, *, now: datetime) -> Iterator[AttentionItem]:
    competition = seat.competition
    state = schedule.state(competition, now=now)
    if split_questions.open_question(competition):
        yield AttentionItem("The split waits for an organizer's answer to a question.", "manage")
    elif competition.phase == Phase.INVALID:
        yield AttentionItem(f"{downloads.why_invalid(competition)}.", "manage")
    elif state == State.DRAFT:
        found = len(findings.for_draft(competition))
        check = f" Findings of the leak check: {found}." if found else ""
        yield AttentionItem(f"The draft is ready to review.{check}", "manage")
    elif state == State.CLOSED and (extension := schedule.running_extension(competition, now=now)):
        yield AttentionItem(f"It has closed, and the reveal waits for {extension}.", "manage")
    elif state == State.CLOSED and competition.hold_reveal:
        yield AttentionItem("It has closed, and the reveal waits for an organizer.", "manage")


@compiled.count
def _count_files(competition_id: int, status: DataFile.Status) -> QuerySet[DataFile]:
    return DataFile.objects.filter(competition=competition_id, status=status)


@compiled.count
def _count_failed(competition_id: int, revision_id: int | None) -> QuerySet[Submission]:
    sent = Submission.objects.filter(competition=competition_id, withdrawn=False)
    return sent.filter(evaluations__revision=revision_id, evaluations__status=Status.FAILED)


def _failure_items(seat: Seat) -> Iterator[AttentionItem]:
    competition = seat.competition
    if lost := lost_files.still_needed(seat):
        yield AttentionItem(f"Stored files that are missing or damaged: {len(lost)}.", "lost_files")
    if refused := _count_files(competition.pk, DataFile.Status.REFUSED):
        yield AttentionItem(f"Attached files that are refused: {refused}.", "manage")
    if held := _count_files(competition.pk, DataFile.Status.HELD):
        yield AttentionItem(
            f"Attached files that are held for an organizer to release: {held}.", "manage"
        )
    if count := _count_failed(competition.pk, competition.revision_id):
        told = f"Submissions that the server could not score: {count}."
        yield AttentionItem(told, "all_submissions", hold="server_failed")
    rescore_page = "rescore" if seat.is_organizer else "manage"
    yield from failed_job_item(seat, Job.Kind.RESCORE, "The last rescore", rescore_page)
    yield from failed_job_item(seat, Job.Kind.REVEAL, "The reveal", "manage")
    yield from failed_job_item(seat, Job.Kind.GATE, "Checking the attached files", "manage")
    yield from failed_job_item(seat, Job.Kind.PACK, "Making the zip of the data", "manage")


def failed_job_item(seat: Seat, kind: Job.Kind, name: str, route: str) -> Iterator[AttentionItem]:
    """An item if the competition's last job of this kind was rejected or has failed."""
    last = dispatch.latest(seat.competition, kind)
    if last and last.status in (Status.REJECTED, Status.FAILED):
        yield AttentionItem(f"{name} did not go through.", route)
