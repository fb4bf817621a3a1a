"""A competition that changes after its assignment is made."""

from datetime import timedelta

import pytest
from django.utils import timezone

from competition.core.actions import lifecycle
from competition.grading.actions import scheme_edits
from competition.grading.rules.schemes import Kind, Scheme, SchemePart
from tests.lti.platform import CLAIM, SCOPES
from tests.lti.visits import arrive, as_new, press
from tests.tabs import Tab
from tests.world import later, work

SENT = "/c/contest/manage/sent/0/"


def part(points, *, hours=0):
    at = timezone.now() + timedelta(hours=hours) if hours else None
    return SchemePart(Kind.ANY_SCORE, base_points=points, at=at)


def save(contest, *parts):
    scheme_edits.save_scheme(contest.staff, Scheme(parts))
    work()


def column(platform):
    return next(iter(platform.items.values()))


@pytest.fixture
def contest(platform, linked):
    """Worth 12 points, with a renamed assignment that a student has done."""
    contest = linked.contest()
    scheme_edits.save_scheme(contest.staff, Scheme((part(12),)))
    own = platform.add_item({"resourceId": "contest", "label": "HW 1", "scoreMaximum": 12})
    as_new(platform, "student1", item=own, claims={f"{CLAIM}custom": {"competition": "contest"}})
    contest.join("student1")
    contest.submit("student1")
    return contest


def test_what_changes_here_is_sent_and_other_edits_there_stay(platform, linked, contest):
    deadline = timezone.now().replace(microsecond=0) + timedelta(days=9)
    column(platform)["scoreMaximum"] = 50
    lifecycle.edit(contest.staff, closes_at=deadline, now=timezone.now())
    work()
    assert column(platform)["endDateTime"] == deadline.isoformat()
    assert (column(platform)["label"], column(platform)["scoreMaximum"]) == ("HW 1", 50)
    lifecycle.edit(contest.staff, title="Penguins", now=timezone.now())
    save(contest, part(20))
    assert (column(platform)["label"], column(platform)["scoreMaximum"]) == ("Penguins", 50)
    assert platform.grades("contest") == {}


def test_a_checkpoint_that_is_added_later_does_not_count_twice(platform, linked, contest):
    save(contest, part(10), part(2, hours=1))
    with later(hours=2):
        contest.reveal()
        linked.client.post(SENT)
        work()
    assert (platform.grades("contest"), platform.grades("contest:1")) == ({"s1": 10}, {"s1": 2})


def test_the_maximum_changes_only_together_with_the_points(platform, linked, contest):
    def shown():
        return platform.grades("contest")["s1"], column(platform)["scoreMaximum"]

    contest.reveal()
    linked.client.post(SENT)
    work()
    with later(minutes=1):
        linked.client.post(SENT, {"stop": ""})
        save(contest, part(20))
        assert shown() == (12, 12)
        platform.interfere = lambda request: request.method == "PUT" and (422, {"no": "Closed"})
        linked.client.post(SENT)
        work()
        assert shown() == (12, 12)
        assert "Closed" in linked.client.get(SENT).text
        platform.interfere = lambda request: None
        linked.client.post(SENT)
        work()
    assert shown() == (20, 20)


def test_linked_again_a_column_keeps_the_maximum_of_its_points(platform, linked, contest):
    contest.reveal()
    linked.client.post(SENT)
    work()
    linked.client.post(f"{linked.at}change/", {"do": "unlink"})
    save(contest, part(20))
    press(arrive(platform, "boss", role="staff"), slug=linked.course.slug)
    claims = {f"{CLAIM}custom": {"competition": "contest"}}
    arrive(platform, "boss", role="staff", item=column(platform)["id"], claims=claims)
    work()
    assert contest.competition.line_items.get().url
    assert (platform.grades("contest"), column(platform)["scoreMaximum"]) == ({"s1": 12}, 12)


def test_linked_again_a_checkpoint_that_is_gone_does_not_count_twice(platform, linked, contest):
    save(contest, part(3, hours=1), part(9))
    linked.client.post(f"{linked.at}change/", {"do": "automatic"})
    with later(hours=2):
        work()
        linked.client.post(f"{linked.at}change/", {"do": "unlink"})
        save(contest, part(12))
        press(arrive(platform, "boss", role="staff"), slug=linked.course.slug)
        linked.client.post(f"{linked.at}change/", {"do": "automatic"})
        contest.reveal()
    with later(hours=4):
        work()
        assert "the scheme no longer has" in linked.client.get(SENT).text
    assert not contest.competition.line_items.filter(deliveries__isnull=False)


def test_a_platform_that_takes_only_scores_gets_them(platform, linked, contest):
    refused = SCOPES["items"].rpartition("/")[2]
    platform.interfere = lambda request: request.body.endswith(refused) and (400, {})
    save(contest, part(6))
    contest.reveal()
    linked.client.post(SENT)
    work()
    assert platform.grades("contest") == {"s1": 12}
    assert "Check its maximum" in linked.client.get(SENT).text


@pytest.mark.parametrize("kept", [0, 1])
def test_nothing_is_sent_unasked_once_a_sent_checkpoint_is_gone(platform, linked, contest, kept):
    checkpoints = part(1, hours=1), part(2, hours=2)
    save(contest, *checkpoints, part(9))
    linked.client.post(f"{linked.at}change/", {"do": "automatic"})
    with later(hours=3):
        work()
    with later(hours=4):
        save(contest, checkpoints[kept], part(10))
        contest.reveal()
        assert (platform.grades("contest"), platform.grades("contest:1")) == ({}, {"s1": 1})
        assert "no longer has" in linked.client.get(linked.at).text
        assert linked.client.post(SENT).status_code == 409  # From a tab that has not said so.
        platform.items.popitem()
        platform.items.popitem()
        platform.scores.clear()
        Tab(linked.client, SENT).send("deleted", deleted="on")
        work()
    assert platform.grades("contest") == {"s1": 10}
    assert platform.grades("contest:1") == {"s1": kept + 1}
    assert "no longer has" not in linked.client.get(linked.at).text


def test_an_old_stop_button_says_that_points_go_on_being_sent(platform, linked, contest):
    contest.reveal()
    linked.client.post(SENT)
    linked.client.post(f"{linked.at}change/", {"do": "automatic"})
    assert "still sent" in linked.client.post(SENT, {"stop": ""}).text
    assert not contest.competition.events.filter(text__startswith="Stopped").exists()


def test_an_empty_roster_is_not_about_to_be_sent(platform, linked):
    contest = linked.contest()
    save(contest, part(12))
    contest.reveal()
    page = linked.client.post(SENT, follow=True).text
    assert "Nobody is on the roster" in page
    assert "every 3s" not in page
