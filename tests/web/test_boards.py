import re

import pytest

from competition.templatetags.shakeup import padded
from competition.web.views import boards
from tests.world import Contest, api, browser, later

ROWS = "/c/contest/leaderboard/rows/"


def marked(response):
    return re.findall(r'aria-current="true".*?class="name">(.*?)<', response.text, re.DOTALL)


def test_the_shared_snapshot_marks_each_viewers_own_row(contest):
    for name in ("a", "b"):
        contest.join(name)
        contest.submit(name)

    assert [marked(browser(contest.seat(n).user).get(ROWS)) for n in "ab"] == [["a"], ["b"]]


def test_the_page_is_current_at_once_and_a_poll_within_two_seconds(contest):
    client = browser(contest.join("student").user)
    unchanged = {"If-None-Match": client.get(ROWS)["ETag"]}
    assert client.get(ROWS, headers=unchanged).status_code == 304

    contest.submit("student")

    assert marked(client.get("/c/contest/leaderboard/"))[-1] == "student"
    with later(seconds=boards.SNAPSHOT_SECONDS):
        assert marked(client.get(ROWS, headers=unchanged)) == ["student"]


def test_an_open_page_reloads_when_the_state_changes(contest):
    client = browser(contest.join("student").user)
    assert "HX-Refresh" not in client.get(ROWS, {"state": "open"})

    contest.close()

    assert client.get(ROWS, {"state": "open"})["HX-Refresh"] == "true"


def test_the_jump_leads_to_the_page_with_ones_own_team(db):
    contest = Contest()
    content = contest.predictions()
    for number in range(52):
        contest.join(f"s{number}")
        contest.send(f"s{number}", content)
    contest.submit("s51", content)
    client = browser(contest.seat("s51").user)

    (jump,) = re.findall(r'href="(\?page=\d+)#team', client.get("/c/contest/leaderboard/").text)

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
