import random
from contextlib import suppress
from datetime import timedelta

import pytest
from django.utils import timezone

from competition.core.actions import joining, repairs, submissions, teams
from competition.core.rules import attempts
from competition.errors import Conflict, Forbidden, NotFound, OverLimit, Refused
from tests.snapshot import built_once
from tests.world import Contest, api, browser, later, person

pytestmark = pytest.mark.usefixtures("db", "noon")


@built_once
def contest():
    made = Contest(max_team_size=2, daily_limit=3)
    made.join("a", "b", "c")
    return made


def test_two_people_with_scores_become_one_row_with_both_histories(contest):
    contest.submit("a", public_wrong=4)
    contest.submit("b", public_wrong=2)

    contest.merge("a", "b")

    assert contest.board() == [(1, "a", 0.95)]
    assert contest.seat("b").team.submissions.count() == 2


def test_a_team_shares_its_limit_and_leaving_gives_none_back(contest):
    contest.merge("a", "b")
    for name in "aba":
        contest.submit(name)

    teams.leave(contest.seat("b"), now=timezone.now())

    for name in "ab":
        with pytest.raises(OverLimit):
            contest.send(name)
    assert contest.seat("a").team.submissions.count() == 3
    with later(days=1):
        assert contest.submit("b").status == "scored"


def test_teams_that_outspent_one_team_merge_only_when_the_days_allow(contest):
    for name in "aaabb":
        contest.send(name)

    with pytest.raises(Conflict, match="2 too many"):
        contest.merge("a", "b")
    with later(days=1):
        contest.merge("a", "b")
        contest.send("a")
        # The day's own limit has room, but the two days' together are spent.
        with pytest.raises(OverLimit):
            contest.send("a")


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_merging_and_leaving_buys_attempts(seed):
    contest = Contest(max_team_size=3, daily_limit=2)
    contest.join("a", "b", "c")
    rng, content = random.Random(seed), contest.predictions()
    seen = {name: set() for name in "abc"}

    def teammates(name):
        return [place.user.username for place in contest.seat(name).team.participants.all()]

    for day in range(3):
        with later(days=day):
            for _ in range(25):
                one, other = rng.sample("abc", 2)
                with suppress(Refused):
                    match rng.choice(["send", "merge", "leave"]):
                        case "send":
                            contest.send(one, content)
                        case "merge":
                            contest.merge(one, other)
                        case "leave":
                            teams.leave(contest.seat(one), now=timezone.now())
                for name in "abc":
                    history = contest.seat(name).team.submissions.values_list("pk", flat=True)
                    seen[name].update(history)
                pooled = set().union(*(seen[name] for name in teammates(one)))
                assert len(pooled) <= 2 * (day + 1)
    assert all(seen.values())


def test_a_full_team_takes_nobody_even_with_an_earlier_invitation(contest):
    early = teams.invite(contest.seat("a"), "c", now=timezone.now())
    contest.merge("a", "b")

    with pytest.raises(Conflict, match="largest team"):
        teams.accept(contest.seat("c"), early.pk, now=timezone.now())


def test_only_the_invited_team_accepts(contest):
    invitation = teams.invite(contest.seat("a"), "b", now=timezone.now())

    for name in "ac":
        with pytest.raises(NotFound):
            teams.accept(contest.seat(name), invitation.pk, now=timezone.now())


def test_teams_are_final_after_their_deadline():
    contest = Contest(max_team_size=3, team_deadline=timezone.now() + timedelta(days=1))
    contest.join("a", "b", "c")
    contest.merge("a", "b")

    with later(days=2):
        with pytest.raises(Forbidden, match="final since"):
            contest.merge("a", "c")
        with pytest.raises(Forbidden, match="final since"):
            teams.leave(contest.seat("b"), now=timezone.now())


def test_a_disqualified_team_cannot_slip_away(contest):
    contest.merge("a", "b")
    repairs.set_disqualified(
        contest.staff, contest.seat("a").team.pk, disqualified=True, reason="x"
    )

    with pytest.raises(Forbidden, match="disqualified"):
        teams.leave(contest.seat("b"), now=timezone.now())


def test_an_invitation_does_not_tell_who_is_disqualified(contest):
    team = contest.seat("a").team
    repairs.set_disqualified(contest.staff, team.pk, disqualified=True, reason="x")

    with pytest.raises(Conflict, match="not open to a merge"):
        contest.merge("b", "a")


def test_one_person_cannot_join_a_second_team(contest):
    code = contest.competition.join_code

    with pytest.raises(Conflict, match="already in the team"):
        joining.join(person("a"), contest.slug, code=code, team_name="Second")
    assert joining.join(person("a"), contest.slug, code=code).team.name == "a"


@pytest.mark.parametrize("name", ["B", " b ", "b\u200b", "staff"])
def test_a_name_that_looks_like_another_teams_is_refused(contest, name):
    with pytest.raises(Conflict, match="Another team"):
        teams.rename(contest.seat("a"), name)


def test_both_teams_see_what_a_merge_does_and_selections_stay_as_far_as_they_fit(contest):
    sent = {name: [contest.submit(name, public_wrong=n).id for n in (4, 2)] for name in "ab"}
    for name in "ab":
        submissions.select_finals(contest.seat(name), sent[name], now=timezone.now())

    with later(days=1):
        teams.invite(contest.seat("a"), "b", now=timezone.now())
        for name, side in (("a", "invitations_sent"), ("b", "invitations_received")):
            (shown,) = api(person(name)).get("/api/v1/competitions/contest/team/").json()[side]
            assert shown["effect"] == {
                "attempts_left": 3,
                "attempts_left_after": 2,
                "selected": sent[name],
                "unselected": sent[name][:1],
            }
            page = browser(person(name)).get("/c/contest/team/").text
            assert "2 attempts</strong>" in page
            assert f"#{sent[name][0]}</strong> would no longer be selected" in page
        contest.merge("a", "b")
        team = contest.seat("a").team
        assert attempts.attempts(contest.competition, team, now=timezone.now()).left == 2

    assert {one.pk for one in team.submissions.filter(selected=True)} == {
        sent["a"][1],
        sent["b"][1],
    }
