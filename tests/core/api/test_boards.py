import json

import pytest

from competition.models import Competition, Standing, Team
from tests import world
from tests.calls import Calls


def test_pages_keep_shared_ranks(contest):
    for name, wrong in (("a", 0), ("b", 2), ("c", 2), ("d", 4)):
        contest.join(name)
        contest.submit(name, public_wrong=wrong)
    viewer = Calls("d")

    first = viewer.get("leaderboard/public/?page_size=2")
    second = viewer.client.get(first["next"]).json()

    rows = [(row["rank"], row["team"]) for row in first["results"] + second["results"]]
    assert rows == [(1, "a"), (2, "b"), (2, "c"), (4, "d")]
    assert (first["count"], first["own"]["rank"], second["next"]) == (4, 4, None)
    assert first["noise"] == contest.competition.revision.public_noise
    viewer.get("leaderboard/public/?page_size=2&page=3", expect=404)


def test_the_private_board_has_moves_intervals_and_corrections(contest):
    contest.join("a", "b", "c")
    contest.submit("a", private_wrong=12)
    contest.submit("b", public_wrong=4, private_wrong=4)
    cheat = contest.submit("c", public_wrong=8)
    contest.reveal()
    with world.later(minutes=1):
        Calls("organizer").post(f"teams/{cheat.team_id}/disqualify/", {"reason": "Copied"})
        world.work(skip=())

    board = Calls("a").get("leaderboard/private/")

    rows = [(row["team"], row["score"], row["move"]) for row in board["results"]]
    assert rows == [("b", 0.9, 1), ("a", 0.7, -1)]
    assert board["own"]["score_low"] < 0.7 < board["own"]["score_high"]
    assert [note["text"] for note in board["corrections"]] == ["A team was disqualified."]


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kathmandu"])
def test_a_listed_row_is_written_exactly_like_the_own_row(contest, zone):
    Competition.objects.update(time_zone=zone)
    contest.join("a")
    contest.submit("a")
    contest.reveal()

    for part in ("public", "private"):
        board = Calls("a").get(f"leaderboard/{part}/")
        assert json.dumps(board["results"]) == json.dumps([board["own"]])
        assert board["own"]["received_at"].endswith("Z" if zone == "UTC" else "+05:45")


def test_names_and_small_scores_are_written_in_ascii(contest):
    name = 'Zoë "\u2028" 🙂'
    team = contest.join("a").team
    contest.submit("a")
    Team.objects.filter(pk=team.pk).update(name=name)
    Standing.objects.update(score=1.5e-7)

    response = Calls("a").client.get("/api/v1/competitions/contest/leaderboard/public/")

    [row] = response.json()["results"]
    assert (response.content.isascii(), row["team"], row["score"]) == (True, name, 1.5e-7)
