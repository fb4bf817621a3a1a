import re
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from competition.core.actions import lifecycle, repairs
from competition.core.pages import board_table
from competition.core.pages.tags import padded
from tests.world import Contest, api, browser, later

BOARD = "/c/contest/leaderboard/"
ROWS = f"{BOARD}rows/"


def polled(client, address):
    """The address that this page polls while it is open."""
    page = BeautifulSoup(client.get(address).text, "html.parser")
    return page.select_one("[hx-trigger^=every]")["hx-get"]


def marked(response):
    return re.findall(r'aria-current="true".*?class="name">(.*?)<', response.text, re.DOTALL)


def test_the_shared_snapshot_marks_each_viewers_own_row(contest):
    for name in ("a", "b"):
        contest.join(name)
        contest.submit(name)

    assert [marked(browser(contest.seat(n).user).get(ROWS)) for n in "ab"] == [["a"], ["b"]]


def test_ones_own_score_shows_at_once_and_a_rivals_within_two_seconds(contest):
    contest.join("rival")
    client = browser(contest.join("student").user)
    unchanged = {"If-None-Match": client.get(ROWS)["ETag"]}
    assert client.get(ROWS, headers=unchanged).status_code == 304

    contest.submit("student", public_wrong=4)
    assert marked(client.get(BOARD)) == ["student"]
    contest.submit("rival")

    with later(seconds=board_table.SNAPSHOT_SECONDS + 1):
        assert "Jump to your team, at rank 2" in client.get(ROWS).text


def test_a_shared_page_takes_few_queries(contest, django_assert_max_num_queries):
    client = browser(contest.join("student").user)
    contest.submit("student")
    client.get(BOARD)

    with django_assert_max_num_queries(5):
        assert marked(client.get(BOARD)) == ["student"]


@pytest.mark.parametrize("page", ["", "leaderboard/", "projector/", "submissions/"])
def test_an_open_page_reloads_when_the_state_changes(contest, page):
    client = browser(contest.join("student").user)
    poll = polled(client, f"/c/contest/{page}")
    assert "HX-Refresh" not in client.get(poll)

    contest.reveal()

    assert client.get(poll)["HX-Refresh"] == "true"


def test_baselines_show_on_an_empty_board(contest):
    client = browser(contest.staff.user)
    assert "Baseline: " in client.get(BOARD).text
    assert "Baseline: " in client.get("/c/contest/projector/").text
    contest.reveal()
    assert "Baseline: " in client.get(BOARD).text


def test_after_the_reveal_the_private_board_is_the_default(contest):
    client = browser(contest.join("student").user)
    contest.submit("student", public_wrong=4, private_wrong=10)
    contest.reveal()

    def score(address):
        page = BeautifulSoup(client.get(address).text, "html.parser")
        return float(page.select_one("tr:not(.baseline) .score").text)

    assert [score(address) for address in (BOARD, ROWS, "/c/contest/")] == [0.75] * 3
    assert score(f"{BOARD}public/") == 0.9
    standing = BeautifulSoup(client.get("/c/contest/submissions/").text, "html.parser")
    assert "Private 0.75 · Public 0.9" in " ".join(standing.select_one("#standing").text.split())


def test_the_wait_for_the_reveal_is_named_and_follows_events(db, noon):
    contest = Contest(hold_reveal=True)
    team, until = contest.join("Owls").team, contest.competition.closes_at + timedelta(days=1)
    repairs.extend_deadline(contest.staff, team.pk, until=until, reason="Ill", now=timezone.now())
    student, staff = browser(contest.join("student").user), browser(contest.staff.user)
    lifecycle.close(contest.staff, now=timezone.now())
    poll = polled(student, BOARD)

    assert "waits for the extension of “Owls”" in staff.get(BOARD).text
    assert "waits for an extended deadline" in student.get(poll).text
    assert "Owls" not in staff.get("/c/contest/projector/").text
    with later(days=9):
        assert "waits for the organizer" in student.get(poll).text


def test_the_jump_leads_to_the_page_with_ones_own_team(db):
    contest = Contest()
    content = contest.predictions()
    for number in range(52):
        contest.join(f"s{number}")
        contest.send(f"s{number}", content)
    contest.submit("s51", content)
    client = browser(contest.seat("s51").user)

    (jump,) = re.findall(
        r"leaderboard/(\?page=\d+)#team", client.get("/c/contest/leaderboard/").text
    )

    assert jump == "?page=2"
    assert marked(client.get(f"/c/contest/leaderboard/{jump}"))[-1] == "s51"


@pytest.mark.parametrize(
    ("score", "shown"),
    [
        (0.8, "0.80000"),
        (12.3457, "12.3457"),
        (123456, "123456"),
        (0.0123456, "0.0123456"),
        (1e-7, "1e-07"),
    ],
)
def test_scores_line_up_without_gaining_digits(score, shown):
    assert padded(score, 5) == shown


def test_a_missing_plug_in_is_named_and_breaks_no_list(contest):
    revision = contest.competition.revision
    revision.task_json["metric_name"] = "gone"
    revision.save()
    organizer = contest.staff.user

    response = browser(organizer).get("/c/contest/leaderboard/")

    assert (response.status_code, "gone, came from a plug-in" in response.text) == (409, True)
    assert browser(organizer).get("/").status_code == 200
    assert api(organizer).get("/api/v1/competitions/").json()["results"][0]["task"] is None
