"""Which of a team's submissions can rank, which is its best, and which count at the close."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet

from competition.models import Competition, Evaluation, Revision, Status, Team, compiled
from scoring.metrics.ranking import sort_key


class Candidate(NamedTuple):
    """A scored submission that came in time and was not withdrawn."""

    submission_id: int
    team_id: int
    received_at: datetime
    selected: bool
    score: float
    withheld: bool


def ranked_teams(competition_id: int) -> QuerySet[Team]:
    """Staff, disqualified teams and teams whose students were all dropped do not rank."""
    return Team.objects.filter(
        competition=competition_id, participants__active=True, is_staff=False, disqualified=False
    ).distinct()


def best_first(entries: Iterable[Candidate], *, higher_is_better: bool) -> list[Candidate]:
    """Sort by public score, best first. In a tie the earlier submission comes first.

    Submissions whose score the Ladder withheld come last, newest first.
    """

    def order(entry: Candidate) -> tuple[bool, float, datetime, int]:
        if entry.withheld:
            return True, -entry.received_at.timestamp(), entry.received_at, -entry.submission_id
        key = sort_key(entry.score, higher_is_better=higher_is_better)
        return False, key, entry.received_at, entry.submission_id

    return sorted(entries, key=order)


def _candidate_rows(
    revision_id: int, teams: QuerySet[Team], *, late: bool
) -> QuerySet[Evaluation, Any]:
    return Evaluation.objects.filter(
        revision=revision_id,
        status=Status.DONE,
        submission__team__in=teams,
        submission__withdrawn=False,
        submission__late=late,
        submission__in_late_window=late,
    ).values_list(
        "submission_id",
        "submission__team_id",
        "submission__received_at",
        "submission__selected",
        "public_score",
        "withheld",
    )


@compiled.rows
def _ranked_team_rows(
    *, revision_id: int, competition_id: int, team_id: int
) -> QuerySet[Evaluation, Any]:
    return _candidate_rows(revision_id, ranked_teams(competition_id).filter(pk=team_id), late=False)


def _grouped(revision: Revision, rows: Iterable[Any]) -> dict[int, list[Candidate]]:
    higher = revision.task.metric.higher_is_better
    by_team: dict[int, list[Candidate]] = defaultdict(list)
    for entry in best_first(map(Candidate._make, rows), higher_is_better=higher):
        by_team[entry.team_id].append(entry)
    return dict(by_team)


def candidates(
    revision: Revision, teams: QuerySet[Team], *, late: bool = False
) -> dict[int, list[Candidate]]:
    """Each team's candidates, best first. With `late`, its files of the late window instead."""
    return _grouped(revision, _candidate_rows(revision.pk, teams, late=late))


def ranked_candidates(revision: Revision, team_ids: Collection[int]) -> dict[int, list[Candidate]]:
    """The candidates of those of the teams that rank."""
    if len(team_ids) != 1:
        return candidates(revision, ranked_teams(revision.competition_id).filter(pk__in=team_ids))
    [team_id] = team_ids
    rows = _ranked_team_rows(
        revision_id=revision.pk, competition_id=revision.competition_id, team_id=team_id
    )
    return _grouped(revision, rows)


def best_private(
    chosen: Iterable[Candidate], private: Mapping[int, float], *, higher_is_better: bool
) -> Candidate | None:
    """The final with the best private score. In a tie it is the earlier one."""

    def order(final: Candidate) -> tuple[float, datetime, int]:
        key = sort_key(private[final.submission_id], higher_is_better=higher_is_better)
        return key, final.received_at, final.submission_id

    return min(
        (final for final in chosen if final.submission_id in private), key=order, default=None
    )


def choose(best_first: Sequence[Candidate], *, slots: int) -> list[Candidate]:
    """The selected submissions count, and empty slots take the best public scores."""
    return sorted(best_first, key=lambda entry: not entry.selected)[:slots]


def by_team(
    competition: Competition, revision: Revision, teams: QuerySet[Team]
) -> dict[int, list[Candidate]]:
    """Each team's finals."""
    return {
        team_id: choose(entries, slots=competition.max_finals)
        for team_id, entries in candidates(revision, teams).items()
    }


def late_by_team(competition: Competition, revision: Revision) -> dict[int, list[Candidate]]:
    """Each team's finals among its files of the late window: the best public scores."""
    entries = candidates(revision, ranked_teams(competition.pk), late=True)
    return {team_id: files[: competition.max_finals] for team_id, files in entries.items()}
