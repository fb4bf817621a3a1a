"""Programs that are late, rescored, regrouped or left behind."""

from datetime import timedelta

import pytest
from django.utils import timezone

from competition.core.actions import deletion, repairs, submissions
from competition.core.jobs import handlers
from competition.core.rules.runs import next_run
from competition.courses.actions import enrolment
from competition.models import Job, Status
from scoring.metrics import Params
from tests.courses.classes import apply
from tests.programs.test_flow import PROGRAM, send, used
from tests.world import Contest, api, later, person, upload, work

pytestmark = pytest.mark.usefixtures("real_sandbox")

ROSTER = "Name,Email,Team\nann,ann@example.edu,Red\nbob,bob@example.edu,{team}\n"


def contest(**settings):
    made = Contest(takes="code", **settings)
    made.join("ann", "bob")
    return made


@pytest.mark.parametrize("by_roster", [False, True])
def test_teams_that_become_one_have_one_run_at_a_time(by_roster):
    code = Contest(takes="code", max_team_size=2)
    if by_roster:
        apply(code, ROSTER.format(team="Blue"))
        for name in ("ann", "bob"):
            enrolment.claim(person(name), code.competition.course.roster.get(name=name).token)
    else:
        code.join("ann", "bob")
    first, _ = send(code, "ann"), send(code, "bob")
    check = submissions.check(code.seat("bob"), upload(PROGRAM, "a.py"), now=timezone.now())
    if by_roster:
        apply(code, ROSTER.format(team="Red"), allow_losses=True)
    else:
        code.merge("ann", "bob")
    Job.objects.filter(submission=first).update(status=Status.RUNNING)

    assert next_run(now=timezone.now()) is None
    assert Job.objects.get(pk=check.pk).team == code.seat("ann").team


def test_a_rescore_keeps_a_crash_charged_and_a_queued_program_waiting():
    code = contest(ladder=True)
    crashed = send(code, "ann", PROGRAM + "if hidden: sys.exit(1)")
    work()
    queued = send(code, "bob")
    job = repairs.rescore(code.staff, metric="f1", params=Params(), labels=None, reason="Fairer")
    handlers.run(job.pk)
    assert code.entry(queued).status == "queued"
    work()

    assert (code.entry(crashed).crashed, used(code, "ann")) == (True, 1)
    assert code.entry(queued).status == "scored"


def test_a_program_in_the_late_window_shows_only_its_trial():
    code = contest(late_until=timezone.now() + timedelta(days=9))
    with later(days=8):
        sent = send(code, "ann")
        work()
        entry = api(person("ann")).get(f"/api/v1/submissions/{sent.pk}/").json()

    assert (entry["status"], entry["in_late_window"]) == ("scored", True)
    assert "tried" in entry["output"]
    assert "SEEN" not in str(entry)


def test_a_deleted_competition_leaves_no_run_in_the_queue():
    code = contest()
    send(code, "ann")
    deletion.delete_competition(code.staff, confirm="contest")

    assert next_run(now=timezone.now()) is None
