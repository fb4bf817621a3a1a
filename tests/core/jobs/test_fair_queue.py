"""Large work leaves a worker free, and competitions take turns at the others."""

import pytest
from django.utils import timezone

from competition.core.actions import attachments
from competition.core.jobs import attachment_check, fair_queue, handlers, score
from competition.infra import dispatch
from competition.models import DataFile, Evaluation, Heartbeat, Job, Split, Status, Submission
from tests.world import Contest, upload, work


@pytest.fixture
def sent(db, monkeypatch):
    """The messages to two queues of three workers each."""
    Heartbeat.objects.bulk_create(
        Heartbeat(role=role, host="here", pid=pid, seen_at=timezone.now())
        for role in (dispatch.LIVE, dispatch.BULK)
        for pid in range(3)
    )
    messages = []
    monkeypatch.setattr(dispatch, "send", messages.append)
    return messages


def queued(contest, *, size):
    submission = contest.send(contest.organizer)
    Submission.objects.filter(pk=submission.pk).update(size=size)
    return Evaluation.objects.get(submission=submission)


def status(row):
    row.refresh_from_db()
    return row.status


def set_status(new, *rows):
    type(rows[0]).objects.filter(pk__in=[row.pk for row in rows]).update(status=new)


def test_large_scores_leave_a_worker_to_small_ones_and_competitions_take_turns(contest, sent):
    other = Contest("other")
    first, second, third, fourth = (
        queued(contest, size=fair_queue.LARGE_PREDICTIONS) for _ in range(4)
    )
    others, small = queued(other, size=fair_queue.LARGE_PREDICTIONS), queued(other, size=100)
    set_status(Status.RUNNING, first, second)

    score.evaluate(third.pk)
    score.evaluate(small.pk)
    assert (status(third), status(small)) == (Status.QUEUED, Status.DONE)

    set_status(Status.QUEUED, second)
    sent.clear()
    score.evaluate(second.pk)
    assert (status(second), status(fourth), sent) == (Status.DONE, Status.QUEUED, [others])


def test_the_jobs_of_a_large_competition_leave_a_worker_to_a_small_one(contest, sent):
    large = Contest("large").competition
    Split.objects.filter(competition=large).update(source_bytes=fair_queue.LARGE_JOB)
    set_status(Status.RUNNING, *(dispatch.start(kind, large) for kind in ("prepare", "debrief")))
    packs = [dispatch.start(Job.Kind.PACK, one) for one in (large, contest.competition)]

    for job in packs:
        handlers.run(job.pk)

    assert [status(job) for job in packs] == [Status.QUEUED, Status.DONE]


def test_a_file_whose_check_fails_for_good_says_so_and_is_checked_with_the_next(
    contest, monkeypatch
):
    with monkeypatch.context() as broken:
        broken.setattr(attachment_check, "judge", lambda *_, **__: 1 / 0)
        attachments.attach(contest.staff, [upload("Good luck", "notes.txt")])
        work()
    file = contest.competition.files.get(name="notes.txt")
    assert file.status == DataFile.Status.HELD
    assert "could not be checked" in file.problems[0]
    assert "attach it again" in file.problems[-1]

    attachments.attach(contest.staff, [upload("More luck", "more.txt")])
    work()
    assert status(file) == DataFile.Status.RELEASED
