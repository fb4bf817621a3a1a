from datetime import timedelta

import pytest
from django.utils import timezone
from sklearn.metrics import accuracy_score, log_loss, mean_absolute_error, roc_auc_score

from competition.core.actions import lifecycle, repairs, submissions
from competition.core.jobs import handlers, sweep, vault
from competition.core.reads import boards
from competition.core.rules import downloads, schedule
from competition.errors import Conflict, Forbidden
from competition.infra import files
from competition.models import Job, PrivateScore, Result, Reveal
from scoring.metrics.ranking import round_score
from tests.world import Contest, later, work

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("metric", "target", "reference", "predict"),
    [
        ("accuracy", "label", accuracy_score, lambda x: (x > 0).astype(int)),
        ("roc_auc", "label", roc_auc_score, lambda x: x),
        ("log_loss", "label", log_loss, lambda x: 1 / (1 + 2**-x)),
        ("mae", "amount", mean_absolute_error, lambda x: 10 + 3 * x),
    ],
)
def test_both_boards_equal_scikit_learn_on_the_same_rows(metric, target, reference, predict):
    contest = Contest(metric=metric, target=target)
    contest.join("student")
    test = contest.released("test.csv")
    guess = test[["id"]].assign(**{target: predict(test.x)})
    contest.submit("student", guess.sample(frac=1, random_state=0))
    contest.reveal()

    truth = contest.data.set_index("row").loc[test.row, target].to_numpy()
    usage = contest.solution().set_index("id").loc[test.id, "Usage"].to_numpy()
    for part in ("public", "private"):
        rows = usage == part.title()
        expected = round_score(reference(truth[rows], guess[target][rows]))
        assert contest.board(part) == [(1, "student", expected)]


def test_nothing_private_exists_or_is_read_before_the_reveal(contest, monkeypatch):
    monkeypatch.delattr(vault, "private_part")
    contest.join("student")

    entry = contest.submit("student", private_wrong=4)

    assert (entry.status, entry.private_score) == ("scored", None)
    assert [model.objects.count() for model in (Reveal, PrivateScore, Result)] == [0, 0, 0]
    assert not [
        name
        for name in files.walk(files.store(), "")
        if "solution" in name and contest.competition.folder in name
    ]
    with pytest.raises(Forbidden):
        contest.board("private")
    with pytest.raises(Forbidden):
        downloads.find(contest.staff, "solution.csv", now=timezone.now())


def test_the_best_private_score_among_the_finals_ranks_the_team(contest):
    contest.join("tuner", "steady")
    contest.submit("tuner", public_wrong=0, private_wrong=20)
    contest.submit("tuner", public_wrong=1, private_wrong=10)
    unchosen = contest.submit("tuner", public_wrong=9, private_wrong=0)
    contest.submit("steady", public_wrong=4, private_wrong=4)

    contest.reveal()

    assert contest.board("private") == [(1, "steady", 0.9), (2, "tuner", 0.75)]
    assert [row.move for row in boards.Board(contest.staff, boards.Part.PRIVATE)] == [1, -1]
    assert contest.entry(unchosen).private_score == 1


def test_a_selected_submission_counts_beside_the_best_public_one(contest):
    seat = contest.join("student")
    contest.submit("student", public_wrong=0, private_wrong=20)
    contest.submit("student", public_wrong=1, private_wrong=10)
    chosen = contest.submit("student", public_wrong=9, private_wrong=2)
    submissions.select_finals(seat, [chosen.id], now=timezone.now())

    contest.reveal()

    assert contest.board("private") == [(1, "student", 0.95)]


def test_it_happens_by_itself_at_the_deadline(contest):
    with later(days=6):
        work()
        assert contest.competition.revealed_at is None
    with later(days=7, seconds=3):
        work()
        assert contest.board("private") == []


def test_it_waits_for_a_file_that_came_in_time_while_workers_were_down(contest):
    contest.join("student")
    contest.send("student", private_wrong=4)

    with later(days=8):
        sweep.sweep(now=timezone.now())
        assert not Job.objects.filter(kind=Job.Kind.REVEAL).exists()
        work()

    assert contest.board("private") == [(1, "student", 0.9)]


def test_a_held_reveal_waits_for_the_button():
    contest = Contest(hold_reveal=True)
    contest.reveal()
    assert schedule.state(contest.competition, now=timezone.now()) == "closed"

    lifecycle.release_reveal(contest.staff, now=timezone.now())
    with later(seconds=3):
        work()

    assert schedule.state(contest.competition, now=timezone.now()) == "revealed"


def test_it_waits_for_an_extended_deadline(contest):
    seat = contest.join("other", "ill")
    until = timezone.now() + timedelta(days=9)
    repairs.extend_deadline(
        contest.staff, seat.team.pk, until=until, reason="Ill", now=timezone.now()
    )

    with later(days=8):
        contest.submit("ill")
        with pytest.raises(Forbidden, match="closed on"):
            contest.send("other")
        assert contest.competition.revealed_at is None
    with later(days=10):
        work()

    assert contest.board("private") == [(1, "ill", 1)]


def test_a_deadline_moved_while_the_reveal_is_queued_stops_it(contest):
    contest.close()
    with later(seconds=3):
        sweep.sweep(now=timezone.now())
        lifecycle.edit(
            contest.staff, closes_at=timezone.now() + timedelta(days=1), now=timezone.now()
        )
        handlers.run(Job.objects.get(kind=Job.Kind.REVEAL).pk)

    assert contest.competition.revealed_at is None
    assert not Reveal.objects.exists()


def test_a_revealed_competition_never_reopens(contest):
    seat = contest.join("student")
    contest.reveal()
    tomorrow = timezone.now() + timedelta(days=1)

    with pytest.raises(Conflict, match="never reopens"):
        lifecycle.edit(contest.staff, closes_at=tomorrow, now=timezone.now())
    with pytest.raises(Conflict, match="never reopens"):
        repairs.extend_deadline(
            contest.staff, seat.team.pk, until=tomorrow, reason="x", now=timezone.now()
        )


def test_a_late_submission_is_scored_on_both_parts_and_never_ranks(contest):
    contest.join("student")
    contest.submit("student", public_wrong=8, private_wrong=8)
    contest.reveal()

    practice = contest.submit("student", public_wrong=2, private_wrong=4)

    assert (practice.late, practice.public_score, practice.private_score) == (True, 0.95, 0.9)
    assert contest.board("public") == contest.board("private") == [(1, "student", 0.8)]


def test_the_solution_is_for_staff_after_the_reveal(contest):
    contest.join("student")
    contest.reveal()

    found = downloads.find(contest.staff, "solution.csv", now=timezone.now())

    with files.store().open(found.path) as file:
        assert file.readline() == b"id,label,Usage\n"
    with pytest.raises(Forbidden):
        downloads.find(contest.seat("student"), "solution.csv", now=timezone.now())
