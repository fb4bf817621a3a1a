"""Uploading a class list: adding, changing, dropping and restoring students. No work is lost."""

from collections.abc import Collection, Sequence
from typing import Any

from django.core.files.base import File
from django.db import transaction
from django.db.models import Count, Max
from django.utils import timezone

from competition.access import AnySeat, Seat
from competition.core import hooks
from competition.core.actions import audit, inputs, ledger, locks
from competition.core.rules import roster
from competition.courses.actions import class_lists, enrolment, roster_teams
from competition.courses.reads import roster_effects
from competition.courses.rules import roster_changes
from competition.courses.rules.class_list import LABELS, ClassList, ListedStudent, match_key
from competition.courses.rules.roster_changes import Changes
from competition.errors import Conflict
from competition.infra import bulk
from competition.models import (
    Competition,
    Course,
    KeptLink,
    Role,
    RosterEntry,
    RosterVersion,
    change_causes,
)
from competition.models.fields import new_token
from scoring.tables.messages import some


def read_class_list(seat: AnySeat, file: "File[Any]") -> ClassList:
    return class_lists.interpret(class_lists.load(seat, file))


def as_stored(course: Course) -> ClassList:
    """The roster as a class list. It has no team column, so each competition's teams stay."""
    entries = course.roster.filter(dropped=False).order_by("pk").values_list("pk", flat=True)
    listed = [ListedStudent(line, {}, pk) for line, pk in enumerate(entries, start=1)]
    return ClassList(listed, columns={}, notes=[], ignored_columns=[], left_out=[])


def compare(seat: AnySeat, given: ClassList) -> Changes:
    """What the list changes on the roster. `preview` adds the effects on work, which is slow."""
    every = list(seat.course.competitions.order_by("pk"))
    return _match(seat.course, given, _scope(seat, every, None))


def preview(
    seat: AnySeat,
    given: ClassList,
    *,
    teams_fixed: bool | None = None,
    competitions: Collection[str] | None = None,
) -> Changes:
    every = list(seat.course.competitions.order_by("pk"))
    plan = _match(seat.course, given, _scope(seat, every, competitions))
    return roster_effects.plan_upload(seat.course, every, plan, teams_fixed=teams_fixed).changes


def _scope(
    seat: AnySeat, every: Sequence[Competition], asked: Collection[str] | None
) -> list[Competition]:
    seat.require(Role.ORGANIZER)
    through = seat.competition if isinstance(seat, Seat) else None
    return roster.applies_to(seat.course, every, asked=asked, through=through, now=timezone.now())


def _match(course: Course, given: ClassList, scope: list[Competition]) -> Changes:
    with inputs.as_refusal("file"):
        return roster_changes.compare(course, given, applies_to=scope)


def apply(
    seat: AnySeat,
    given: ClassList,
    *,
    allow_drops: bool = False,
    allow_losses: bool = False,
    roster_only: bool | None = None,
    teams_fixed: bool | None = None,
    competitions: Collection[str] | None = None,
    basis: str | None = None,
    logged_as: str = "Uploaded the roster.",
) -> Changes:
    """Make the class list the roster. With a preview's `basis`, refuse if it is outdated."""
    # Planning is slow, so it is done before the lock, and repeated only if its inputs changed.
    every = list(seat.course.competitions.order_by("pk"))
    state = _preview_inputs(seat.course, every)
    plan = _match(seat.course, given, _scope(seat, every, competitions))
    found = roster_effects.plan_upload(seat.course, every, plan, teams_fixed=teams_fixed)
    with transaction.atomic():
        course = locks.course(seat.course.pk)
        every = [locks.competition_and_teams(one.pk) for one in locks.competitions_of(course)]
        scope = _scope(seat, every, competitions)
        is_same_list = (roster_changes.roster_digest(course), scope) == (
            plan.roster_digest,
            plan.applies_to,
        )
        if not (is_same_list and _preview_inputs(course, every) == state):
            plan = plan if is_same_list else _match(course, given, scope)
            found = roster_effects.plan_upload(course, every, plan, teams_fixed=teams_fixed)
        plan = found.changes
        _require_confirmed(plan, basis=basis, allow_drops=allow_drops, allow_losses=allow_losses)
        cause = change_causes.by_staff(seat.user, "The roster was changed.")
        with ledger.writing_in_course(course, cause) as writes:
            if plan.has_team_column:
                _keep_versions(course, every, plan)
            _store(course, plan)
            _store_settings(course, scope, plan, roster_only=roster_only, teams_fixed=teams_fixed)
            enrolment.tie_by_address(course, found.ties)
            for one in found.regroupings:
                writes[one.competition.pk].regroup(one.plan)
        ranked = [write.competition for write in writes.values() if write.ranks_changed]
        audit.record_in_course(
            seat,
            f"{logged_as} {plan.summary}{_names_dropped(plan)}{_names_affected(plan)}",
            correction=enrolment.CORRECTION,
            corrected=ranked,
        )
    return plan


def _preview_inputs(course: Course, every: Sequence[Competition]) -> list[object]:
    """A value that changes with every write, file and account that a preview depends on."""
    files = (model._default_manager.filter(competition__in=every) for model in hooks.file_models())
    return [
        [(one.pk, one.edition, one.revision_id, one.revealed_at) for one in every],
        [rows.aggregate(Count("pk"), Max("pk")) for rows in files],
        list(course.roster.order_by("pk").values_list("user", flat=True)),
        list(course.staff.order_by("pk").values_list("user", flat=True)),
    ]


def _require_confirmed(
    plan: Changes, *, basis: str | None, allow_drops: bool, allow_losses: bool
) -> None:
    if basis is not None and not basis.startswith(plan.roster_digest):
        raise Conflict("The roster has changed since the preview. Check the changes again.")
    if plan.drops_most and not allow_drops:
        raise Conflict(
            f"This list would drop {len(plan.dropped):,} of {plan.size_before:,} students. "
            "Upload the whole class, or confirm that they have left.",
            field="allow_drops",
        )
    if plan.losses and basis not in (None, plan.basis):
        raise Conflict(
            "What this list does to the students' work has changed since the preview. "
            "Check the changes again."
        )
    if plan.losses and not allow_losses:
        raise Conflict(
            f"This list changes what counts for {some([loss.name for loss in plan.losses])}. "
            "Check the preview, and confirm that you mean it.",
            field="allow_losses",
        )


def _store_settings(
    course: Course,
    scope: Sequence[Competition],
    plan: Changes,
    *,
    roster_only: bool | None,
    teams_fixed: bool | None,
) -> None:
    holders: list[Course | Competition] = [course, *scope]
    for one in holders:
        only, fixed = one.roster_only or plan.is_first, one.teams_fixed or plan.brings_first_teams
        one.roster_only = only if roster_only is None else roster_only
        one.teams_fixed = fixed if teams_fixed is None else teams_fixed
        one.save(update_fields=["roster_only", "teams_fixed"])
    for competition in scope:
        roster_teams.make_room(competition, plan.team_sizes)


def _keep_versions(course: Course, every: Sequence[Competition], plan: Changes) -> None:
    """Where the list does not apply, the teams stay those of the list that is being replaced."""
    RosterVersion.objects.filter(competition__in=plan.applies_to).delete()
    if all(c.values["team"] == (c.entry.team_name if c.entry else "") for c in plan.listed):
        return
    teams = {str(pk): name for pk, name in course.roster.values_list("pk", "team_name")}
    for competition in every:
        if competition not in plan.applies_to:
            RosterVersion.objects.get_or_create(competition=competition, defaults={"teams": teams})


def _names_dropped(plan: Changes) -> str:
    names = "; ".join(change.values["name"] for change in plan.dropped)
    return f" Dropped: {names}." if names else ""


def _names_affected(plan: Changes) -> str:
    names = "; ".join(loss.name for loss in plan.losses)
    return f" What counts changed for: {names}." if names else ""


def _store(course: Course, plan: Changes) -> None:
    RosterEntry.objects.bulk_create(
        RosterEntry(
            course=course,
            **{
                roster_changes.entry_attribute(field): text for field, text in change.values.items()
            },
        )
        for change in plan.added
    )
    old = [(c.entry, c.values) for c in plan.changed + plan.restored if c.entry]
    for field in LABELS:
        name = roster_changes.entry_attribute(field)
        texts = [(values[field], e.pk) for e, values in old if values[field] != getattr(e, name)]
        bulk.update(RosterEntry, [name], texts)
    # A changed address gets a new link: the old one may have gone to a stranger.
    readdressed = [
        e for e, values in old if e.email and match_key(e.email) != match_key(values["email"])
    ]
    bulk.update(
        RosterEntry, ["token", "mailed_at"], [(new_token(), None, e.pk) for e in readdressed]
    )
    KeptLink.objects.filter(entry__in=readdressed, spent=False).delete()
    for dropped, lines in ((True, plan.dropped), (False, plan.restored)):
        course.roster.filter(pk__in=[c.entry.pk for c in lines if c.entry]).update(dropped=dropped)
