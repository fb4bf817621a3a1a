"""An organizer's control of a competition: its settings, launch, close and reveal."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max, TextField
from django.utils import timezone

from competition.access import Seat
from competition.core import hooks
from competition.core.actions import audit, data_files, inputs, ledger, locks, recovery
from competition.core.rules import downloads, findings, schedule, settings
from competition.core.rules.schedule import State
from competition.errors import Conflict, Refused
from competition.infra import dispatch
from competition.models import Competition, Job, Phase, Role, change_causes
from competition.models.fields import new_join_code
from competition.models.settings import SETTINGS, Setting

SETTING_CHANGED = "A setting was changed."


def validate(competition: Competition, *, changed: Collection[str], now: datetime) -> None:
    inputs.validate(competition)
    settings.require_sensible_times(competition, changed=changed, now=now)
    for subject in hooks.subjects():
        subject.check_settings(competition, changed=changed, now=now)
    if "takes" in changed and (reason := hooks.kind_of(competition).unavailable()):
        raise Refused(reason, field="takes")


@transaction.atomic
def edit(seat: Seat, *, now: datetime, **choices: object) -> None:
    """Change settings. `choices` are named as in `models.settings.SETTINGS`."""
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    competition = seat.competition
    declared = {setting.name: setting for setting in SETTINGS}
    changed = {
        name: new
        for name, new in choices.items()
        if declared[name].field.value_from_object(competition) != new
    }
    reasons = settings.fixed_settings(competition, now=now)
    for name, value in changed.items():
        if name in reasons:
            raise Conflict(reasons[name], field=name)
        setattr(competition, name, value)
    if competition.phase == Phase.LAUNCHED and "opens_at" in changed:
        competition.opens_at = max(now, competition.opens_at or now)
    validate(competition, changed=changed, now=now)
    if changed:
        _save(seat, changed)
    if "takes" in changed:  # It decides which files are released.
        prepare_again(competition)
    if changed:
        told = ", ".join(_describe_change(competition, declared[name]) for name in changed)
        audit.record(seat, f"Changed {told}.")


def _save(seat: Seat, changed: Collection[str]) -> None:
    competition, cause = seat.competition, change_causes.by_staff(seat.user, SETTING_CHANGED)
    moves_files = not {"closes_at", "late_until", "teams_fixed"}.isdisjoint(changed)
    with ledger.writing(competition, cause, teams=None if moves_files else ledger.NO_TEAM):
        competition.save()
    for subject in hooks.subjects():
        subject.settings_changed(seat, changed=changed)


def _describe_change(competition: Competition, setting: Setting) -> str:
    value = getattr(competition, setting.name)
    if isinstance(setting.field, TextField):
        return f"“{setting.label}”"
    if isinstance(value, datetime):
        value = schedule.format_time(competition, value)
    elif isinstance(value, bool):
        value = "on" if value else "off"
    return f"“{setting.label}” to {'nothing' if value is None else value}"


def prepare_again(competition: Competition, *, same_plan: bool = False) -> None:
    """Queue a new split for a locked draft."""
    if competition.phase == Phase.LAUNCHED:
        raise Conflict("The split cannot change after the launch.")
    if competition.phase == Phase.PREPARING:
        raise Conflict("The split is still being made. Try again when it is ready.")
    if not same_plan:
        data_files.forget_approvals(competition)
    competition.phase, competition.problems = Phase.PREPARING, []
    competition.save(update_fields=["phase", "problems"])
    dispatch.start(Job.Kind.PREPARE, competition)


@transaction.atomic
def launch(
    seat: Seat, *, now: datetime, accept: Collection[str] = (), reviewed: int | None = None
) -> None:
    """Launch a draft. `accept` names kinds of findings, which were seen on revision `reviewed`."""
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    competition = seat.competition
    if competition.phase == Phase.INVALID:
        raise Conflict(" ".join(["It is not launched.", *competition.problems]))
    if competition.phase != Phase.DRAFT:
        state = schedule.state(competition, now=now)
        raise Conflict(f"Only a draft can be launched, and this competition is {state}.")
    if competition.closes_at <= now:
        raise Conflict("The deadline has passed. Move it, then launch.")
    if accept and reviewed not in (None, competition.revision_id):
        raise Conflict("The draft has been made again since you saw it. Review it, then launch.")
    downloads.require_no_obstacle(competition)
    if wait := hooks.kind_of(competition).draft_wait(competition):
        raise Conflict(f"It is not launched. {wait.reason}")
    findings.require_accepted(competition, accept)
    for found in findings.blocking(competition):
        audit.record(seat, f"Accepted the finding: {found.text}")
    competition.phase = Phase.LAUNCHED
    competition.opens_at = max(now, competition.opens_at or now)
    competition.launched_at = timezone.now()  # Under the lock, so after each of the draft's files.
    competition.save(update_fields=["phase", "opens_at", "launched_at"])
    audit.record(seat, "Launched the competition.")


@transaction.atomic
def close(seat: Seat, *, now: datetime) -> Competition:
    """Close now. A team with an extension keeps it."""
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    competition = seat.competition
    if (state := schedule.state(competition, now=now)) != State.OPEN:
        raise Conflict(f"Only an open competition can be closed, and this one is {state}.")
    for subject in hooks.subjects():
        subject.closing_early(competition)
    with ledger.writing(
        competition, change_causes.by_staff(seat.user, "The competition was closed.")
    ):
        # A file that was accepted while this request was on its way stays on time.
        sent = competition.submissions.filter(received_at__range=(now, competition.closes_at))
        last = sent.filter(team__is_staff=False).aggregate(last=Max("received_at"))["last"]
        competition.closes_at = last + timedelta.resolution if last else now
        competition.save(update_fields=["closes_at"])
    audit.record(seat, "Closed the competition early.")
    return competition


@transaction.atomic
def release_reveal(seat: Seat, *, now: datetime, set_aside: bool = False) -> None:
    """Let a held reveal happen, as soon as nothing else is waited for.

    `set_aside` goes on without the runs that are stalled, which can hold up a correction too.
    """
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    competition = seat.competition
    if set_aside:
        recovery.set_runs_aside(seat, now=now)
        if schedule.is_revealed(competition):
            return
    if (state := schedule.state(competition, now=now)) != State.CLOSED:
        raise Conflict(f"Only a closed competition can be revealed, and this one is {state}.")
    if schedule.running_extension(competition, now=now):
        # The class may see this on the projector, so it names no team.
        awaited = schedule.reveal_waits_for(competition, now=now)
        raise Conflict(f"The reveal stays held: it waits for {awaited}. Reveal it after that.")
    if competition.hold_reveal:
        competition.hold_reveal, competition.reveal_released_at = False, now
        competition.save(update_fields=["hold_reveal", "reveal_released_at"])
        audit.record(seat, "Released the reveal.")


@transaction.atomic
def renew_join_code(seat: Seat) -> None:
    seat.require(Role.ORGANIZER)
    seat.competition.join_code = new_join_code()
    seat.competition.save(update_fields=["join_code"])
    audit.record(seat, "Replaced the join code.")
