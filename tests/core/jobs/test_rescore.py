import pytest

from competition.core.actions import repairs
from competition.core.jobs import handlers, rescore, score
from competition.core.reads import boards
from competition.errors import Conflict
from competition.models import Job, Submission
from scoring.metrics import Params
from tests.tabs import Tab
from tests.world import Contest, browser, later, person, upload, work

pytestmark = pytest.mark.usefixtures("db", "noon")


def start(contest, *, labels=None, metric="accuracy"):
    file = None if labels is None else upload(labels)
    return repairs.rescore(contest.staff, metric=metric, params=Params(), labels=file, reason="x")


@pytest.fixture
def played(contest):
    """The second team has the labels that a correction is about to bring."""
    contest.join("first", "second")
    contest.right = contest.predictions(public_wrong=4, private_wrong=2)
    contest.sent = [
        contest.submit("first"),
        contest.submit("second", contest.right),
        contest.submit("second", "not predictions"),
    ]
    return contest


def test_corrected_labels_keep_submissions_times_and_counts_and_the_board_changes_once(
    played, monkeypatch
):
    rows, old_board, seen = list(Submission.objects.values()), played.board(), []
    evaluate = score.evaluate
    monkeypatch.setattr(
        score, "evaluate", lambda *given: (evaluate(*given), seen.append(played.board()))
    )

    handlers.run(start(played, labels=played.right).pk)

    assert seen == [old_board] * 3
    assert played.board() == [(1, "second", 1), (2, "first", 0.9)]
    assert list(Submission.objects.values()) == rows
    assert [played.entry(entry).status for entry in played.sent] == ["scored", "scored", "rejected"]
    assert played.competition.events.latest("pk").text.endswith("Labels changed: 6.")


def test_the_source_table_can_be_sent_again_corrected(played):
    row = played.released("test.csv").set_index("id").row
    flipped = row[played.right.id[played.right.label != played.solution().label]]
    data = played.data.copy()
    data.loc[data.row.isin(flipped), "label"] ^= 1

    start(played, labels=data)
    work()

    assert played.board() == [(1, "second", 1), (2, "first", 0.9)]


def test_submissions_that_arrive_meanwhile_are_scored_under_the_new_labels(played, monkeypatch):
    played.join("scored", "waiting")
    fill, arrivals = rescore._fill, ["scored"]

    def fill_while_files_arrive(*arguments, **options):
        fill(*arguments, **options)
        if arrivals:
            score.evaluate(played.send(arrivals.pop(), played.right).evaluations.get().pk)
            played.send("waiting", played.right)

    monkeypatch.setattr(rescore, "_fill", fill_while_files_arrive)
    start(played, labels=played.right)
    work()

    assert played.board()[:3] == [(1, "second", 1), (1, "scored", 1), (1, "waiting", 1)]


def test_after_the_reveal_both_boards_change_and_say_so(played):
    played.reveal()

    start(played, labels=played.right)
    work()

    assert played.board("private") == [(1, "second", 1), (2, "first", 0.95)]
    (correction,) = boards.Board(played.staff, boards.Part.PRIVATE).corrections()
    assert correction.text == "Everything was rescored with corrected labels."


def test_the_reveal_waits_for_a_rescore_and_only_one_runs(played):
    start(played, labels=played.right)
    with pytest.raises(Conflict):
        start(played)

    with later(days=8):
        work(skip=[Job.Kind.RESCORE])
        assert played.competition.revealed_at is None
        work()

    assert played.board("private")[0] == (1, "second", 1)


def test_a_new_metric_brings_its_own_direction():
    contest = Contest(target="amount", metric="mae")
    contest.join("near", "far")
    for name, error in (("near", 1), ("far", 2)):
        key = contest.predictions()
        contest.submit(name, key.assign(amount=key.amount + error))

    start(contest, metric="r2")
    work()

    assert [team for _, team, _ in contest.board()] == ["near", "far"]
    assert contest.board()[0][2] > contest.board()[1][2]


@pytest.mark.parametrize("change", [{"metric": "map_at_k"}, {"labels": "id,label\n999999,1\n"}])
def test_a_change_that_cannot_work_changes_nothing_and_says_why(played, change):
    revision, board = played.competition.revision, played.board()

    job = start(played, **change)
    work()

    job.refresh_from_db()
    assert (job.status, bool(job.problems)) == ("rejected", True)
    assert (played.competition.revision, played.board()) == (revision, board)


def test_an_old_tab_that_only_uploads_labels_keeps_the_newer_metric(played):
    tab = Tab(browser(person("organizer")), "/c/contest/manage/rescore/")
    start(played, metric="f1")
    work()

    tab.send("labels", labels=upload(played.right), reason="Corrected")
    work()

    assert played.competition.events.latest("pk").text.endswith("Labels changed: 6.")
    assert played.competition.revision.task.metric_name == "f1"
