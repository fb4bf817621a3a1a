import pytest
from django.db import connection

from competition.models import Submission
from tests import world
from tests.calls import Calls


@pytest.fixture
def student(contest):
    contest.join("student1")
    return Calls("student1")


def test_a_submission_is_queued_then_scored(contest, student):
    sent = student.submit(
        contest.predictions(public_wrong=4), description="Trees", validation_score="0.8"
    )
    assert (sent["status"], sent["public_score"]) == ("queued", None)
    world.work()

    shown = student.get(f"/submissions/{sent['id']}/")

    assert (shown["status"], shown["public_score"], shown["private_score"]) == ("scored", 0.9, None)
    assert (shown["description"], shown["validation_score"]) == ("Trees", 0.8)
    assert student.get("submissions/")["results"] == [shown]
    assert student.get(f"/submissions/{sent['id']}/file").startswith(b"id,label")


@pytest.mark.parametrize("content", ["", "id,label\n1,1\n"])
def test_a_bad_file_has_problems_and_uses_no_attempt(student, content):
    sent = student.submit(content)
    checked = student.form("checks/", file=world.upload(content), expect=202)
    world.work()

    shown, check = (
        student.get(f"/submissions/{sent['id']}/"),
        student.get(f"/checks/{checked['id']}/"),
    )

    assert shown["status"] == check["status"] == "rejected"
    assert shown["problems"] == check["problems"] != []
    assert student.get("attempts/")["left"] == 5


def test_a_key_makes_a_repeat_harmless(contest, student):
    key = {"Idempotency-Key": "once"}
    first, again = (student.submit(contest.predictions(), headers=key) for _ in range(2))
    student.submit(contest.predictions(public_wrong=1), headers=key, expect=409)
    assert first["id"] == again["id"] == Submission.objects.get(author=student.user).pk


def test_over_the_limit_says_when_it_resets(contest, student):
    Calls("organizer").send("PATCH", "", {"daily_limit": 1, "time_zone": "Asia/Tokyo"})
    student.submit(contest.predictions())

    file = world.upload(contest.predictions())
    response = student.client.post(student.url("submissions/"), {"file": file})

    body = response.json()
    assert response.status_code == 429
    assert (body["resets_at"], body["time_zone"]) == ("2031-03-21T00:00:00+09:00", "Asia/Tokyo")
    assert int(response["Retry-After"]) == pytest.approx(3 * 3600, abs=120)


def test_one_second_late_is_refused(contest, student):
    with world.later(days=7, seconds=1):
        assert "closed" in student.submit(contest.predictions(), expect=403)["detail"]


def test_two_files_in_one_submission_are_refused(contest, student):
    both = [world.upload(contest.predictions(public_wrong=wrong)) for wrong in (0, 1)]
    assert "once" in student.form("submissions/", file=both, expect=400)["detail"]


def test_another_teams_submission_is_seen_by_staff_alone(contest, student):
    contest.join("student2")
    theirs = contest.submit("student2")
    for tail in ("", "file"):
        student.get(f"/submissions/{theirs.id}/{tail}", expect=404)
    student.post(f"/submissions/{theirs.id}/withdraw/", {"reason": "No"}, expect=404)
    assert student.get(f"submissions/?team_id={theirs.team_id}")["count"] == 0

    organizer = Calls("organizer")
    assert organizer.get(f"submissions/?team_id={theirs.team_id}")["count"] == 1
    organizer.post(f"/submissions/{theirs.id}/withdraw/", expect=403)
    assert organizer.post(f"/submissions/{theirs.id}/withdraw/", {"reason": "Copied"})["withdrawn"]


def test_finals_are_selected_or_fall_to_the_best(contest, student):
    best, second, third = (contest.submit("student1", public_wrong=n).id for n in range(3))

    def ids(finals):
        return {entry["id"] for entry in finals["results"]}

    assert ids(student.get("finals/")) == {best, second}
    assert ids(student.send("PUT", "finals/", {"submissions": [third]})) == {best, third}
    student.send("PUT", "finals/", {}, expect=400)
    student.post(f"/submissions/{best}/withdraw/")
    assert ids(student.get("finals/")) == {second, third}


def test_only_staff_name_a_baseline(contest, student):
    student.submit(contest.predictions(), baseline="Mine", expect=403)
    Calls("organizer").submit(contest.predictions(), baseline="Perfect")
    world.work()

    board = student.get("leaderboard/public/")

    assert (board["results"], board["own"]) == ([], None)
    assert (board["baselines"][0]["name"], board["baselines"][0]["score"]) == ("Perfect", 1)


def test_an_upload_takes_few_queries(contest, student, django_assert_max_num_queries):
    predictions = contest.predictions()
    lock = connection.features.has_select_for_update
    with django_assert_max_num_queries(10 + lock):  # Two of them are the transaction's.
        student.submit(predictions, headers={"Idempotency-Key": "first"})


def test_polling_takes_few_queries(contest, student, django_assert_max_num_queries):
    sent = student.submit(contest.predictions())
    with django_assert_max_num_queries(4):
        student.get(f"/submissions/{sent['id']}/")
