"""Loading the `Evidence` from the database."""

from datetime import datetime

from django.db.models import QuerySet

from competition.core.reads import lost_files, students
from competition.core.rules import facts, schedule
from competition.core.rules.facts import Facts
from competition.grading.rules import schemes
from competition.grading.rules.evidence import Baseline, Evidence
from competition.grading.rules.schemes import Scheme
from competition.models import WAITING, Competition, Evaluation, Job, PrivateScore, Status, compiled

# Built once, because Django takes longer to build these queries than to run them.
_REPAIRS = (
    Job.objects.filter(kind__in=(Job.Kind.RESCORE, Job.Kind.REVEAL))
    .order_by("pk")
    .values_list("kind", "status")
)
_BASELINES = (
    Evaluation.objects.filter(
        submission__withdrawn=False, status__in=(*WAITING, Status.DONE, Status.FAILED)
    )
    .exclude(submission__baseline="")
    .order_by("submission")
    .values_list("submission", "submission__baseline", "public_score")
)


@compiled.rows
def _private_scores(
    competition_id: int, revision_id: int | None
) -> QuerySet[PrivateScore, tuple[int, float, float]]:
    # A reveal has no index, and without the competition all scores on the server would be read.
    own = PrivateScore.objects.filter(submission__competition=competition_id)
    return own.filter(reveal__revision=revision_id).values_list(
        "submission", "score", "public_score"
    )


def load(
    competition: Competition, scheme: Scheme | None, *, now: datetime, loaded: Facts | None = None
) -> Evidence:
    """Running jobs are read before scores, so a job that is seen as ended has its scores read."""
    revealed, revision = schedule.is_revealed(competition), competition.revision
    times = {part.at for part in scheme.parts if part.at} if scheme and not revealed else set()
    ahead = {at for at in times if schedule.may_still_arrive(at, now=now)}
    repairs = list(_REPAIRS.filter(competition=competition.pk))
    rescoring = any(kind == Job.Kind.RESCORE and status in WAITING for kind, status in repairs)
    publications = [status for kind, status in repairs if kind == Job.Kind.REVEAL]
    # The sweeper tries again what has failed.
    publishing = publications[-1:] == [Status.FAILED] or any(s in WAITING for s in publications)
    private = _private_scores(competition.pk, competition.revision_id) if revealed else []
    has_losses = revealed and competition.lost_files.exists()
    return Evidence(
        facts=loaded or facts.load(competition),
        students=students.everybody(competition),
        scheme=scheme,
        is_stale=scheme is None and schemes.is_stale(competition),
        higher_is_better=revision is None or revision.task.metric.higher_is_better,
        private={pk: score for pk, score, _ in private},
        own_public={pk: score for pk, _, score in private},
        lost={one.pk for one in lost_files.unscorable_submissions(competition.pk)}
        if has_losses
        else set(),
        baselines=_baselines(competition),
        openings=list(competition.openings.order_by("pk")),
        ahead=ahead,
        rescoring=rescoring,
        publishing=revealed and publishing,
    )


def _baselines(competition: Competition) -> list[Baseline]:
    found = _BASELINES.filter(
        submission__team__in=competition.teams.filter(is_staff=True),
        revision=competition.revision_id,
    )
    return list(map(Baseline._make, found))
