"""The statistics that follow the private board: its intervals, the gaps and similar files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from django.db import transaction

from competition.core.actions import locks
from competition.core.jobs import leases, predictions, vault
from competition.core.rules import finals
from competition.debrief.jobs.edition import Edition
from competition.debrief.rules.contents import Statistics
from competition.infra import dispatch
from competition.models import Debrief, Job, Result, Submission
from scoring.gap import Gaps, chance_gaps, pooled
from scoring.metrics import Array
from scoring.similarity import Similarities, similar_teams
from scoring.uncertainty import TeamInterval, board_intervals

# Fixed, so that the same board always gets the same intervals.
SEED = 0
# Where each step begins, as a share of the progress bar.
INTERVALS, GAPS, SIMILARITY = 0.0, 0.5, 0.85


class Analysis:
    """The statistics of an edition, from its teams' files and the hidden labels."""

    def __init__(self, edition: Edition, report: Callable[[float], None]) -> None:
        self.edition, self.revision, self.report = edition, edition.revision, report
        self.unreadable_teams: set[int] = set()
        self.groups = vault.groups(self.revision)
        self.public = vault.public_part(self.revision)
        self.private = vault.private_part(self.revision)

    def _read(
        self, entries: Sequence[finals.Candidate], *, rows: Any, start: float, end: float
    ) -> Iterator[tuple[int, Array]]:
        """Each entry's team and predictions, one file in memory at a time."""
        stored = Submission.objects.in_bulk([entry.submission_id for entry in entries])
        for done, entry in enumerate(entries):
            self.report(start + (end - start) * done / len(entries))
            if entry.submission_id not in stored:
                continue  # Its account has just been deleted, so another edition follows.
            predicted = predictions.read_unless_lost(self.revision, stored[entry.submission_id])
            if predicted is None:
                self.unreadable_teams.add(entry.team_id)
            else:
                yield entry.team_id, predicted[rows]

    def intervals(self) -> list[TeamInterval]:
        read = self._read(self.edition.finals, rows=self.private.rows, start=INTERVALS, end=GAPS)
        groups = self.groups.take(self.private.rows) if self.groups else None
        task, truth = self.revision.task, self.private.truth
        found = board_intervals(task, truth, read, seed=SEED, groups=groups).teams
        if not self.unreadable_teams:
            return found
        # A team with a final that could not be resampled gets none, and may rank above any other.
        return [
            replace(
                interval,
                rank_worst=min(
                    interval.rank_worst + len(self.unreadable_teams), len(self.edition.results)
                ),
            )
            for interval in found
            if interval.team not in self.unreadable_teams
        ]

    def gaps(self) -> Gaps:
        best = [self.edition.candidates[result.team_id][0] for result in self.edition.results]
        return chance_gaps(
            self.revision.task,
            self._read(best, rows=slice(None), start=GAPS, end=SIMILARITY),
            public_truth=self.public.truth,
            public_rows=self.public.rows,
            private_truth=self.private.truth,
            private_rows=self.private.rows,
            seed=SEED,
            groups=self.groups,
        )

    def similarities(self) -> Similarities:
        rows = np.concatenate([self.public.rows, self.private.rows])
        read = self._read(self.edition.finals, rows=rows, start=SIMILARITY, end=1)
        truth = pooled(self.public.truth, self.private.truth)
        return similar_teams(self.revision.task, truth, read, seed=SEED)

    def statistics(self) -> Statistics:
        if not self.edition.results:
            return Statistics(Gaps([], None, None, 0), Similarities([], []), lost_files=False)
        return Statistics(self.gaps(), self.similarities(), bool(self.unreadable_teams))


def build(job: Job) -> None:
    """Store the statistics, unless this edition has them, and have the charts drawn."""
    edition = Edition(job.subject)
    if not edition.is_complete():
        leases.finish(job)
    elif Debrief.objects.filter(reveal=edition.reveal, statistics__isnull=False).exists():
        with transaction.atomic():
            leases.finish(job)
            dispatch.start(Job.Kind.CHARTS, job.subject)
    else:
        analysis = Analysis(edition, leases.progress_reporter(job))
        intervals = analysis.intervals() if edition.results else []
        _commit(job, edition, intervals, analysis.statistics())


@transaction.atomic
def _commit(
    job: Job, edition: Edition, intervals: list[TeamInterval], statistics: Statistics
) -> None:
    competition = locks.competition(job.subject.pk)
    leases.finish(job)
    if not edition.is_current(competition):
        return
    results = {result.team_id: result for result in edition.results}
    for interval in intervals:
        result = results[int(interval.team)]
        result.score_low, result.score_high = interval.score_low, interval.score_high
        result.rank_low, result.rank_high = interval.rank_best, interval.rank_worst
    fields = ["score_low", "score_high", "rank_low", "rank_high"]
    Result.objects.bulk_update(edition.results, fields, batch_size=100)
    stored = {"statistics": statistics.to_json()}
    Debrief.objects.update_or_create(reveal=edition.reveal, defaults=stored)
    dispatch.start(Job.Kind.CHARTS, competition)
