"""Fair queues: large work never takes a queue's last worker, which stays free for small work.

Large work that finds no room stays queued, and its message is dropped. When large work ends, it
sends the next one, from the competition that has the fewest running. The sweeper is the fallback.
"""

from collections import Counter

from django.conf import settings
from django.db.models import F, Sum
from django.utils import timezone

from competition.core.rules import downloads
from competition.infra import dispatch, files
from competition.models import RUN_JOBS, Competition, Evaluation, Heartbeat, Job, Status, payloads

# The sizes from which work is large: predictions of about 250,000 rows, and the data that a job
# processes in a few seconds.
LARGE_PREDICTIONS = 5 * settings.MEGABYTE
LARGE_JOB = 10 * settings.MEGABYTE
# Nothing may hold up a reveal or points, a purge makes room, and runs have their own turns.
NEVER_WAITS = (Job.Kind.REVEAL, Job.Kind.POINTS, Job.Kind.PURGE, *RUN_JOBS)

Work = Evaluation | Job


def is_large(work: Work) -> bool:
    if isinstance(work, Evaluation):
        # A rescore does the evaluations of its own revision itself, within its own turn.
        current = work.revision.competition.revision_id == work.revision_id
        return current and work.submission.size >= LARGE_PREDICTIONS
    if work.kind in NEVER_WAITS or work.competition is None:
        return False
    if work.kind != Job.Kind.CHECK:
        return _data_size(work.subject) >= LARGE_JOB
    try:
        path = payloads.Check.model_validate(work.payload).path
        return files.store().size(path) >= LARGE_PREDICTIONS
    except FileNotFoundError:  # The job itself will report the loss.
        return False


def _data_size(competition: Competition) -> int:
    """The size of its table, its attached files and its submissions."""
    rows = (downloads.attached(competition), competition.submissions.all())
    sizes = (stored.aggregate(total=Sum("size"))["total"] or 0 for stored in rows)
    return competition.split.source_bytes + sum(sizes)


def _large_work(queue: str, status: Status) -> list[tuple[int | None, Work]]:
    """The queue's large work in that state, oldest first, each with its competition's id."""
    found: list[tuple[int | None, Work]] = []
    if queue == dispatch.LIVE:
        evaluations = Evaluation.objects.filter(
            due_at__isnull=False,
            status=status,
            revision=F("revision__competition__revision"),
            submission__size__gte=LARGE_PREDICTIONS,
        ).select_related("submission")
        found += ((one.submission.competition_id, one) for one in evaluations)
    jobs = Job.objects.filter(due_at__isnull=False, status=status)
    for job in jobs.select_related("competition__split"):
        if dispatch.queue_of(job) == queue and is_large(job):
            found.append((job.competition_id, job))
    return sorted(found, key=lambda entry: entry[1].created_at)


def has_room(work: Work) -> bool:
    """Whether large work may start. Claim it in the same transaction: the workers are locked."""
    queue = dispatch.queue_of(work)
    workers = Heartbeat.objects.alive(now=timezone.now()).filter(role=queue)
    room = max(1, len(workers.select_for_update().order_by("pk")) - 1)
    return len(_large_work(queue, Status.RUNNING)) < room


def start_next(ended: Work) -> None:
    queue = dispatch.queue_of(ended)
    ahead = Counter(competition for competition, _ in _large_work(queue, Status.RUNNING))
    # With room for only one, this is what lets competitions alternate.
    ahead[ended.competition_id if isinstance(ended, Job) else ended.submission.competition_id] += 1
    waiting = [entry for entry in _large_work(queue, Status.QUEUED) if entry[1] != ended]
    if waiting:
        dispatch.send(min(waiting, key=lambda entry: ahead[entry[0]])[1])
