from datetime import timedelta

import pytest
from django.utils import timezone

from competition.core.jobs import score, sweep
from competition.infra import dispatch
from competition.models import Evaluation, Status


@pytest.fixture
def line(contest):
    """The evaluations of three submissions that wait for a worker."""
    contest.join("ada")
    return [Evaluation.objects.get(submission=contest.send("ada")).pk for _ in range(3)]


@pytest.fixture
def sent(monkeypatch):
    messages = []
    monkeypatch.setattr(dispatch.app, "send_task", lambda _, args, **__: messages.extend(args))
    return messages


def test_messages_are_sent_again_only_once_the_line_stands_still(line, sent):
    score.evaluate(line[0])
    now = timezone.now()
    Evaluation.objects.filter(pk__in=line[1:]).update(due_at=now)

    sweep.sweep(now=now)
    assert sent == []
    sweep.sweep(now=now + timedelta(seconds=3))
    assert sorted(sent) == line[1:]


@pytest.mark.parametrize(("ending", "deaths"), [(sweep.requeue_running, 0), (sweep.end_leases, 1)])
def test_after_a_restart_no_lease_is_waited_for(line, sent, ending, deaths):
    now = timezone.now() + sweep.STANDSTILL
    begun = Evaluation.objects.filter(pk=line[0])
    begun.update(status=Status.RUNNING, attempt=1, due_at=now + timedelta(seconds=20))

    ending(now=now)
    sweep.sweep(now=now)

    assert line[0] in sent
    assert (begun.get().status, begun.get().deaths) == (Status.QUEUED, deaths)
