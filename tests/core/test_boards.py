import pytest
from django.utils import timezone

from competition.core.reads.boards import Board, Part
from competition.models import Standing
from tests.world import Contest


@pytest.fixture
def tied(contest):
    for name, wrong in (("last", 8), ("early", 4), ("late", 4), ("best", 0)):
        contest.join(name)
        contest.submit(name, public_wrong=wrong)
    return contest


def test_equal_scores_share_a_rank_and_the_earlier_is_listed_first(tied):
    tied.submit("early", public_wrong=4)

    assert tied.board() == [(1, "best", 1), (2, "early", 0.9), (2, "late", 0.9), (4, "last", 0.8)]


def test_a_rank_is_the_same_on_any_page_and_in_a_search(tied):
    board = Board(tied.staff, Part.PUBLIC)

    assert [row.rank for row in board[2:4]] == [2, 4]
    assert [(row.rank, row.team) for row in board.search("LA")] == [(2, "late"), (4, "last")]
    assert board.row_of(tied.seat("late").team.pk).rank == 2


def test_the_metric_owns_the_direction_and_ranks_follow_the_digits_shown(db):
    contest = Contest(target="amount", metric="mae")
    key = contest.predictions()
    for name, error in (("far", 2), ("early", 1.0000002), ("late", 1.0000001)):
        contest.join(name)
        contest.submit(name, key.assign(amount=key.amount + error))

    assert contest.board() == [(1, "early", 1), (1, "late", 1), (3, "far", 2)]


def test_baselines_are_lines_on_both_boards_and_take_no_rank(tied):
    tied.submit("organizer", public_wrong=2, private_wrong=6, baseline="Forest")
    tied.reveal()

    for part, score in ((Part.PUBLIC, 0.95), (Part.PRIVATE, 0.85)):
        board = Board(tied.staff, part)
        assert (board.baselines()[0].name, board.baselines()[0].score) == ("Forest", score)
        assert len(board) == 4


@pytest.mark.parametrize("at_once", [False, True])
def test_a_position_counts_the_rows_above_it_also_in_a_tie(tied, at_once):
    if at_once:
        Standing.objects.update(received_at=timezone.now())
    board = Board(tied.staff, Part.PUBLIC)

    assert [board.position_of(row.team_id).above for row in board] == [0, 1, 2, 3]
