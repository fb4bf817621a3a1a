from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.utils import timezone

from competition.core.actions import repairs, submissions
from competition.core.jobs import score, vault
from competition.core.rules import attempts
from competition.errors import Forbidden
from competition.models import Evaluation, Standing
from scoring.metrics import Params
from tests.world import Contest, later, work

pytestmark = pytest.mark.usefixtures("db", "noon")


@pytest.fixture
def ladder():
    contest = Contest(ladder=True, max_team_size=2, daily_limit=10)
    contest.join("a", "b")
    return contest


def released(contest, sent):
    return [(entry.public_score, entry.withheld) for entry in map(contest.entry, sent)]


def test_a_repeated_message_scores_nothing_twice(contest):
    contest.join("student")
    evaluation = contest.send("student").evaluations.get()

    score.evaluate(evaluation.pk)
    score.evaluate(evaluation.pk)

    evaluation.refresh_from_db()
    assert (evaluation.attempt, evaluation.public_score) == (1, 1)


def test_a_damaged_answer_key_fails_without_blaming_the_file_or_quoting_a_label(contest, caplog):
    seat = contest.join("student")
    sent = contest.send("student")
    key = contest.solution().assign(label="hidden-value").to_csv(index=False)
    storages["vault"].save(
        f"{contest.competition.revision.folder}/solution.csv", ContentFile(key.encode())
    )
    storages["vault"].delete(f"{contest.competition.revision.folder}/solution.csv.sha256")
    vault._part.cache_clear()

    work()

    entry = contest.entry(sent)
    assert entry.status == "failed"
    assert "hidden-value" not in f"{entry.problems} {caplog.text}"
    assert attempts.attempts(seat.competition, seat.team, now=timezone.now()).left == 5


def test_the_ladder_repeats_the_standing_score_until_a_clear_improvement(ladder):
    # One row more of 40 right is exactly one standard error, and so no clear improvement.
    sent = [ladder.submit("a", public_wrong=wrong) for wrong in (12, 11, 20, 4)]

    assert released(ladder, sent) == [(0.7, False), (0.7, True), (0.7, True), (0.9, False)]
    stored = {
        *Evaluation.objects.values_list("public_score"),
        *Standing.objects.values_list("score"),
    }
    assert (0.725,) not in stored
    assert [ladder.entry(entry).counts for entry in sent] == [True, False, False, True]


def test_a_withheld_score_shows_after_the_reveal_and_its_entry_can_be_a_final(ladder):
    ladder.submit("a", public_wrong=12, private_wrong=12)
    withheld = ladder.submit("a", public_wrong=11)
    submissions.select_finals(ladder.seat("a"), [withheld.id], now=timezone.now())
    assert withheld.exact_public_score is None

    ladder.reveal()

    assert ladder.entry(withheld).exact_public_score == 0.725
    assert (ladder.board(), ladder.board("private")) == ([(1, "a", 0.7)], [(1, "a", 1)])


def test_the_ladder_keeps_the_order_of_receipt_whatever_order_workers_come_in(ladder):
    sent = [ladder.send("a", public_wrong=wrong) for wrong in (12, 11)]

    score.evaluate(sent[1].evaluations.get().pk)
    assert ladder.entry(sent[1]).status == "queued"
    work()

    assert released(ladder, sent) == [(0.7, False), (0.7, True)]


def test_an_upload_that_overlaps_another_does_not_slip_in_below_it(ladder):
    start = timezone.now()
    with later(seconds=2):
        first = ladder.submit("a", public_wrong=12)

    second = ladder.submit("a", public_wrong=11, now=start + timedelta(seconds=1))

    assert released(ladder, [first, second]) == [(0.7, False), (0.7, True)]


def test_files_keep_their_scores_through_a_merge_and_a_rescore(ladder):
    sent = [ladder.submit(name, public_wrong=wrong) for name, wrong in (("b", 12), ("a", 11))]
    assert released(ladder, sent) == [(0.7, False), (0.725, False)]

    ladder.merge("a", "b")
    sent.append(ladder.submit("b", public_wrong=10))
    shown = [(0.7, False), (0.725, False), (0.725, True)]
    assert released(ladder, sent) == shown
    repairs.rescore(ladder.staff, metric="accuracy", params=Params(), labels=None, reason="x")
    work()

    assert released(ladder, sent) == shown
    assert ladder.board() == [(1, "a", 0.725)]


def test_only_staff_withdraw_under_the_ladder_and_the_rest_pass_again(ladder):
    first, second = (ladder.submit("a", public_wrong=wrong) for wrong in (2, 12))
    with pytest.raises(Forbidden, match="Ladder"):
        submissions.withdraw(ladder.seat("a"), first.id, now=timezone.now())

    repairs.withdraw(ladder.staff, first.id, reason="x")
    work()

    assert released(ladder, [second]) == [(0.7, False)]
    assert ladder.board() == [(1, "a", 0.7)]
