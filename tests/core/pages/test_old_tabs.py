"""A form changes only what its user changed."""

from datetime import UTC, datetime, timedelta

import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from competition.core.actions import lifecycle
from tests.tabs import Tab
from tests.world import Contest, browser, person, work

pytestmark = pytest.mark.usefixtures("db", "noon")


def tab(page=""):
    return Tab(browser(person("organizer")), f"/c/contest/manage/{page}")


def test_a_new_time_zone_saves_the_times_that_the_form_shows(contest):
    now = timezone.now()
    lifecycle.edit(contest.staff, now=now, late_until=now + timedelta(days=9))
    before = tab("settings/")

    before.send("title", time_zone="Asia/Tokyo")

    after = tab("settings/")
    for field in ("#id_closes_at", "#id_late_until"):
        assert after.page.select_one(field)["value"] == before.page.select_one(field)["value"]
    assert contest.competition.late_until == datetime(2031, 3, 29, 3, tzinfo=UTC)


def test_a_new_time_zone_does_not_move_a_deadline_that_has_passed(contest):
    contest.close()
    deadline = contest.competition.closes_at

    tab("settings/").send("title", time_zone="Asia/Tokyo")

    saved = contest.competition
    assert (saved.time_zone, saved.closes_at) == ("Asia/Tokyo", deadline)


def test_an_old_settings_tab_undoes_nothing(contest):
    old, now = tab("settings/"), timezone.now()
    meanwhile = {
        "closes_at": now + timedelta(days=30),
        "daily_limit": 9,
        "hold_reveal": True,
        "overview": "Newer",
        "time_zone": "Asia/Tokyo",
    }
    lifecycle.edit(contest.staff, now=now, **meanwhile)

    old.send("title", title="Renamed")

    assert contest.competition.title == "Renamed"
    assert {name: getattr(contest.competition, name) for name in meanwhile} == meanwhile


def test_an_old_tab_says_why_a_setting_is_fixed_by_now():
    contest = Contest(launch=False)
    old = tab("settings/")
    lifecycle.launch(contest.staff, now=timezone.now())

    answer = old.send("title", ladder="on", overview="Typed")

    assert "cannot change after the launch" in answer.text
    assert "Typed" in answer.text


def test_launching_from_an_old_draft_tab_keeps_the_overview():
    contest = Contest(launch=False)
    old = tab()
    tab().send("overview", overview="Predict the label.")

    old.send("overview", launch="")

    saved = contest.competition
    assert (saved.phase, saved.overview) == ("launched", "Predict the label.")


def test_splitting_again_from_an_old_tab_keeps_a_remedy():
    contest = Contest(launch=False)
    old = tab("split/")
    old.client.post("/c/contest/manage/remedy/", {"drop": "amount"})
    work()

    old.send("folds", folds="3")

    plan = contest.competition.split.plan
    assert (plan["drop"], plan["folds"]) == (["amount"], 3)


def test_a_repair_that_is_no_longer_offered_says_why_nothing_was_done(contest):
    old = tab(f"teams/{contest.join('ann').team.pk}/")
    old.send("reason", form="disqualify", reason="Copied")
    contest.reveal()

    assert "is already disqualified" in old.send("reason", form="disqualify", reason="Again").text
    assert "never reopens" in old.send("until", form="extend", reason="Ill").text
    old.send("reason", form="reinstate", reason="Cleared")
    assert "is not disqualified" in old.send("reason", form="reinstate", reason="Again").text


def test_a_second_rescore_keeps_its_form_and_says_why_it_waits(contest):
    old = tab("rescore/")
    tab("rescore/").send("reason", reason="First")

    answer = old.send("reason", reason="Second")

    form = BeautifulSoup(answer.text, "html.parser").select_one("#rescore")
    assert "A rescore is under way" in form.text
    assert form.select_one("[name=reason]")["value"] == "Second"


def test_a_launch_while_the_table_is_split_again_says_that_it_failed():
    Contest(launch=False)
    old = tab()
    old.client.post("/c/contest/manage/remedy/", {"drop": "amount"})

    assert "Only a draft can be launched" in old.send("overview", launch="").text


def test_an_invitation_from_a_team_that_has_filled_up_says_that_it_failed():
    contest = Contest(max_team_size=2)
    contest.join("ann", "bob", "cy")
    old = Tab(browser(person("ann")), "/c/contest/team/")
    contest.merge("ann", "bob")

    answer = old.send("team_name", form="invite", team_name="cy")

    assert BeautifulSoup(answer.text, "html.parser").select_one("main .notice.error")
