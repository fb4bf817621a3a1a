import pytest
from django.utils import timezone

from competition.core.actions import repairs, submissions
from competition.core.jobs.reveal import Publication
from competition.core.reads import boards
from competition.errors import Conflict, Forbidden, Refused
from competition.infra import files
from tests.world import Contest, later, upload, work


@pytest.fixture
def played(contest):
    contest.join("first", "second")
    contest.submit("first", public_wrong=8, private_wrong=8)
    contest.best = contest.submit("first")
    contest.submit("second", public_wrong=4, private_wrong=4)
    return contest


def disqualify(contest, name, disqualified=True, reason="Shared a file"):
    team = contest.seat(name).team
    repairs.set_disqualified(contest.staff, team.pk, disqualified=disqualified, reason=reason)
    work()


def corrections(contest):
    return [c.text for c in boards.Board(contest.staff, boards.Part.PRIVATE).corrections()]


def test_a_disqualified_team_leaves_the_board_until_it_is_reinstated(played):
    disqualify(played, "first")
    assert played.board() == [(1, "second", 0.9)]
    with pytest.raises(Forbidden, match="disqualified"):
        played.send("first")

    disqualify(played, "first", disqualified=False)

    assert played.board() == [(1, "first", 1), (2, "second", 0.9)]


def test_a_repair_is_logged_with_its_reason_and_refused_without_one(played):
    with pytest.raises(Refused, match="reason"):
        disqualify(played, "first", reason=" ")
    assert len(played.board()) == 2

    disqualify(played, "first")

    event = played.competition.events.latest("pk")
    assert (event.actor.username, event.reason) == ("organizer", "Shared a file")


def test_repairs_after_the_reveal_change_the_private_board_and_are_marked(played):
    played.reveal()
    assert corrections(played) == []

    repairs.withdraw(played.staff, played.best.id, reason="Used the test labels")
    work()
    assert played.board("private") == [(1, "second", 0.9), (2, "first", 0.8)]
    disqualify(played, "second")

    assert played.board("private") == [(1, "first", 0.8)]
    assert corrections(played) == ["A submission was withdrawn.", "A team was disqualified."]


def test_a_submission_that_the_server_failed_on_can_still_rank_after_the_reveal(played):
    played.join("unlucky")
    sent = played.send("unlucky", private_wrong=2)
    with files.store().open(sent.path) as file:
        content = upload(file.read())
    files.store().delete(sent.path)
    played.reveal()
    assert played.entry(sent).status == "failed"
    files.store().save(sent.path, content)

    repairs.score_again(played.staff, sent.pk, reason="The disk is back")
    work()

    assert played.board("private")[1] == (2, "unlucky", 0.95)
    assert corrections(played) == ["A submission that had failed was scored again."]
    with pytest.raises(Conflict):
        repairs.score_again(played.staff, sent.pk, reason="Twice")


def test_a_failed_replay_of_the_ladder_holds_up_no_reveal(db):
    contest = Contest(ladder=True)
    contest.join("unlucky", "other")
    first, second = (contest.send("unlucky", public_wrong=wrong) for wrong in (12, 2))
    contest.submit("other")
    files.store().delete(second.path)

    repairs.withdraw(contest.staff, first.pk, reason="x")
    contest.reveal()

    assert contest.board() == contest.board("private") == [(1, "other", 1)]


def test_a_change_of_baselines_after_the_reveal_is_logged_and_marked(played):
    played.reveal()

    added = played.submit("organizer", baseline="Late bar")
    with pytest.raises(Forbidden, match="reason"):
        submissions.withdraw(played.staff, added.id, now=timezone.now())
    repairs.withdraw(played.staff, added.id, reason="Too easy")

    assert corrections(played) == ["A baseline was added.", "A baseline was withdrawn."]


def test_a_repair_whose_publication_failed_is_published_later(played, monkeypatch):
    played.reveal()
    with monkeypatch.context() as broken:
        broken.delattr(Publication, "publish")
        disqualify(played, "first")
    assert len(played.board("private")) == 2

    with later(minutes=2):
        work()

    assert played.board("private") == [(1, "second", 0.9)]
