"""The jobs that run programs, and the steps that keep a split's test rows from students."""

from collections.abc import Iterator
from pathlib import Path

from competition.core.jobs import copies, vault
from competition.core.jobs.hooks import JobHooks
from competition.models import RUN_JOBS, Competition, Job
from competition.programs.jobs import inputs, ready_split, runs
from scoring.splitting import Finding, Split


class ProgramJobs(JobHooks):
    handlers = dict.fromkeys(RUN_JOBS, runs.run)

    def before_split(self, job: Job) -> None:
        if job.subject.split.ready:
            ready_split.place_test_table(job)

    def after_split(
        self, competition: Competition, made: Split, *, out: Path, folder: str
    ) -> dict[str, str]:
        made.report.findings.extend(_findings_of_copy(competition))
        if not competition.takes_programs:
            return {}
        return inputs.withhold_test_rows(competition, made, out=out, folder=folder)


def _findings_of_copy(competition: Competition) -> Iterator[Finding]:
    if not competition.takes_programs and vault.has_file(competition, vault.UNSEEN):
        yield Finding(
            "test_released",
            "This copy would release test rows that only programs have seen. Its original and "
            "that one's other copies have the same rows, and would no longer hide them.",
            "Have students submit programs, unless none of those is to be used again.",
        )
    if competition.takes_programs and copies.was_test_released(competition):
        yield Finding(
            "test_released",
            "This copy has the test rows that an earlier class could download, so a program "
            "could bring their labels along.",
            "Start a new competition, from rows that no class has had.",
        )
