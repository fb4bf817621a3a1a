import json
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from competition.core.actions import repairs
from competition.courses.actions import courses
from competition.grading.actions import marks, overrides, scheme_edits
from competition.grading.rules.schemes import Kind, Scheme, SchemePart
from competition.lti.jobs import sync
from competition.models import Job
from competition.models.lti import Delivery
from scoring.metrics import Params
from tests.calls import Calls
from tests.lti.platform import CLAIM, member
from tests.lti.visits import arrive
from tests.world import later, upload, work

SENT = "/c/contest/manage/sent/0/"
STEPS = SchemePart(Kind.STEPS, steps=((0.5, 4), (1.0, 10)))
FINAL = {"s1": 10, "s2": 4, "s3": 0}


@pytest.fixture
def contest(platform, linked):
    platform.members = [member(n) for n in (1, 2, 3)]
    linked.course.link.roster_due_at = timezone.now()
    linked.course.link.save()
    contest = linked.contest()
    scheme_edits.save_scheme(contest.staff, Scheme((STEPS,)))
    for name, wrong in (("student1", 0), ("student2", 5)):
        linked.enrol(name)
        contest.join(name)
        contest.send(name, private_wrong=wrong)
    linked.enrol("student3")
    contest.join("student3")
    work()
    return contest


def wait(*seconds):
    for gap in seconds:
        with later(seconds=gap):
            work()


def scores_sent(platform):
    return [json.loads(r.body) for r in platform.requests if r.path.endswith("/scores")]


def test_final_points_go_when_asked_and_again_after_a_repair(platform, linked, contest):
    assert linked.client.post(SENT).status_code == 409
    contest.reveal()
    assert scores_sent(platform) == []
    linked.client.post(SENT)
    work()
    assert platform.grades("contest") == FINAL
    assert "3 sent" in linked.client.get("/c/contest/manage/gradebook/").text
    score = scores_sent(platform)[0]
    assert score["https://canvas.instructure.com/lti/submission"] == {"new_submission": False}
    assert (score["scoreMaximum"], len(score["timestamp"])) == (10, 29)

    with later(minutes=1):
        team = contest.seat("student1").team.pk
        Calls("organizer", "contest").post(f"teams/{team}/disqualify/", {"reason": "Copied"})
        work()
    assert platform.grades("contest") == FINAL | {"s1": 0}
    assert len(scores_sent(platform)) == 4


def test_a_score_that_comes_too_soon_for_the_platforms_clock_is_tried_again(
    platform, linked, contest
):
    contest.reveal()
    with time_machine.travel(timezone.now() + timedelta(minutes=1), tick=False):
        linked.client.post(SENT)
        work()
        platform.stamps = {key: second + 2 for key, second in platform.stamps.items()}
        key = f"user-{contest.seat('student2').user.pk}"
        overrides.override(contest.staff, key, points=7, reason="An appeal")
        work()
        assert "earlier timestamp" in Delivery.objects.get(state="waiting").problem
        wait(5)
    assert platform.grades("contest") == FINAL | {"s2": 7}


def test_automatically_only_what_is_final_goes(platform, linked, contest):
    checkpoint = SchemePart(Kind.ANY_SCORE, base_points=2, at=timezone.now() + timedelta(hours=1))
    report = SchemePart(Kind.MARKED, points=5, name="Report")
    scheme_edits.save_scheme(contest.staff, Scheme((STEPS, checkpoint, report)))
    linked.client.post(f"{linked.at}change/", {"do": "automatic"})
    work()
    assert scores_sent(platform) == []
    with later(hours=2):
        work()
        assert platform.grades("contest:1") == {"s1": 2, "s2": 2, "s3": 0}
        assert len(platform.items) == 1
        marks.set_mark(contest.staff, contest.seat("student1").team.pk, part="Report", points=3)
        contest.reveal()
    assert platform.grades("contest") == {"s1": 13}
    assert "The mark for “Report” has not been entered." in linked.client.get(SENT).text


def test_the_columns_add_up_to_the_final_points(platform, linked, contest):
    checkpoint = SchemePart(Kind.ANY_SCORE, base_points=2, at=timezone.now() + timedelta(hours=1))
    scheme_edits.save_scheme(contest.staff, Scheme((STEPS, checkpoint)))
    with later(hours=2):
        contest.reveal()
        key = f"user-{contest.seat('student2').user.pk}"
        overrides.override(contest.staff, key, points=0.5, reason="Copied")
        linked.client.post(SENT)
        work()
    assert platform.grades("contest") == {"s1": 10, "s2": 0, "s3": 0}
    assert platform.grades("contest:1") == {"s1": 2, "s2": 0.5, "s3": 0}
    assert [item["scoreMaximum"] for item in platform.items.values()] == [10, 2]


def test_a_refusal_stops_nobody_else_and_a_busy_platform_is_left_alone(platform, linked, contest):
    answers = {
        "s1": [(422, {"errors": "User not found in course"})],
        "s2": [(401, {}), (429, {}, {"Retry-After": "60"}), (503, {})],
        "s3": [(403, "403 Forbidden (Rate Limit Exceeded)")],
    }

    def interfere(request):
        left = request.path.endswith("/scores") and answers[json.loads(request.body)["userId"]]
        return left and left.pop(0)

    platform.interfere = interfere
    contest.reveal()
    linked.client.post(SENT)
    wait(0, 30)
    assert len(scores_sent(platform)) == 3
    wait(70, 100, 200)
    assert platform.grades("contest") == {"s2": 4, "s3": 0}
    assert "User not found in course" in linked.client.get(SENT).text


def test_a_worker_that_dies_after_a_call_loses_nothing(platform, linked, contest, monkeypatch):
    send = sync.Services.send_score

    def die(*arguments, **options):
        send(*arguments, **options)
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(sync.Services, "send_score", die)
    contest.reveal()
    linked.client.post(SENT)
    with pytest.raises(KeyboardInterrupt):
        work()
    wait(600)
    assert platform.grades("contest") == FINAL
    assert set(Delivery.objects.values_list("state", flat=True)) == {"sent"}


def test_an_assignments_own_column_is_used_and_a_deleted_one_made_again(platform, linked, contest):
    own = platform.add_item({"resourceId": "made there", "label": "HW 1", "scoreMaximum": 100})
    arrive(platform, "student1", item=own, claims={f"{CLAIM}custom": {"competition": "contest"}})
    contest.reveal()
    linked.client.post(SENT)
    work()
    assert (platform.grades("made there"), len(platform.items)) == (FINAL, 1)
    platform.items.clear()
    for seconds in (10, 20):
        with later(seconds=seconds):
            linked.client.post(SENT)
            work()
    assert platform.grades("contest") == FINAL


def test_a_rescore_is_sent_only_once_it_is_final(platform, linked, contest):
    contest.reveal()
    linked.client.post(SENT)
    work()
    labels = upload(contest.predictions(private_wrong=5))
    with later(minutes=1):
        repairs.rescore(
            contest.staff, metric="accuracy", params=Params(), labels=labels, reason="Wrong labels"
        )
        work(skip=[Job.Kind.RESCORE, Job.Kind.DEBRIEF])
        assert linked.client.post(SENT).status_code == 409
        work()
    assert platform.grades("contest") == {"s1": 4, "s2": 10, "s3": 0}

    courses.delete_course(linked.seat, confirm=linked.course.slug)
    work()
    assert not Delivery.objects.exists()
