"""Everything that points rest on, read from the database once."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from competition.core.reads import lost_files, students
from competition.core.reads.students import Student
from competition.core.rules import facts, schedule
from competition.core.rules.facts import Facts
from competition.grading.rules import schemes
from competition.grading.rules.schemes import Scheme
from competition.models import WAITING, Competition, Evaluation, Job, Opening, PrivateScore, Status

# Putting a query together costs Django more than running it.
_REPAIRS = (
    Job.objects.filter(kind__in=(Job.Kind.RESCORE, Job.Kind.REVEAL))
    .order_by("pk")
    .values_list("kind", "status")
)
_PRIVATE = PrivateScore.objects.values_list("submission", "score", "public_score")
_BASELINES = (
    Evaluation.objects.filter(
        submission__withdrawn=False, status__in=(*WAITING, Status.DONE, Status.FAILED)
    )
    .exclude(submission__baseline="")
    .order_by("submission")
    .values_list("submission", "submission__baseline", "public_score")
)


class Baseline(NamedTuple):
    submission_id: int
    name: str
    # None while it waits, and where the server has failed on it.
    public: float | None


@dataclass(frozen=True)
class Evidence:
    facts: Facts
    students: list[Student]
    scheme: Scheme | None
    is_stale: bool
    higher_is_better: bool
    # By submission: the private score, and the public one that the Ladder may have withheld.
    private: dict[int, float]
    own_public: dict[int, float]
    # The submissions that cannot be scored, since a file is lost.
    lost: set[int]
    # The earliest first.
    baselines: list[Baseline]
    openings: list[Opening]
    # The scheme's checkpoints for which a file may still arrive.
    ahead: set[datetime]
    rescoring: bool
    publishing: bool

    @property
    def competition(self) -> Competition:
        return self.facts.competition

    @property
    def revealed(self) -> bool:
        return schedule.is_revealed(self.competition)


def read(
    competition: Competition, scheme: Scheme | None, *, now: datetime, loaded: Facts | None = None
) -> Evidence:
    """What is under way is read first. If that has ended, its scores are there to be read."""
    revealed, revision = schedule.is_revealed(competition), competition.revision
    times = {part.at for part in scheme.parts if part.at} if scheme and not revealed else set()
    ahead = {at for at in times if schedule.may_still_arrive(at, now=now)}
    repairs = list(_REPAIRS.filter(competition=competition.pk))
    rescoring = any(kind == Job.Kind.RESCORE and status in WAITING for kind, status in repairs)
    publications = [status for kind, status in repairs if kind == Job.Kind.REVEAL]
    # The sweeper tries again what has failed.
    publishing = publications[-1:] == [Status.FAILED] or any(s in WAITING for s in publications)
    private = list(_PRIVATE.filter(reveal__revision=competition.revision_id)) if revealed else []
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
