"""Private scores, which are first computed by the reveal."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from django.db import transaction

from competition.core.jobs import leases, predictions, vault
from competition.core.reads import lost_files
from competition.infra import dispatch, files
from competition.models import Job, PrivateScore, Reveal, Revision, Status, Submission
from scoring.metrics import Array
from scoring.metrics.ranking import round_score

BATCH = 100


class Scores(NamedTuple):
    public: float
    private: float


def scores(revision: Revision, predicted: Array) -> Scores:
    return Scores(
        public=round_score(vault.public_part(revision).score(predicted)),
        private=round_score(vault.private_part(revision).score(predicted)),
    )


def score_all(revision: Revision, submissions: Iterable[Submission]) -> dict[int, Scores]:
    """The scores by submission id. Submissions whose file is lost are left out."""
    found = {}
    for submission in submissions:
        if (predicted := predictions.read_unless_lost(revision, submission)) is not None:
            with leases.reading_server_files():
                found[submission.pk] = scores(revision, predicted)
    return found


def release_solution(revision: Revision) -> None:
    """Copy the solution out of the vault for staff to download, if the revision is revealed."""
    for reveal in Reveal.objects.filter(revision=revision):
        if not files.store().exists(reveal.solution_path):
            with vault.opened_in(revision.folder, vault.SOLUTION) as solution:
                files.put(files.store(), reveal.solution_path, solution)


def store(reveal: Reveal, by_submission: Mapping[int, Scores]) -> None:
    rows = [
        PrivateScore(reveal=reveal, submission_id=pk, score=both.private, public_score=both.public)
        for pk, both in by_submission.items()
    ]
    PrivateScore.objects.bulk_create(rows, ignore_conflicts=True)


def score_the_rest(job: Job) -> None:
    """Give private scores to the submissions that were not finals, then start the debrief."""
    competition = job.subject
    reveal = Reveal.objects.select_related("revision").get(revision=competition.revision_id)
    release_solution(reveal.revision)  # In case the worker that published has died before it.
    scored = competition.submissions.exclude(
        pk__in=lost_files.unscorable_submissions(competition.pk)
    ).filter(evaluations__revision=reveal.revision, evaluations__status=Status.DONE)
    rest = list(scored.exclude(private_scores__reveal=reveal).order_by("pk"))
    report = leases.progress_reporter(job)
    for start in range(0, len(rest), BATCH):
        batch: dict[int, Scores] = {}
        for done, submission in enumerate(rest[start : start + BATCH], start):
            report(done / len(rest))
            batch |= score_all(reveal.revision, [submission])
        store(reveal, batch)
    with transaction.atomic():
        leases.finish(job)
        dispatch.start(Job.Kind.DEBRIEF, competition)
