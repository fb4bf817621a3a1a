from datetime import UTC, datetime

import pytest

from tests.tabs import Tab
from tests.world import Contest, browser, later, person, upload, work

pytestmark = pytest.mark.usefixtures("db", "noon")


def save(client, **changes):
    return Tab(client, "/c/contest/manage/settings/").send("title", **changes)


@pytest.fixture
def contest():
    return Contest(time_zone="Europe/Paris", hold_reveal=True)


@pytest.fixture
def organizer(contest):
    return browser(person("organizer"))


def test_saving_another_setting_leaves_a_passed_deadline_alone(contest, organizer):
    with later(seconds=90):
        contest.close()
        closed_at = contest.competition.closes_at

        save(organizer, title="Renamed")

    saved = contest.competition
    assert (saved.title, saved.closes_at, saved.hold_reveal) == ("Renamed", closed_at, True)


def test_the_deadline_moves_in_the_competitions_zone(contest, organizer):
    save(organizer, closes_at="2031-07-01T18:00")

    assert contest.competition.closes_at == datetime(2031, 7, 1, 16, tzinfo=UTC)
    assert "1 Jul 2031, 18:00 Europe/Paris" in organizer.get("/c/contest/manage/log/").text


def test_repairs_are_made_from_the_teams_page(contest, organizer):
    team = contest.join("student").team
    page = f"/c/contest/manage/teams/{team.pk}/"

    assert "required" in organizer.post(page, {"form": "grant", "attempts": 2}).text
    organizer.post(page, {"form": "grant", "attempts": 2, "reason": "Outage"})
    organizer.post(page, {"form": "extend", "until": "2031-04-02T10:00", "reason": "Ill"})
    organizer.post(page, {"form": "disqualify", "reason": "Copied"})

    team.refresh_from_db()
    assert (team.granted, team.disqualified) == (2, True)
    assert team.extended_until == datetime(2031, 4, 2, 8, tzinfo=UTC)


def test_a_rescore_shows_its_progress_and_then_its_outcome(contest, organizer):
    labels = upload(contest.predictions(public_wrong=3))
    page = "/c/contest/manage/rescore/"

    organizer.post(page, {"metric": "accuracy", "labels": labels, "reason": "Typos"})

    assert "<progress" in organizer.get(page).text
    work()
    assert "The last rescore finished" in organizer.get(page).text
    assert "Labels changed: 3." in organizer.get("/c/contest/manage/log/").text


def test_an_announcement_reaches_the_overview(contest, organizer):
    student = browser(contest.join("student").user)

    organizer.post("/c/contest/manage/", {"form": "news", "text": "Use **folds.csv**."})

    assert "Use <strong>folds.csv</strong>." in student.get("/c/contest/").text


def test_the_home_page_shows_what_needs_attention(contest, organizer):
    contest.join("student")
    assert "Joined but not submitted: 1." in organizer.get("/").text

    contest.close()

    assert "the reveal waits for an organizer" in organizer.get("/").text
