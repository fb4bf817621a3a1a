"""The statistics that follow the private board: its intervals, the charts and similar files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from django.db import transaction

from competition.core.actions import locks
from competition.core.jobs import leases, predictions, vault
from competition.core.reads import boards, lost_files
from competition.core.rules import finals
from competition.debrief.rules import lessons
from competition.debrief.rules.contents import Chart, Contents
from competition.debrief.rules.facts import Facts, Finisher, ScoredSubmission
from competition.infra import dispatch, files, sheets
from competition.models import Competition, Debrief, Job, Result, Reveal, Submission
from scoring.gap import Gaps, chance_gaps, pooled
from scoring.metrics import Array
from scoring.metrics.ranking import shared_ranks
from scoring.similarity import Similarities, similar_teams
from scoring.uncertainty import TeamInterval, board_intervals

# Fixed, so that the same board always gets the same intervals.
SEED = 0
# Where each step begins, as a share of the progress bar.
INTERVALS, GAPS, SIMILARITY, CHARTS = 0.0, 0.45, 0.7, 0.85


class Edition:
    """One edition of the private board, as it was when it was read."""

    def __init__(self, competition: Competition, report: Callable[[float], None]) -> None:
        self.competition, self.report = competition, report
        self.reveal = Reveal.objects.select_related("revision").get(
            revision=competition.revision_id
        )
        self.revision = self.reveal.revision
        self.results = list(self.reveal.results.select_related("team").order_by(*boards.ORDER))
        self.candidates = finals.candidates(self.revision, finals.ranked_teams(competition.pk))
        scores = self.reveal.scores.values_list("submission", "public_score", "score")
        self.scores = {pk: (public, private) for pk, public, private in scores}
        self.finals = [
            final
            for result in self.results
            for final in finals.choose(
                self.candidates.get(result.team_id, []), slots=competition.max_finals
            )
        ]
        # Leave out the submissions that have no private score because their file is lost.
        lost = {submission.pk for submission in lost_files.unscorable_submissions(competition.pk)}
        unscored = lost - self.scores.keys()
        self.finals = [final for final in self.finals if final.submission_id not in unscored]
        self.candidates = {
            team: [entry for entry in entries if entry.submission_id not in unscored]
            for team, entries in self.candidates.items()
            if {f.submission_id for f in finals.choose(entries, slots=competition.max_finals)}
            - unscored
        }
        self.unreadable_teams: set[int] = set()
        self.groups = vault.groups(self.revision)
        self.public, self.private = (
            vault.public_part(self.revision),
            vault.private_part(self.revision),
        )

    def is_complete(self) -> bool:
        """False in the middle of a repair, which ends by starting another debrief."""
        entries = [entry for team in self.candidates.values() for entry in team]
        same_teams = self.candidates.keys() == {result.team_id for result in self.results}
        return same_teams and all(entry.submission_id in self.scores for entry in entries)

    def is_current(self) -> bool:
        return Reveal.objects.filter(
            pk=self.reveal.pk, edition=self.reveal.edition, revision=self.competition.revision_id
        ).exists()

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
        read = self._read(self.finals, rows=self.private.rows, start=INTERVALS, end=GAPS)
        groups = self.groups.take(self.private.rows) if self.groups else None
        task, truth = self.revision.task, self.private.truth
        found = board_intervals(task, truth, read, seed=SEED, groups=groups).teams
        if not self.unreadable_teams:
            return found
        # A team with a final that could not be resampled gets none, and may rank above any other.
        return [
            replace(
                interval,
                rank_worst=min(interval.rank_worst + len(self.unreadable_teams), len(self.results)),
            )
            for interval in found
            if interval.team not in self.unreadable_teams
        ]

    def gaps(self) -> Gaps:
        best = [self.candidates[result.team_id][0] for result in self.results]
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
        read = self._read(self.finals, rows=rows, start=SIMILARITY, end=CHARTS)
        truth = pooled(self.public.truth, self.private.truth)
        return similar_teams(self.revision.task, truth, read, seed=SEED)

    def facts(self, chance: Gaps) -> Facts:
        zone, split = self.competition.zone, self.competition.split
        counting = {final.submission_id for final in self.finals}
        sent = {
            entry.submission_id: ScoredSubmission(
                result.team.name,
                entry.received_at.astimezone(zone),
                *self.scores[entry.submission_id],
                withheld=entry.withheld,
                final=entry.submission_id in counting,
            )
            for result in self.results
            for entry in self.candidates[result.team_id]
        }
        ranks = shared_ranks([result.score for result in self.results])
        teams = [
            Finisher(
                id=result.team_id,
                name=result.team.name,
                public_rank=result.public_rank,
                private_rank=rank,
                entries=result.entries,
                best_public=sent[self.candidates[result.team_id][0].submission_id],
            )
            for rank, result in zip(ranks, self.results, strict=True)
        ]
        order = sorted(sent, key=lambda pk: (sent[pk].received_at.timestamp(), pk))
        return Facts(
            higher_is_better=self.revision.task.metric.higher_is_better,
            closes_at=self.competition.closes_at.astimezone(zone),
            teams=teams,
            submissions=[sent[pk] for pk in order],
            chance=chance,
            lost_files=bool(self.unreadable_teams),
            dealt_at_random=not split.ready and split.totals.method in ("random", "stratified"),
        )


def build(job: Job) -> None:
    edition = Edition(job.subject, leases.progress_reporter(job))
    if _has_newer_job(job) or not edition.is_complete():
        leases.finish(job)
        return
    # A job and each attempt at it have a folder of their own, so a stale one overwrites nothing.
    folder = f"{job.subject.folder}/debrief/{job.pk}/{job.attempt}"
    if not edition.results:
        _commit(job, edition, [], Contents(folder, 0, 0, [], Similarities([], [])))
        return
    intervals, gaps, similar = edition.intervals(), edition.gaps(), edition.similarities()
    facts = edition.facts(gaps)
    charts = list(_charts(facts, folder, edition.report))
    contents = Contents(folder, len(facts.teams), len(facts.submissions), charts, similar)
    _commit(job, edition, intervals, contents)


def _charts(facts: Facts, folder: str, report: Callable[[float], None]) -> Iterator[Chart]:
    # Importing matplotlib is slow, and most worker processes never draw.
    from competition.debrief.jobs import charts

    chart_lessons = lessons.lessons(facts)
    for done, lesson in enumerate(chart_lessons):
        report(CHARTS + (1 - CHARTS) * done / len(chart_lessons))
        sheet = sheets.as_csv(f"{lesson.name}.csv", [lesson.columns, *lesson.rows])
        for name, content in ((sheet.name, sheet.content), *charts.images(lesson, facts)):
            files.store().save(f"{folder}/{name}", ContentFile(content))
        yield Chart(lesson.name, lesson.title, lesson.sentence, lesson.reading)


def _has_newer_job(job: Job) -> bool:
    return job.subject.jobs.filter(kind=Job.Kind.DEBRIEF, pk__gt=job.pk).exists()


@transaction.atomic
def _commit(job: Job, edition: Edition, intervals: list[TeamInterval], contents: Contents) -> None:
    edition.competition = locks.competition(job.subject.pk)
    leases.finish(job)
    if _has_newer_job(job) or not edition.is_current():
        dispatch.purge(contents.folder)
        return
    results = {result.team_id: result for result in edition.results}
    for interval in intervals:
        result = results[int(interval.team)]
        result.score_low, result.score_high = interval.score_low, interval.score_high
        result.rank_low, result.rank_high = interval.rank_best, interval.rank_worst
    fields = ["score_low", "score_high", "rank_low", "rank_high"]
    Result.objects.bulk_update(edition.results, fields, batch_size=100)
    Debrief.objects.update_or_create(reveal=edition.reveal, defaults={"data": contents.to_json()})
    earlier = job.subject.jobs.filter(kind=Job.Kind.DEBRIEF, pk__lt=job.pk)
    dispatch.purge(*(f"{job.subject.folder}/debrief/{old.pk}" for old in earlier))
