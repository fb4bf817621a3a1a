"""The constant baseline, made again for a new metric."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.files.base import File

from competition.core.jobs import (
    attachment_check,
    leases,
    predictions,
    prepare,
    private_scores,
    vault,
)
from competition.core.rules import downloads, schedule
from competition.infra import dispatch, files
from competition.models import (
    Competition,
    DataFile,
    PrivateScore,
    Reveal,
    Revision,
    Status,
    Submission,
)
from scoring.metrics.ranking import round_score
from scoring.splitting.released import Released
from scoring.tables import write_csv


@dataclass(frozen=True)
class Replacement:
    """A new constant baseline. `apply` runs in the transaction that switches revisions."""

    baseline: Submission
    public_score: float
    # The public and private score. None before the reveal.
    both: private_scores.Scores | None

    def apply(self, revision: Revision) -> None:
        new = self.baseline
        stored = Submission.objects.filter(pk=new.pk)
        dispatch.purge(*stored.values_list("path", flat=True))
        stored.update(path=new.path, size=new.size, sha256=new.sha256)
        new.evaluations.filter(revision=revision).update(
            status=Status.DONE, problems=[], cause="", public_score=self.public_score
        )
        for reveal in Reveal.objects.filter(revision=revision):
            PrivateScore.objects.filter(reveal=reveal, submission=new).delete()
            if self.both:
                private_scores.store(reveal, {new.pk: self.both})


@contextmanager
def train_table(competition: Competition, revision: Revision) -> Iterator[Path | None]:
    """The labelled rows that students have. A ready split may hold them in any of its files."""
    offered = downloads.offered(competition)
    with ExitStack() as stack:
        enter = stack.enter_context
        if not competition.split.ready:
            yield enter(files.local_path(files.store(), offered.get(name=downloads.TRAIN).path))
            return
        solution = enter(vault.opened_in(revision.folder, vault.SOLUTION))
        limit = settings.MAX_TABLE_BYTES
        hidden = attachment_check.read_key(competition, revision.task, solution)
        paths = {
            file.name: enter(files.local_path(files.store(), file.path))
            for file in offered.filter(kind=DataFile.Kind.ATTACHED)
        }
        if (train := Released(paths, hidden, max_bytes=limit).train) is None:
            yield None
            return
        path = Path(enter(TemporaryDirectory()), downloads.TRAIN)
        write_csv(train.cells, path)
        yield path


def replacement(competition: Competition, revision: Revision, made: Path) -> Replacement | None:
    """Store and score the constant prediction that was made for the revision, if there is one."""
    own = competition.submissions.filter(baseline=prepare.CONSTANT, author=None, withdrawn=False)
    baseline = own.order_by("pk").first()
    if baseline is None or not made.exists():
        return None
    with made.open("rb") as content:
        file = File(content)
        baseline.size, baseline.sha256 = file.size, files.sha256(file)
        baseline.path = files.store().save(f"{revision.folder}/constant/file", file)
    with leases.reading_server_files():
        predicted = predictions.read_scored(revision, baseline)
    public = round_score(vault.public_part(revision).score(predicted))
    both = private_scores.scores(revision, predicted) if schedule.is_revealed(competition) else None
    return Replacement(baseline, public, both)
