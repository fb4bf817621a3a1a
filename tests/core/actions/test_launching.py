from datetime import timedelta

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from competition.core.actions import lifecycle, repairs
from competition.errors import Conflict
from tests.tabs import Tab
from tests.world import Contest, api, browser, person, table, work

pytestmark = pytest.mark.usefixtures("db", "noon")
PAGE = "/c/contest/manage/"


@pytest.fixture
def leaky():
    return Contest(data=table().assign(copy=lambda rows: rows.label), launch=False)


def test_a_leak_holds_up_the_launch_until_its_kind_is_accepted(leaky):
    organizer, call = api(person("organizer")), "/api/v1/competitions/contest/launch/"

    for refused in (organizer.post(call), organizer.post(call, {"accept": "id_leak"})):
        assert refused.status_code == 409
        assert "accept: target_leak" in refused.json()["detail"]
    assert leaky.competition.phase == "draft"

    assert organizer.post(call, {"accept": "target_leak"}).json()["state"] == "open"
    assert leaky.competition.events.filter(text__contains="Accepted the finding: ").exists()


def test_a_refused_launch_keeps_the_text_and_the_remedy_clears_the_way(leaky):
    organizer = browser(person("organizer"))

    refused = Tab(organizer, PAGE).send("overview", overview="Typed", launch="")
    assert "It is not launched" in refused.text
    Tab(organizer, PAGE).send("drop", drop="copy")
    work()
    Tab(organizer, PAGE).send("overview", launch="")

    assert (leaky.competition.phase, leaky.competition.overview) == ("launched", "Typed")


def test_a_tick_accepts_only_the_findings_that_its_page_showed(leaky):
    organizer = browser(person("organizer"))
    old = Tab(organizer, PAGE)
    Tab(organizer, f"{PAGE}split/").send("folds", folds="3")
    work()

    assert "made again" in old.send("overview", accept="target_leak", launch="").text
    Tab(organizer, PAGE).send("overview", accept="target_leak", launch="")
    assert leaky.competition.phase == "launched"


def test_a_reveal_stays_held_while_an_extension_runs():
    contest, now = Contest(hold_reveal=True), timezone.now()
    team = contest.join("ill").team
    repairs.extend_deadline(
        contest.staff, team.pk, until=now + timedelta(days=9), reason="Ill", now=now
    )
    contest.close()

    with pytest.raises(Conflict, match="an extended deadline, which ends on 29 Mar 2031"):
        lifecycle.release_reveal(contest.staff, now=timezone.now())
    assert contest.competition.hold_reveal

    team.competition.teams.filter(pk=team.pk).update(disqualified=True)
    lifecycle.release_reveal(contest.staff, now=timezone.now())
    assert not contest.competition.hold_reveal


def test_the_pages_do_not_show_the_name_that_a_script_accepts_a_finding_by(leaky):
    organizer = browser(person("organizer"))

    refused = Tab(organizer, PAGE).send("overview", launch="")
    Tab(organizer, PAGE).send("overview", accept="target_leak", launch="")

    for page, told in ((refused, "not launched"), (organizer.get(f"{PAGE}log/"), "Accepted")):
        assert told in page.text
        assert "target_leak" not in strip_tags(page.text)
