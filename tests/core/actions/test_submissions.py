from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from competition.core.actions import lifecycle, repairs, submissions
from competition.core.rules import attempts
from competition.errors import Conflict, Forbidden, NotFound, OverLimit, Refused, TooLarge
from competition.infra import files
from competition.models import Submission
from tests.world import Contest, later, upload, work

pytestmark = pytest.mark.usefixtures("db", "noon")


def left(contest, name):
    seat = contest.seat(name)
    return attempts.attempts(seat.competition, seat.team, now=timezone.now()).left


def stored(contest, subject):
    return list(files.walk(files.store(), f"{contest.competition.folder}/{subject}"))


def test_a_malformed_file_costs_no_attempt_and_lists_all_its_problems(contest):
    contest.join("student")
    guess = contest.predictions().astype(str)
    guess.loc[3, "label"] = "maybe"
    guess.loc[5, "id"] = guess.id[4]

    entry = contest.submit("student", guess)

    told = " ".join(entry.problems)
    assert entry.status == "rejected"
    assert len(entry.problems) >= 3
    assert "maybe" in told
    assert "line 5" in told
    assert left(contest, "student") == 5


def test_waiting_submissions_use_attempts_and_the_refusal_names_the_reset():
    contest = Contest(daily_limit=2, time_zone="America/New_York")
    contest.join("student")
    contest.send("student")
    contest.send("student")
    before = stored(contest, "submissions")

    with pytest.raises(OverLimit, match="21 Mar 2031, 00:00 America/New_York") as refusal:
        contest.send("student")

    assert refusal.value.resets_at == datetime(2031, 3, 21, 4, tzinfo=UTC)
    assert stored(contest, "submissions") == before
    with time_machine.travel(refusal.value.resets_at - timedelta(seconds=1), tick=False):
        assert left(contest, "student") == 0
    with time_machine.travel(refusal.value.resets_at, tick=False):
        assert left(contest, "student") == 2


def test_the_time_of_receipt_decides(contest):
    contest.join("student")
    deadline = contest.competition.closes_at

    in_time = contest.send("student", now=deadline - timedelta(microseconds=1))

    assert not in_time.late
    with pytest.raises(Forbidden, match="closed on 27 Mar 2031, 12:00 UTC"):
        contest.send("student", now=deadline + timedelta(seconds=1))


def test_nothing_is_taken_before_the_opening():
    contest = Contest(opens_at=timezone.now() + timedelta(days=1))
    seat = contest.join("student")

    with pytest.raises(Forbidden, match="opens on"):
        contest.send("student")
    with pytest.raises(Forbidden, match="released when"):
        submissions.check(seat, upload("id,label\n"), now=timezone.now())


def test_a_repeated_key_returns_the_first_submission_even_at_the_limit():
    contest = Contest(daily_limit=1)
    contest.join("student", "other")
    first = contest.send("student", idempotency_key="k")

    assert contest.send("student", idempotency_key="k") == first
    assert contest.send("other", idempotency_key="k") != first
    with pytest.raises(Conflict, match="another file"):
        contest.send("student", public_wrong=1, idempotency_key="k")
    assert len(stored(contest, "submissions")) == Submission.objects.count() == 3


def test_a_withdrawn_entry_still_counts_and_the_next_best_takes_its_place(contest):
    seat = contest.join("student")
    contest.submit("student", public_wrong=4)
    best = contest.submit("student")

    submissions.withdraw(seat, best.id, now=timezone.now())

    assert contest.board() == [(1, "student", 0.9)]
    assert left(contest, "student") == 3


def test_nobody_withdraws_another_teams_entry_or_their_own_after_the_close(contest):
    rival = contest.join("student", "rival")
    entry = contest.submit("student")

    with pytest.raises(NotFound):
        submissions.withdraw(rival, entry.id, now=timezone.now())
    with later(days=8), pytest.raises(Forbidden):
        submissions.withdraw(contest.seat("student"), entry.id, now=timezone.now())


def test_granted_attempts_are_for_that_team_alone_and_outlast_the_day():
    contest = Contest(daily_limit=1)
    seat = contest.join("other", "student")
    repairs.grant_attempts(contest.staff, seat.team.pk, attempts=2, reason="Upload trouble")

    contest.submit("student")
    contest.submit("student")
    contest.submit("student", "not predictions")

    assert (left(contest, "student"), left(contest, "other")) == (1, 1)
    with later(days=1):
        assert left(contest, "student") == 2


def test_without_a_selection_the_best_public_scores_will_count(contest):
    seat = contest.join("student")
    sent = [contest.submit("student", public_wrong=wrong) for wrong in (3, 1, 9, 2)]
    assert [contest.entry(entry).counts for entry in sent] == [False, True, False, True]

    submissions.select_finals(seat, [sent[2].id], now=timezone.now())

    assert [contest.entry(entry).counts for entry in sent] == [False, True, True, False]


def test_finals_are_few_scored_ones_own_and_chosen_in_time(contest):
    seat = contest.join("rival", "student")
    own = [contest.submit("student").id for _ in range(3)]
    foreign, rejected = contest.submit("rival").id, contest.submit("student", "x").id

    for wanted in (own, [foreign], [rejected]):
        with pytest.raises(Refused):
            submissions.select_finals(seat, wanted, now=timezone.now())
    with later(days=8), pytest.raises(Forbidden):
        submissions.select_finals(seat, own[:1], now=timezone.now())
    assert not Submission.objects.filter(selected=True).exists()


def test_a_check_gives_the_problems_without_a_score_or_an_attempt(contest):
    seat = contest.join("student")
    good = submissions.check(seat, upload(contest.predictions()), now=timezone.now())
    bad = submissions.check(seat, upload(contest.predictions()[1:]), now=timezone.now())

    work()

    good.refresh_from_db()
    bad.refresh_from_db()
    assert (good.status, good.problems) == ("done", [])
    assert (bad.status, len(bad.problems)) == ("rejected", 1)
    assert (left(contest, "student"), stored(contest, "checks")) == (5, [])


def test_rejected_files_and_checks_have_an_hourly_rate(contest, settings):
    settings.REJECTED_PER_HOUR = settings.CHECKS_PER_HOUR = 2
    seat = contest.join("student")
    for _ in range(2):
        contest.submit("student", "x")
        submissions.check(seat, upload("x"), now=timezone.now())

    with pytest.raises(OverLimit, match="2 rejected files"):
        contest.send("student")
    with pytest.raises(OverLimit, match="2 checks"):
        submissions.check(seat, upload("x"), now=timezone.now())
    with later(minutes=61):
        assert contest.submit("student").status == "scored"


def test_a_file_past_the_limit_is_refused_with_the_limit(contest, settings):
    settings.MAX_SUBMISSION_BYTES = settings.MEGABYTE
    contest.join("student")

    with pytest.raises(TooLarge, match="1 MB"):
        contest.send("student", b"1" * (settings.MEGABYTE + 1))


def test_staff_submit_on_the_draft_without_a_limit_and_never_rank():
    contest = Contest(launch=False, daily_limit=1)

    scores = [contest.submit("organizer", baseline=name).public_score for name in ("Oracle", "")]

    assert scores == [1, 1]
    assert contest.board() == []


def test_only_staff_name_baselines(contest):
    contest.join("student")

    with pytest.raises(Forbidden):
        contest.send("student", baseline="Mine")


def test_a_team_can_unselect_after_the_number_of_finals_was_lowered():
    contest = Contest(max_finals=3)
    seat = contest.join("student")
    sent = [contest.submit("student", public_wrong=wrong) for wrong in (1, 2, 3)]
    submissions.select_finals(seat, [entry.id for entry in sent], now=timezone.now())
    lifecycle.edit(contest.staff, max_finals=1, now=timezone.now())

    submissions.select_finals(seat, [entry.id for entry in sent[1:]], now=timezone.now())

    assert [contest.entry(entry).counts for entry in sent] == [False, True, False]
