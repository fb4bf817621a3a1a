"""Each team's scores, now or at a checkpoint, calculated without querying the database.

Before the reveal every board has the public scores.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from competition.core.rules import file_versions, finals
from competition.core.rules.facts import SubmissionFact, TeamFileFact
from competition.core.rules.finals import Candidate
from competition.core.rules.placement import Placement
from competition.grading.rules.evidence import Evidence
from competition.grading.rules.schemes import BoardChoice, exact
from competition.models import WAITING, Status, Timing

# A score for each source: see `SchemePart.source`.
Scores = Mapping[str, Decimal]
MAY_COUNT = (*WAITING, Status.DONE, Status.FAILED)


class AwaitedScore(NamedTuple):
    """A submission whose missing score could change its team's."""

    submission_id: int
    failed: bool
    late: bool


@dataclass(frozen=True)
class TeamScores:
    # The submissions that can count, on time or late.
    files: frozenset[int] = frozenset()
    team_files: Mapping[str, TeamFileFact] = field(default_factory=dict)
    finals: Sequence[int] = ()
    # The best public score on time, and the scores by board.
    public: float | None = None
    on_time: Scores = field(default_factory=dict)
    late: Scores = field(default_factory=dict)
    awaited: Sequence[AwaitedScore] = ()
    # Whether a valid file came in on time, also if it has been withdrawn since.
    has_sent: bool = False


def by_board(*, public: float, private: float, own_public: float) -> Scores:
    final = exact(private)
    return {
        BoardChoice.PUBLIC: exact(public),
        BoardChoice.PRIVATE: final,
        BoardChoice.MEAN: (final + exact(own_public)) / 2,
    }


def before_reveal(public: float) -> Scores:
    return dict.fromkeys(BoardChoice, exact(public))


def by_team(
    evidence: Evidence, placed: Placement, at: datetime | None = None
) -> dict[int, TeamScores]:
    """The scores of each team that has files.

    A disqualified team has no scores, and at a checkpoint it is left out.
    """
    found = {}
    for team in (team for team, bundles in placed.bundles_in.items() if team and bundles):
        own = _team_scores(evidence, placed, team, at)
        if not placed.terms(team).disqualified:
            found[team] = own
        elif at is None:  # Its files count again once it is reinstated.
            found[team] = TeamScores(own.files, own.team_files)
    return found


def _counts_at(file: SubmissionFact, at: datetime | None) -> bool:
    if at is None:
        return not file.withdrawn
    taken_back_later = file.taken_back_at is not None and file.taken_back_at > at
    return file.received_at <= at and (taken_back_later or not file.withdrawn)


def _team_scores(
    evidence: Evidence, placed: Placement, team: int, at: datetime | None
) -> TeamScores:
    bundles, slots = placed.bundles_in[team], evidence.competition.max_finals
    counting = (Timing.ON_TIME,) if at else (Timing.ON_TIME, Timing.LATE)
    scored: dict[bool, list[Candidate]] = {False: [], True: []}
    files, awaited, has_sent = set(), [], False
    for file in (file for bundle in bundles for file in bundle.submissions):
        timing = placed.timing(file, team)
        has_sent |= timing == Timing.ON_TIME and file.status in MAY_COUNT
        if timing in counting and file.status in MAY_COUNT and _counts_at(file, at):
            files.add(file.id)
            is_late = timing == Timing.LATE
            if file.status == Status.DONE and file.score is not None:
                entry = (file.id, team, file.received_at, file.selected, file.score, file.withheld)
                scored[is_late].append(Candidate._make(entry))
            else:
                awaited.append(AwaitedScore(file.id, file.status == Status.FAILED, is_late))
    higher = evidence.higher_is_better
    on_time, late = (finals.best_first(scored[key], higher_is_better=higher) for key in scored)
    public = on_time[0].score if on_time else None
    if at:
        return TeamScores(frozenset(files), public=public, awaited=awaited)
    chosen, late = finals.choose(on_time, slots=slots), late[:slots]
    if evidence.revealed:
        awaited += [
            AwaitedScore(final.submission_id, final.submission_id in evidence.lost, is_late)
            for is_late, own in ((False, chosen), (True, late))
            for final in own
            if final.submission_id not in evidence.private
        ]
    return TeamScores(
        files=frozenset(files),
        team_files=file_versions.latest_by_name(
            file for bundle in bundles for file in bundle.team_files
        ),
        finals=sorted(final.submission_id for final in chosen),
        public=public,
        on_time=_board_scores(evidence, on_time, chosen),
        late=_board_scores(evidence, late, _best_late(evidence, late)),
        awaited=awaited,
        has_sent=has_sent,
    )


def _best_late(evidence: Evidence, best_first: Sequence[Candidate]) -> list[Candidate]:
    """The late final with the best private score. The better public score breaks a tie."""
    private, best = evidence.private, max if evidence.higher_is_better else min
    scored = [final for final in best_first if final.submission_id in private]
    return [best(scored, key=lambda final: private[final.submission_id])] if scored else []


def _board_scores(
    evidence: Evidence, best_first: Sequence[Candidate], chosen: Sequence[Candidate]
) -> Scores:
    if not (best_first and evidence.revealed):
        return before_reveal(best_first[0].score) if best_first else {}
    final = finals.best_private(
        chosen, evidence.private, higher_is_better=evidence.higher_is_better
    )
    if final is None:
        return {}
    return by_board(
        public=best_first[0].score,
        private=evidence.private[final.submission_id],
        own_public=evidence.own_public[final.submission_id],
    )
