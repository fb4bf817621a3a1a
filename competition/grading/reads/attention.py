"""Grading's lines in “Needs attention”: holds, and points that an upgrade changed."""

from collections.abc import Iterator
from datetime import datetime

from competition.core.hooks import AttentionItem
from competition.core.rules import schedule
from competition.grading.reads import stored_points
from competition.grading.rules import schemes
from competition.grading.rules.holds import Code
from competition.infra import dispatch
from competition.models import Competition, Job, Phase, Status


def upgrade_matters(competition: Competition) -> Iterator[AttentionItem]:
    job = (
        None
        if schedule.is_revealed(competition)
        else dispatch.latest(competition, Job.Kind.UPGRADE)
    )
    if job and job.status == Status.DONE and job.problems:
        text = f"Students for whom the upgrade changed which files are late: {len(job.problems)}."
        yield AttentionItem(text, "audit_log")


def hold_matters(competition: Competition, *, now: datetime) -> Iterator[AttentionItem]:
    """Holds are listed once the deadline or a checkpoint has passed, or the scheme is stale."""
    scheme = schemes.stored(competition) if competition.phase == Phase.LAUNCHED else None
    if scheme is None:
        return
    due = min([competition.closes_at, *(part.at for part in scheme.parts if part.at)]) <= now
    if not (due or schemes.is_stale(competition)):
        return
    summary, _ = stored_points.summary_and_line(competition, now=now)
    is_closed = competition.closes_at <= now
    for hold, students in summary.holds if is_closed else summary.checkpoint_holds:
        if hold.code not in (Code.NOT_REVEALED, Code.CHECKPOINT_AHEAD):
            route, held = hold.route or "gradebook", students if hold.waivable else 0
            yield AttentionItem(hold.text, route, hold.button, held, hold.code)
