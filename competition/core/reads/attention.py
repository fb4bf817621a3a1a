"""What an organizer should look at."""

from collections.abc import Iterator
from datetime import datetime

from competition.access import Seat
from competition.core import hooks
from competition.core.hooks import Matter
from competition.core.reads import losses
from competition.core.rules import (
    downloads,
    findings,
    questions,
    schedule,
)
from competition.core.rules.schedule import State
from competition.infra import dispatch
from competition.models import DataFile, Job, Phase, Status


def matters(seat: Seat, *, now: datetime) -> list[Matter]:
    if not seat.is_staff:
        return []
    found = [*_of_state(seat, now=now), *_failures(seat)]
    for subject in hooks.subjects():
        more = list(subject.attention(seat, now=now))
        replaced = {matter.hold for matter in more if matter.hold}
        found = [matter for matter in found if matter.hold not in replaced] + more
    return sorted(found, key=lambda matter: not matter.is_urgent)


def _of_state(seat: Seat, *, now: datetime) -> Iterator[Matter]:
    competition = seat.competition
    state = schedule.state(competition, now=now)
    if questions.open_question(competition):
        yield Matter("The split waits for an organizer's answer to a question.", "manage")
    elif competition.phase == Phase.INVALID:
        yield Matter(f"{downloads.why_invalid(competition)}.", "manage")
    elif state == State.DRAFT:
        found = len(findings.of_draft(competition))
        check = f" Findings of the leak check: {found}." if found else ""
        yield Matter(f"The draft is ready to review.{check}", "manage")
    elif state == State.CLOSED and (extension := schedule.running_extension(competition, now=now)):
        yield Matter(f"It has closed, and the reveal waits for {extension}.", "manage")
    elif state == State.CLOSED and competition.hold_reveal:
        yield Matter("It has closed, and the reveal waits for an organizer.", "manage")


def _failures(seat: Seat) -> Iterator[Matter]:
    competition = seat.competition
    if lost := losses.still_wanted(seat):
        yield Matter(f"Stored files that are missing or damaged: {len(lost)}.", "lost_files")
    if refused := competition.files.filter(status=DataFile.Status.REFUSED).count():
        yield Matter(f"Attached files that are refused: {refused}.", "manage")
    if held := competition.files.filter(status=DataFile.Status.HELD).count():
        yield Matter(f"Attached files that are held for an organizer to release: {held}.", "manage")
    failed = competition.submissions.filter(
        evaluations__revision=competition.revision_id,
        evaluations__status=Status.FAILED,
        withdrawn=False,
    )
    if count := failed.count():
        told = f"Submissions that the server could not score: {count}."
        yield Matter(told, "all_submissions", hold="server_failed")
    rescore_page = "rescore" if seat.is_organizer else "manage"
    yield from if_failed(seat, Job.Kind.RESCORE, "The last rescore", rescore_page)
    yield from if_failed(seat, Job.Kind.REVEAL, "The reveal", "manage")
    yield from if_failed(seat, Job.Kind.GATE, "Checking the attached files", "manage")
    yield from if_failed(seat, Job.Kind.PACK, "Making the zip of the data", "manage")


def if_failed(seat: Seat, kind: Job.Kind, name: str, route: str) -> Iterator[Matter]:
    """A matter, if the competition's last job of this kind was rejected or has failed."""
    last = dispatch.latest(seat.competition, kind)
    if last and last.status in (Status.REJECTED, Status.FAILED):
        yield Matter(f"{name} did not go through.", route)
