"""Where a roster takes work, and what its preview says, case by case."""

import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from competition.core.actions import lifecycle, repairs, submissions, teams
from competition.core.jobs import score
from competition.core.rules import attempts
from competition.courses.actions import enrolment
from competition.errors import Conflict
from competition.grading.reads import gradebook
from competition.models import Move, Team
from tests.courses.classes import apply, class_list, enrol, entry, preview
from tests.world import Contest, api, browser, person, upload, work

pytestmark = pytest.mark.usefixtures("db", "noon")


def listing(letters):
    """A letter for each of students 1, 2, …: their team, a space for none, or - if dropped."""
    numbers = [n for n, letter in enumerate(letters, start=1) if letter != "-"]
    return class_list(*numbers, teams=letters.replace("-", ""))


def regroup(contest, letters):
    changes = apply(contest, listing(letters), allow_losses=True)
    work()
    return changes


def start(contest, letters, **wrong):
    """`student1=4` has that student send a file with four wrong rows in each part."""
    regroup(contest, letters)
    enrol(contest, *range(1, len(letters) + 1))
    return [
        contest.submit(name, public_wrong=rows, private_wrong=rows) for name, rows in wrong.items()
    ]


def scores(contest):
    rows = [grade.private or grade.public for grade in gradebook.for_staff(contest.staff).grades]
    return [row and row.score for row in rows]


def team(contest, number):
    return contest.seat(f"student{number}").team


def left(contest, number):
    return attempts.attempts(contest.competition, team(contest, number), now=timezone.now()).left


def told(changes):
    return {loss.name: loss.changes for loss in changes.losses}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("AABB", "CDCD", [0.9, 0.8, 0.9, 0.8]),
        ("AABB", "ABAB", [0.9, 0.8, 0.9, 0.8]),
        ("AABB", "CDBB", [0.9, None, 0.8, 0.8]),
        ("AAAB", "BCCB", [0.8, 0.9, 0.9, 0.8]),
        ("AABB", "AAAA", [0.9, 0.9, 0.9, 0.9]),
        ("AABB", "-BBB", [None, 0.9, 0.9, 0.9]),
        ("AABB", "--AB", [None, None, None, 0.8]),
        ("AABB", "    ", [0.9, None, None, 0.8]),
    ],
)
def test_work_goes_with_its_team_or_author_and_comes_back(contest, before, after, expected):
    start(contest, before, student1=4, student4=8)
    earlier = scores(contest), contest.board()

    regroup(contest, after)
    assert scores(contest) == expected

    regroup(contest, before)
    assert (scores(contest), contest.board()) == earlier


@pytest.mark.parametrize("revealed", [False, True])
def test_a_correction_restores_scores_under_the_ladder_and_after_the_reveal(revealed):
    contest = Contest(ladder=True)
    start(contest, "AABB", student1=4, student3=8)
    if revealed:
        contest.reveal()

    regroup(contest, "AAAA")
    assert scores(contest) == [0.9] * 4
    regroup(contest, "AABB")

    assert scores(contest) == [0.9, 0.9, 0.8, 0.8]


def test_a_name_taken_later_does_not_change_what_an_earlier_roster_gives(contest):
    start(contest, "AA", student1=4)
    for letters in ("BC", "CC", "BC"):
        regroup(contest, letters)
    assert scores(contest) == [0.9, None]


def test_of_two_who_part_the_author_has_the_file_whoever_keeps_the_teams_name(contest):
    start(contest, "AA", student1=4)
    regroup(contest, "BA")
    assert scores(contest) == [0.9, None]


def test_work_does_not_wait_in_a_team_that_nobody_has_joined(contest):
    regroup(contest, "AA")
    enrol(contest, 1)
    contest.submit("student1")

    assert not regroup(contest, "BA").losses
    assert contest.board() == [(1, "B", 1.0)]


def test_selected_finals_survive_a_mistaken_merge():
    contest = Contest(max_finals=1)
    sent = start(contest, "AB", student1=4, student2=8)
    for number, one in enumerate(sent, start=1):
        submissions.select_finals(contest.seat(f"student{number}"), [one.id], now=timezone.now())

    assert told(regroup(contest, "AA")) == {
        "student1": [f"gains the submissions #{sent[1].id}"],
        "student2": [
            "public score: 0.8 → 0.9",
            f"finals: #{sent[1].id} → #{sent[0].id}",
            f"gains the submissions #{sent[0].id}",
        ],
    }
    regroup(contest, "AB")

    assert [(contest.entry(one).selected, contest.entry(one).counts) for one in sent] == [
        (True, True)
    ] * 2


def test_disqualifications_extensions_and_grants_are_named_and_come_back(contest):
    start(contest, "AABB")
    until, first = contest.competition.closes_at + timedelta(days=1), team(contest, 1).pk
    repairs.extend_deadline(contest.staff, first, until=until, reason="Ill", now=timezone.now())
    repairs.grant_attempts(contest.staff, first, attempts=3, reason="Ill")
    repairs.set_disqualified(contest.staff, team(contest, 3).pk, disqualified=True, reason="Copy")

    assert told(regroup(contest, "ABBC")) == {
        "student2": ["disqualified: no → yes"],
        "student3": ["extension: none → 28 Mar 2031, 12:00 UTC"],
    }
    regroup(contest, "AABB")

    marks = [
        (t.disqualified, t.extended_until, t.granted) for t in (team(contest, n) for n in (2, 3))
    ]
    assert marks == [(False, until, 3), (True, None, 0)]


def test_a_student_disqualified_on_their_own_takes_that_into_their_roster_team(contest):
    start(contest, "  ")
    repairs.set_disqualified(contest.staff, team(contest, 2).pk, disqualified=True, reason="Copy")

    assert told(regroup(contest, "AA")) == {"student1": ["disqualified: no → yes"]}
    assert team(contest, 1).disqualified
    regroup(contest, "  ")
    assert [team(contest, n).disqualified for n in (1, 2)] == [False, True]


def test_regrouping_refunds_no_attempt(contest):
    start(contest, "AABB", student1=4, student2=4, student3=8)
    regroup(contest, "CDEF")
    assert [left(contest, n) for n in (1, 2, 3, 4)] == [3, 3, 4, 4]


def test_fixed_teams_carry_the_rosters_names(contest):
    apply(contest, class_list(1, 2, 3, 4))
    for number in (1, 2, 3):
        enrolment.claim(person(f"student{number}"), entry(contest, number).token)
    names = ["Team 3", "Team 1", "", "Team 2"]
    lines = [f"student{n},{n:03},{name}" for n, name in enumerate(names, start=1)]

    apply(contest, "\n".join(["Name,Student ID,Team", *lines]))
    enrol(contest, 4)

    assert [team(contest, n).name for n in (1, 2, 3, 4)] == ["Team 3", "Team 1", "Team 4", "Team 2"]
    with pytest.raises(Conflict, match="roster sets"):
        teams.rename(contest.seat("student1"), "Team 9")


def test_fixing_the_teams_in_the_settings_changes_no_score_unseen(contest):
    apply(contest, listing("AA"), teams_fixed=False)
    enrol(contest, 1, 2)
    contest.submit("student1")

    with pytest.raises(Conflict, match=r"student2.*preview"):
        lifecycle.edit(contest.staff, now=timezone.now(), teams_fixed=True)
    assert not contest.competition.teams_fixed


def test_the_api_names_the_losses_and_wants_them_allowed(contest):
    start(contest, "AA", student1=4)
    client, url = api(person("organizer")), "/api/v1/competitions/contest/roster/"

    def post(**fields):
        return client.post(url, {"file": upload(listing("BC")), **fields})

    assert [loss["name"] for loss in post(dry_run=True).json()["losses"]] == ["student2"]
    assert post(dry_run=True, teams_fixed=False).json()["losses"] == []
    assert (post().status_code, entry(contest, 1).team_name) == (409, "A")
    assert post(allow_losses=True).status_code == 200
    assert scores(contest) == [0.9, None]


def test_a_stale_preview_applies_no_loss_that_it_did_not_show(contest):
    start(contest, "AABB", student1=4)
    client, url = browser(person("organizer")), "/c/contest/manage/roster/"

    def confirm(page):
        sent = {"class_list": page.context["packed"]}
        sent |= {"basis": page.context["plan"].basis, "teams_fixed": "on", "allow_losses": "on"}
        return client.post(f"{url}apply/", sent)

    first = client.post(url, {"file": upload(listing("CDEF"))})
    assert "what counts for 1 student." in first.text
    contest.submit("student3")

    second = confirm(first)
    assert "what counts for 2 students." in second.text
    assert "checked" not in re.search(r'<input[^>]* name="allow_losses"[^>]*>', second.text)[0]
    assert scores(contest) == [0.9, 0.9, 1.0, 1.0]
    assert confirm(second).status_code == 302


def test_the_statements_do_not_grow_with_the_class():
    counts = []
    for size in (2, 6):
        contest = Contest(f"of-{size}")
        start(contest, "AABBCC"[:size], **{f"student{n + 1}": n for n in range(size)})
        with CaptureQueriesContext(connection) as queries:
            apply(contest, listing("UVWXYZ"[:size]), allow_losses=True)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_submission_that_moves_while_it_is_scored_ranks_for_its_new_team(contest, monkeypatch):
    start(contest, "AB")
    contest.send("student2")
    apply(contest, listing("AA"), allow_losses=True)
    rounded = score.round_score

    def correct_meanwhile(value):
        apply(contest, listing("AB"), allow_losses=True)
        return rounded(value)

    monkeypatch.setattr(score, "round_score", correct_meanwhile)
    work()

    assert contest.board() == [(1, "B", 1.0)]


def test_a_preview_stores_nothing_of_its_plan(contest):
    start(contest, "AA", student1=4)
    before = Move.objects.count(), Team.every.count(), contest.board()
    assert preview(contest, listing("BC")).losses
    assert (Move.objects.count(), Team.every.count(), contest.board()) == before
