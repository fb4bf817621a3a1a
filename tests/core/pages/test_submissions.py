from django.utils import timezone

from competition.core.actions import locks, repairs, submissions
from competition.models import Submission
from scoring.metrics.metric import Params
from tests.world import browser, later, upload, work

PAGE = "/c/contest/submissions/"


def test_one_second_late_is_refused_by_the_form(contest):
    client = browser(contest.join("student").user)

    with later(days=7, seconds=1):
        response = client.post(PAGE, {"file": upload(contest.predictions())})

    assert "The competition closed on" in response.text
    assert not Submission.objects.filter(author__username="student").exists()


def test_a_participant_is_told_of_a_delay_and_that_the_entry_counts(contest):
    client = browser(contest.join("student").user)
    client.post(PAGE, {"file": upload(contest.predictions()), "validation_score": "0.8"})
    assert "Scoring is delayed" not in client.get(PAGE).text

    with later(seconds=20):
        assert "Scoring is delayed. Your file is stored, and counts" in client.get(PAGE).text


def test_the_history_plots_validation_beside_public_scores(contest):
    client = browser(contest.join("student").user)
    contest.submit("student", public_wrong=8, validation_score=0.9)
    contest.submit("student", public_wrong=4)

    lines = client.get(PAGE).context["plot"].lines

    assert [(line.name, len(line.points)) for line in lines] == [
        ("Public", 2),
        ("Your validation", 1),
    ]
    assert lines[0].points[1][1] == lines[1].points[0][1] < lines[0].points[0][1]


def test_an_upload_comes_back_only_as_a_download(contest):
    client = browser(contest.join("student").user)
    client.post(PAGE, {"file": upload("<script>alert(1)</script>", "page.html")})

    response = client.get(f"/submissions/{Submission.objects.latest('pk').pk}/file")

    assert response["Content-Type"] == "application/octet-stream"
    assert response["Content-Disposition"] == 'attachment; filename="page.html"'
    assert response["X-Content-Type-Options"] == "nosniff"


def test_a_file_from_a_page_left_open_past_the_reveal_is_said_not_to_rank(contest):
    client = browser(contest.join("student").user)
    contest.reveal()

    entry = contest.submit("student")

    assert f"#{entry.id} does not rank" in client.get(f"{PAGE}{entry.id}/").text


def test_validation_scores_leave_the_plot_when_the_metric_changes(contest):
    client = browser(contest.join("student").user)
    for wrong in (8, 4):
        contest.submit("student", public_wrong=wrong, validation_score=0.9)

    repairs.rescore(
        contest.staff, metric="balanced_accuracy", params=Params(), labels=None, reason="Fairer"
    )
    work()

    assert [line.name for line in client.get(PAGE).context["plot"].lines] == ["Public"]


def test_selecting_a_final_keeps_the_one_that_a_teammate_selects_meanwhile(contest, monkeypatch):
    seat = contest.join("student")
    theirs, own = contest.submit("student"), contest.submit("student", public_wrong=1)

    def wait_for_the_teammate(waiting):
        monkeypatch.setattr(locks, "own_team", lock)
        submissions.select_finals(seat, [theirs.id], now=timezone.now())
        return lock(waiting)

    lock = locks.own_team
    monkeypatch.setattr(locks, "own_team", wait_for_the_teammate)
    browser(seat.user).post(f"/c/contest/submissions/{own.id}/final/", {"select": ""})

    assert seat.team.submissions.filter(selected=True).count() == 2
