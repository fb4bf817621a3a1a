"""What a class list would do to the teams, and to what counts for each student."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from competition.course import campus
from competition.course.changes import Change, Changes, StudentLoss
from competition.course.class_list import key
from competition.course.grading.regrouped import Regrouping
from competition.models import Competition, Course, User
from competition.rules import roster, schedule, team_names
from competition.rules.regrouping.plan import Plan
from competition.rules.sorting import alphabetical
from scoring.tables.messages import some


@dataclass(frozen=True)
class Effects:
    changes: Changes
    regroupings: list[Regrouping]
    # The free entries that campus accounts take: each account, by the entry's address.
    ties: dict[str, int]


def work_out(
    course: Course,
    competitions: Sequence[Competition],
    changes: Changes,
    *,
    teams_fixed: bool | None,
) -> Effects:
    """The preview shows this, and the upload stores it.

    Where the list does not apply, it still drops and restores students until the reveal.
    """
    tied = dict(course.roster.exclude(user=None).values_list("pk", "user"))
    listed = {tied[c.entry.pk]: c for c in changes.listed if c.entry and c.entry.pk in tied}
    free = {
        key(change.values["email"]): change
        for change in changes.listed
        if change.values["email"] and not (change.entry and change.entry.pk in tied)
    }
    ties = _campus_ties(course, free, listed)
    listed |= {user: free[address] for address, user in ties.items()}
    leaving = {tied[c.entry.pk]: c for c in changes.dropped if c.entry and c.entry.pk in tied}
    comes_or_goes = bool(leaving or ties or changes.restored)
    found = [
        _regroup(one, changes, listed, leaving, teams_fixed=teams_fixed)
        for one in competitions
        if one in changes.applies_to or (comes_or_goes and not schedule.is_revealed(one))
    ]
    notes = [note for one in found if one.teams_fixed for note in _kept_apart(one.plan, listed)]
    notes += _left_alone(competitions, changes)
    told = replace(
        changes,
        losses=_named(course, found, leaving | listed, leaving),
        notes=[*changes.notes, *notes],
    )
    return Effects(told, found, ties)


def _regroup(
    competition: Competition,
    changes: Changes,
    listed: Mapping[int, Change],
    leaving: Collection[int],
    *,
    teams_fixed: bool | None,
) -> Regrouping:
    applies = competition in changes.applies_to
    kept = {} if applies and changes.has_team_column else roster.kept_teams(competition)
    wishes: dict[int, str | None] = dict.fromkeys(leaving)
    wishes |= {user: change.team(kept) for user, change in listed.items()}
    if teams_fixed is None:
        teams_fixed = competition.teams_fixed or changes.brings_first_teams
    return Regrouping(competition, wishes, teams_fixed=applies and teams_fixed)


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


def _named(
    course: Course,
    found: Sequence[Regrouping],
    listed: Mapping[int, Change],
    leaving: Collection[int],
) -> list[StudentLoss]:
    changes: dict[int, list[str]] = defaultdict(list)
    for one in found:
        where = "" if course.hidden else f"in {one.competition.slug}, "
        for loss in one.losses():
            changes[loss.user_id].append(where + loss.change)
        if schedule.is_revealed(one.competition) and not course.hidden:
            graded = {member.user_id for member in one.plan.before.members if member.active}
            for user in graded.intersection(leaving):
                changes[user].append(f"{where}dropped, so no grade is left")
    unlisted = User.objects.filter(pk__in=changes.keys() - listed.keys())
    values = {pk: {"name": name} for pk, name in unlisted.values_list("pk", "username")}
    values |= {user: change.values for user, change in listed.items()}
    named = [
        StudentLoss(values[user]["name"], values[user].get("student_id", ""), texts)
        for user, texts in changes.items()
    ]
    return sorted(named, key=lambda loss: (alphabetical(loss.name), loss.student_id))


def _left_alone(competitions: Sequence[Competition], changes: Changes) -> Iterator[str]:
    others = [one for one in competitions if one not in changes.applies_to]
    if revealed := [one.slug for one in others if schedule.is_revealed(one)]:
        yield f"Revealed, so that teams and grades stay, also of who is dropped: {some(revealed)}."
    running = [one.slug for one in others if not schedule.is_revealed(one)]
    if running and changes.has_team_column:
        yield f"The teams stay as they are in: {some(running)}."


def _kept_apart(teams: Plan, listed: Mapping[int, Change]) -> list[str]:
    apart = [
        listed[member.user_id].values
        for group in teams.groups
        for member in group.members
        if member.belongings.apart and member.user_id in listed
    ]
    names = sorted((one["name"] for one in apart if team_names.tidy(one["team"])), key=alphabetical)
    if not names:
        return []
    return [
        f"Disqualified before they had a roster team, and so left out of it: {some(names)}. "
        "To put them in it, reinstate them and upload the list again."
    ]
