"""What an organizer should look at."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from competition.access import Seat
from competition.core.reads import losses
from competition.core.reads.uncounted import Uncounted, why_uncounted
from competition.core.rules import (
    attempts,
    downloads,
    findings,
    questions,
    roster,
    schedule,
    team_names,
)
from competition.core.rules.schedule import State
from competition.hand_ins.reads import receipts
from competition.infra import dispatch
from competition.models import Competition, DataFile, Job, Participant, Phase, Role, Status
from competition.programs.rules import programs

JOB_NAMES = {
    Job.Kind.RESCORE: ("The last rescore", "rescore"),
    Job.Kind.REVEAL: ("The reveal", "manage"),
    Job.Kind.GATE: ("Checking the attached files", "manage"),
    Job.Kind.PACK: ("Making the zip of the data", "manage"),
    Job.Kind.INVITE: ("Mailing the invitations", "students"),
}


@dataclass(frozen=True)
class Matter:
    text: str
    route: str
    # Of a hold on points: the button that clears it, and how many students have it.
    button: str = ""
    students: int = 0
    # The code of the hold that it is, or that tells the same where it is listed.
    hold: str = ""


def matters(seat: Seat, *, now: datetime) -> list[Matter]:
    if not seat.is_staff:
        return []
    return [*_of_state(seat, now=now), *_of_hand_ins(seat, now=now), *_failures(seat)]


def _of_state(seat: Seat, *, now: datetime) -> Iterator[Matter]:
    competition = seat.competition
    state = schedule.state(competition, now=now)
    if reason := programs.stalled(competition, now=now):
        yield Matter(f"Submitted programs wait. {reason}", "manage")
    elif reason := programs.packages_failure(competition):
        yield Matter(reason, "manage")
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
    elif state in (State.SCHEDULED, State.OPEN):
        students = competition.participants.filter(role=Role.PARTICIPANT, active=True)
        joined = roster.lines(competition).values()
        if absent := competition.roster.filter(dropped=False).exclude(pk__in=joined).count():
            yield Matter(f"On the roster but not joined: {absent}.", "students", hold="not_joined")
        elif not students.exists():
            yield Matter("Nobody has joined yet.", "manage")
        if apart := _outside_their_teams(competition, students):
            told = f"Students who are not in their roster team: {apart}."
            route = "reapply_roster" if seat.is_organizer else "students"
            yield Matter(told, route, hold="other_team")
        if state == State.OPEN:
            yield from _without_a_submission(competition, students)


def _outside_their_teams(competition: Competition, students: QuerySet[Participant]) -> int:
    if not competition.teams_fixed:
        return 0
    wished, folded = roster.wishes(competition), team_names.folded
    teams = students.values_list("pk", "team__roster_name")
    return sum(folded(name) != folded(wished[pk]) for pk, name in teams if pk in wished)


def _without_a_submission(
    competition: Competition, students: QuerySet[Participant]
) -> Iterator[Matter]:
    counted = attempts.counted(competition).filter(competition=competition)
    lacking = students.filter(team__disqualified=False).exclude(team__in=counted.values("team"))
    reasons = why_uncounted(competition.submissions.all(), by="team")
    found = Counter(map(reasons.get, lacking.values_list("team", flat=True)))
    if idle := found[None]:
        yield Matter(f"Joined but not submitted: {idle}.", "students")
    if stuck := found[Uncounted.REJECTED]:
        yield Matter(f"Students whose files were all rejected: {stuck}.", "students")


def _of_hand_ins(seat: Seat, *, now: datetime) -> Iterator[Matter]:
    if overdue := receipts.overdue(seat, now=now):
        yield Matter(f"Teams whose hand-in is overdue: {overdue}.", "hand_ins")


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
    upgrade = (
        None
        if schedule.is_revealed(competition)
        else dispatch.latest(competition, Job.Kind.UPGRADE)
    )
    if upgrade and upgrade.status == Status.DONE and upgrade.problems:
        told = (
            f"Students for whom the upgrade changed which files are late: {len(upgrade.problems)}."
        )
        yield Matter(told, "audit_log")
    for kind, (name, route) in JOB_NAMES.items():
        last = dispatch.latest(competition, kind)
        if last and last.status in (Status.REJECTED, Status.FAILED):
            open_to_viewer = seat.is_organizer or route != "rescore"
            yield Matter(f"{name} did not go through.", route if open_to_viewer else "manage")
