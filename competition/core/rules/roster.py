"""Which of a course's competitions a class list applies to, and the teams that it gives there."""

from collections.abc import Collection, Sequence
from datetime import datetime

from django.db.models import OuterRef, QuerySet
from django.db.models.functions import Coalesce

from competition.core.rules import schedule
from competition.errors import Refused
from competition.models import Competition, Course, RosterEntry, RosterVersion
from competition.owners import owner_of


def replaced_entries(entries: QuerySet[RosterEntry]) -> dict[int, list[int]]:
    """For each entry, the dropped entries that its account had before, the latest first."""
    replaces = dict(entries.exclude(replaces=None).values_list("pk", "replaces"))
    found = {}
    for entry in replaces:
        chain = [entry]
        while (former := replaces.get(chain[-1])) and former not in chain:
            chain.append(former)
        found[entry] = chain[1:]
    return found


def earlier_teams(competition: Competition) -> dict[str, str] | None:
    """The teams of the competition's `RosterVersion`, or None if it follows the latest list.

    An entry that is newer than that list has the team of the entry that it replaces.
    """
    version = RosterVersion.objects.filter(competition=competition).first()
    if version is None:
        return None
    teams: dict[str, str] = version.teams
    inherited = {
        str(entry): teams[str(former)]
        for entry, replaced in replaced_entries(competition.course.roster.all()).items()
        for former in reversed(replaced)
        if str(former) in teams
    }
    return inherited | teams


def entry_team_name(earlier: dict[str, str] | None, entry_id: int | None, latest: str) -> str:
    return latest if earlier is None else earlier.get(str(entry_id), "")


def team_name_of(competition: Competition, entry: RosterEntry) -> str:
    return entry_team_name(earlier_teams(competition), entry.pk, entry.team_name)


def entries_by_participant(competition: Competition) -> dict[int, int]:
    """The roster entry's id for each participant who is on the roster."""
    own = competition.course.roster.filter(user=OuterRef("user")).values("pk")
    places = competition.participants.annotate(line=Coalesce(own, "entry"))
    return dict(places.filter(line__isnull=False).values_list("pk", "line"))


def team_names_by_participant(competition: Competition) -> dict[int, str]:
    """The roster's team name for each participant who is on the roster and not dropped."""
    earlier = earlier_teams(competition)
    latest = dict(competition.course.roster.filter(dropped=False).values_list("pk", "team_name"))
    return {
        participant: entry_team_name(earlier, entry, latest[entry])
        for participant, entry in entries_by_participant(competition).items()
        if entry in latest
    }


def applies_to(
    course: Course,
    competitions: Sequence[Competition],
    *,
    asked: Collection[str] | None,
    through: Competition | None,
    now: datetime,
) -> list[Competition]:
    """The competitions whose teams a new class list changes.

    They are those `asked` for or, by default, the running ones that follow the latest list.
    `through` is the competition under which the list is uploaded.
    """
    if unknown := sorted(set(asked or ()) - {one.slug for one in competitions}):
        raise Refused(f"This course has no competition “{unknown[0]}”.", field="competitions")
    if not owner_of(course).choosable(competitions):
        return list(competitions)
    if asked is not None:
        return [one for one in competitions if one.slug in asked]
    running = [one for one in competitions if not schedule.is_revealed(one)]
    apart = [one for one in running if one.teams_fixed and earlier_teams(one) is not None]
    if through in apart:
        return [one for one in apart if one == through]
    return [one for one in running if one == through or (one not in apart and now < one.closes_at)]
