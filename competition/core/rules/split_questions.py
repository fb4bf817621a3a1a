"""The question that an organizer must answer before a draft can be split."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from competition.models import Competition, Job, Phase
from scoring.tasks.questions import Question

_QUESTION = TypeAdapter(Question)


@dataclass(frozen=True)
class PendingQuestion:
    # The job that asked. It shows whether an answer comes from an old tab.
    job_id: int
    question: Question


def open_question(competition: Competition) -> PendingQuestion | None:
    if competition.phase != Phase.INVALID:
        return None
    job = competition.jobs.filter(kind=Job.Kind.PREPARE).order_by("pk").last()
    return (
        PendingQuestion(job.pk, _QUESTION.validate_python(job.question))
        if job and job.question
        else None
    )
