"""Rebuilding the columns that are derived from the facts. Only `ledger` calls it, with locks."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any

from django.db.models import Model, OuterRef, Q, QuerySet

from competition.core import hooks
from competition.core.actions import standings
from competition.core.rules import facts, finals, team_names
from competition.core.rules.placement import Bundle, Placement
from competition.infra import bulk
from competition.models import (
    RUN_JOBS,
    WAITING,
    Competition,
    Job,
    Opening,
    Participant,
    Status,
    Submission,
    Team,
    TeamInvitation,
    Timing,
)

SPARE_TEAM_NAME = "Dropped students"
TEAM_COLUMNS = (
    "disqualified",
    "extended_until",
    "granted",
    "merged_at",
    "seen_elsewhere",
    "changed_in",
)
Row = tuple[Any, ...]
BundlesByTeam = Mapping[int, Sequence[Bundle]]


def rebuild(competition: Competition, teams: Collection[int] | None) -> bool:
    """Rebuild all teams, or some `facts.linked_teams`. Return whether a board may change."""
    placed = Placement(facts.load(competition, teams))
    scope = Q(competition=competition) if teams is None else Q(pk__in=teams)
    ranked = finals.ranked_teams(competition.pk).filter(scope).values_list("pk", flat=True)
    were_ranked = set(ranked.all())
    bundles = _bundles_by_team(competition, placed)
    _store_students(competition, placed)
    touched = _store_files(competition, placed, bundles, teams)
    _store_teams(competition, placed, bundles, Team.every.filter(scope, is_staff=False))
    if hooks.kind_of(competition).has_runs:
        _store_runs(competition)
    for team in were_ranked.symmetric_difference(ranked.all()):
        sent = (file for bundle in bundles.get(team, ()) for file in bundle.submissions)
        if any(placed.timing(file, team) != Timing.PRACTICE for file in sent):
            touched.add(team)
    if touched:
        standings.team_changed(competition, *touched)
    return bool(touched)


def _store_changed(
    rows: QuerySet[Model], names: Sequence[str], wanted: Mapping[int, Row]
) -> list[tuple[Row, Row]]:
    """Write the rows that differ. Return the old and the new values of each."""
    stored = {row[0]: row[1:] for row in rows.values_list("pk", *names)}
    changed = [pk for pk in sorted(wanted) if stored[pk] != wanted[pk]]
    bulk.update(rows.model, names, [(*wanted[pk], pk) for pk in changed])
    return [(stored[pk], wanted[pk]) for pk in changed]


def _bundles_by_team(competition: Competition, placed: Placement) -> BundlesByTeam:
    """Files that count for nobody go to a team without students, so that no student sees them."""
    found, spare = defaultdict(list), None
    for bundle in placed.bundles:
        theirs = (*(placed.team_of[owner] for owner in sorted(bundle.owners)), bundle.sent_in)
        team = bundle.team or next((one for one in theirs if not placed.students(one)), None)
        if team is None and (bundle.submissions or bundle.team_files):
            team = spare = spare or _spare_team(competition)
        if team:
            found[team].append(bundle)
    return found


def _spare_team(competition: Competition) -> int:
    new = {"name": SPARE_TEAM_NAME, "retired": True}
    return Team.every.get_or_create(competition=competition, is_spare=True, defaults=new)[0].pk


def _store_students(competition: Competition, placed: Placement) -> None:
    wanted = {pk: (team, pk not in placed.dropped) for pk, team in placed.team_of.items()}
    if placed.on_staff:
        staff = competition.teams.get(is_staff=True)
        wanted |= dict.fromkeys(placed.on_staff, (staff.pk, True))
    _store_changed(Participant.objects.filter(pk__in=wanted), ["team", "active"], wanted)


def _store_files(
    competition: Competition,
    placed: Placement,
    bundles: BundlesByTeam,
    teams: Collection[int] | None,
) -> set[int]:
    """Return the teams that have gained or lost a submission that can count."""
    scope = Q(competition=competition) if teams is None else Q(sent_in__in=teams)
    sent: dict[int, Row] = {}
    others: dict[type[Model], dict[int, Row]] = defaultdict(dict)
    for team, own in bundles.items():
        for file in chain.from_iterable(bundle.submissions for bundle in own):
            timing = placed.timing(file, team)
            sent[file.id] = team, timing != Timing.ON_TIME, timing == Timing.LATE
        for other in chain.from_iterable(bundle.team_files for bundle in own):
            others[other.model][other.id] = (team,)
    for model, wanted in others.items():
        _store_changed(model._default_manager.filter(scope), ["team"], wanted)
    if not sent:
        return set()
    changed = _store_changed(
        Submission.objects.filter(scope), ["team", "late", "in_late_window"], sent
    )
    return {team for both in changed for team, late, in_window in both if in_window or not late}


def _store_runs(competition: Competition) -> None:
    """A run takes the turn of the team that has its submission now, a check that of its sender."""
    # A run that has failed may be queued again.
    runs = competition.jobs.filter(kind__in=RUN_JOBS, status__in=(*WAITING, Status.FAILED))
    sent = Submission.objects.filter(pk=OuterRef("submission"))
    runs.filter(kind=Job.Kind.RUN).update(team=sent.values("team")[:1])
    sender = Participant.objects.filter(competition=competition, user=OuterRef("requested_by"))
    runs.exclude(kind=Job.Kind.RUN).update(team=sender.values("team")[:1])


def _store_teams(
    competition: Competition, placed: Placement, bundles: BundlesByTeam, teams: QuerySet[Team]
) -> None:
    retired = dict(teams.filter(is_spare=False).values_list("pk", "retired"))
    openings = Opening.objects.filter(participant__in=placed.team_of)
    seen = dict(openings.values_list("participant", "seen"))
    _store_changed(
        teams,
        TEAM_COLUMNS,
        {pk: _team_values(placed, pk, bundles.get(pk, ()), seen) for pk in retired},
    )
    present = {pk for pk, own in bundles.items() if any(o.submissions or o.team_files for o in own)}
    present.update(placed.team_of.values())
    for spare in Team.every.filter(competition=competition, is_spare=True):
        retired[spare.pk] = spare.retired
        if any(model._default_manager.filter(team=spare).exists() for model in hooks.file_models()):
            present.add(spare.pk)
    bulk.update(
        Team, ["retired"], [(True, pk) for pk in retired.keys() - present if not retired[pk]]
    )
    if returning := [pk for pk in present if retired[pk]]:
        _reactivate_teams(competition, returning)
    if deserted := [pk for pk in retired if not placed.students(pk)]:
        TeamInvitation.objects.filter(Q(host__in=deserted) | Q(guest__in=deserted)).delete()


def _team_values(
    placed: Placement, team: int, bundles: Sequence[Bundle], seen: Mapping[int, list[int]]
) -> Row:
    """The values of `TEAM_COLUMNS`."""
    students, terms = placed.students_or_dropped(team), placed.terms(team)
    merges = filter(None, map(placed.merged_at.get, students))
    ever = {
        file.id for one in students for bundle in placed.seen[one] for file in bundle.submissions
    }
    ever.update(*(seen.get(one, ()) for one in students))
    elsewhere = ever - {file.id for bundle in bundles for file in bundle.submissions}
    return (
        terms.disqualified,
        terms.extended_until,
        sum(bundle.unused + bundle.used for bundle in bundles),
        max(merges, default=None),
        sorted(elsewhere),
        placed.changed_in.get(team, 0),
    )


def retire_respelled_teams(competition: Competition, roster_names: Mapping[int, str]) -> bool:
    """Retire the teams whose name the roster now spells differently. Return whether there are any.

    The rebuild then reactivates them under the new spelling.
    """
    stored = Team.every.filter(competition=competition).values_list("pk", "name", "roster_name")
    rows = [
        (wanted, True, pk)
        for pk, name, listed in stored
        if (wanted := roster_names.get(pk)) and (listed, name) != (wanted, team_names.tidy(wanted))
    ]
    bulk.update(Team, ["roster_name", "retired"], rows)
    return bool(rows)


def _reactivate_teams(competition: Competition, returning: Sequence[int]) -> None:
    """Bring retired teams back. Roster names win, and a name that is taken becomes a default."""
    columns = ("pk", "name", "roster_name", "is_staff")
    present = list(competition.teams.values_list(*columns))
    back = list(Team.every.filter(pk__in=returning).order_by("pk").values_list(*columns))
    by_roster = competition.teams_fixed
    taken = {team_names.folded(name) for _, name, listed, staff in present if staff or listed}
    names = {}
    for pk, name, listed, _ in back:
        if listed and (by_roster or not name):
            names[pk] = team_names.from_roster_name(listed, taken)
            taken.add(team_names.folded(names[pk]))
    claimed = set(map(team_names.folded, names.values()))
    unnamed = [pk for pk, name, _, _ in present if team_names.folded(name) in claimed]
    taken.update(team_names.folded(name) for _, name, _, _ in present)
    for pk, name, _, _ in back:
        if pk not in names and (not name or team_names.folded(name) in taken):
            unnamed.append(pk)
        elif pk not in names:
            names[pk] = name
            taken.add(team_names.folded(name))
    defaults = zip(unnamed, team_names.default_names(taken, start=1), strict=False)
    rows = [(name, False, pk) for pk, name in (*defaults, *names.items())]
    bulk.update(Team, ["name", "retired"], rows)
    if any(names.get(pk) != name for pk, name, _, _ in back if name) or unnamed:
        standings.names_changed(competition)
