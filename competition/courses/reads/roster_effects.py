"""How a class list would change the teams, and the work that counts for each student."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from django.utils import timezone

from competition.core.rules import roster, schedule
from competition.core.rules.sorting import alphabetical
from competition.courses.reads import campus
from competition.courses.rules.class_list import match_key
from competition.courses.rules.roster_changes import Change, Changes, StudentLoss
from competition.grading.reads.differences import Regrouping
from competition.models import Competition, Course
from competition.owners import owner_of
from scoring.tables.messages import some


@dataclass(frozen=True)
class Effects:
    changes: Changes
    regroupings: list[Regrouping]
    # The campus accounts that get a free entry: user ids by the entry's address.
    ties: dict[str, int]


def plan_upload(
    course: Course,
    competitions: Sequence[Competition],
    changes: Changes,
    *,
    teams_fixed: bool | None,
) -> Effects:
    """The plan that the preview shows and the upload stores.

    Until its reveal, even a competition that the list does not apply to drops and restores.
    """
    tied = dict(course.roster.exclude(user=None).values_list("pk", "user"))
    listed = {tied[c.entry.pk]: c for c in changes.listed if c.entry and c.entry.pk in tied}
    free = {
        match_key(change.values["email"]): change
        for change in changes.listed
        if change.values["email"] and not (change.entry and change.entry.pk in tied)
    }
    ties = _campus_ties(course, free, listed)
    newly_tied = {user: free[address] for address, user in ties.items()}
    comes_or_goes = bool(changes.dropped or ties or changes.restored)
    found = [
        _regroup(one, changes, newly_tied, teams_fixed=teams_fixed)
        for one in competitions
        if one in changes.applies_to or (comes_or_goes and not schedule.is_revealed(one))
    ]
    notes = [*changes.notes, *_notes_on_other_competitions(competitions, changes)]
    return Effects(
        replace(changes, losses=_student_losses(course, found, changes), notes=notes), found, ties
    )


def _regroup(
    competition: Competition,
    changes: Changes,
    newly_tied: Mapping[int, Change],
    *,
    teams_fixed: bool | None,
) -> Regrouping:
    applies = competition in changes.applies_to
    earlier = None if applies and changes.has_team_column else roster.earlier_teams(competition)

    def team(change: Change) -> str:
        return roster.entry_team_name(
            earlier, change.entry.pk if change.entry else None, change.values["team"]
        )

    by_entry: dict[int, str | None] = {c.entry.pk: None for c in changes.dropped if c.entry}
    by_entry |= {c.entry.pk: team(c) for c in changes.listed if c.entry}
    lines = roster.entries_by_participant(competition)
    wishes = {place: by_entry[entry] for place, entry in lines.items() if entry in by_entry}
    tying = competition.participants.filter(user__in=newly_tied).values_list("pk", "user")
    wishes |= {place: team(newly_tied[user]) for place, user in tying}
    if teams_fixed is None:
        teams_fixed = competition.teams_fixed or changes.brings_first_teams
    return Regrouping(competition, wishes, teams_fixed=applies and teams_fixed, now=timezone.now())


def _campus_ties(
    course: Course, free: Mapping[str, Change], listed: Mapping[int, Change]
) -> dict[str, int]:
    accounts = campus.accounts_by_address() if free else {}
    taken = {*listed, *course.staff.values_list("user", flat=True)}
    ties = {}
    for address in free:
        if (user := accounts.get(address)) and user not in taken:
            ties[address] = user
            taken.add(user)
    return ties


def _student_losses(
    course: Course, found: Sequence[Regrouping], changes: Changes
) -> list[StudentLoss]:
    renamed = {c.entry.pk: c.values for c in changes.changed if c.entry}
    named: dict[str, StudentLoss] = {}
    choosable = owner_of(course).choosable(one.competition for one in found)
    for one in found:
        where = f"in {one.competition.slug}, " if one.competition in choosable else ""
        affected = [(each.student, each.changes) for each in one.differences]
        if one.competition in choosable and schedule.is_revealed(one.competition):
            affected += [(student, ["dropped, so no grade is left"]) for student in one.dropped]
        for student, (first, *rest) in affected:
            known = {"name": student.name, "student_id": student.student_id}
            known = renamed.get(student.entry_id or 0, known)
            loss = named.setdefault(
                student.key, StudentLoss(known["name"], known["student_id"], [])
            )
            loss.changes.extend([where + first, *rest])
    # Points by rank can change for the whole class, which would bury those who lose a file.
    moved = {d.student.key for one in found for d in one.differences if not d.is_points_alone}
    order = {k: (k not in moved, alphabetical(v.name), v.student_id) for k, v in named.items()}
    return [named[student] for student in sorted(named, key=order.__getitem__)]


def _notes_on_other_competitions(
    competitions: Sequence[Competition], changes: Changes
) -> Iterator[str]:
    others = [one for one in competitions if one not in changes.applies_to]
    if revealed := [one.slug for one in others if schedule.is_revealed(one)]:
        yield f"Revealed, so that teams and grades stay, also of who is dropped: {some(revealed)}."
    running = [one.slug for one in others if not schedule.is_revealed(one)]
    if running and changes.has_team_column:
        yield f"The teams stay as they are in: {some(running)}."
