import io

import pandas as pd
import pytest

from competition.accounts.actions import erasure
from competition.core.actions import deletion, repairs, submissions
from competition.core.jobs import handlers, leases, predictions
from competition.core.reads import boards
from competition.debrief.jobs import charts, debrief, drawing
from competition.debrief.reads import debriefs
from competition.infra import dispatch, files
from competition.models import Debrief, Job, Result, Status, payloads
from tests.world import Contest, table, work

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _no_pictures(monkeypatch):
    """Drawing is slow, and has tests of its own."""
    monkeypatch.setattr(charts, "images", lambda lesson, facts: [])


def data(contest, name):
    with files.store().open(debriefs.path_of(contest.staff, f"{name}.csv")) as file:
        return pd.read_csv(io.BytesIO(file.read()))


def stored(contest):
    return set(files.walk(files.store(), f"{contest.competition.folder}/debrief"))


def test_the_board_comes_first_and_its_intervals_follow(contest):
    contest.join("first", "close", "far")
    for name, wrong in (("first", 2), ("close", 3), ("far", 25)):
        contest.submit(name, private_wrong=wrong)
    contest.reveal()
    assert [row.score_low for row in boards.Board(contest.staff, boards.Part.PRIVATE)] == [None] * 3

    work(skip=())

    rows = list(boards.Board(contest.staff, boards.Part.PRIVATE))
    assert [(row.near_winner, row.rank_low, row.rank_high) for row in rows] == [
        (True, 1, 2),
        (True, 1, 2),
        (False, 3, 3),
    ]
    assert all(row.score_low < row.score < row.score_high for row in rows)


def test_only_entries_that_could_rank_are_in_the_figures(contest):
    seat = contest.join("banned", "student")
    contest.submit("student", public_wrong=4, private_wrong=8)
    contest.submit("student", public_wrong=2, private_wrong=10)
    withdrawn = contest.submit("student")
    submissions.withdraw(seat, withdrawn.id, now=withdrawn.received_at)
    contest.submit("banned")
    contest.submit("organizer")
    repairs.set_disqualified(
        contest.staff, contest.seat("banned").team.pk, disqualified=True, reason="Copied"
    )
    contest.reveal()
    assert contest.submit("student").late

    work(skip=())

    assert data(contest, "scores").to_numpy().tolist() == [[0.9, 0.8, 0.1, 1], [0.95, 0.75, 0.2, 1]]
    assert data(contest, "effort").to_numpy().tolist() == [["student", 2, 0.95, 0.75, 0.2]]
    assert data(contest, "chance").gap.tolist() == [0.2, 0.2]


@pytest.mark.parametrize("repair", ["disqualify", "rescore"])
def test_a_repair_in_mid_work_discards_the_stale_figures(contest, monkeypatch, repair):
    seat = contest.join("stays", "goes")
    contest.submit("stays", private_wrong=4)
    contest.submit("goes")
    contest.reveal()
    commit = debrief._commit

    def repair_then_commit(job, *rest):
        if repair == "rescore":
            dispatch.start(Job.Kind.RESCORE, job.subject, payloads.Rescore(metric="mcc", params={}))
        else:
            repairs.set_disqualified(contest.staff, seat.team.pk, disqualified=True, reason="Why")
        work(skip=[Job.Kind.PRIVATE_SCORES])
        commit(job, *rest)

    with monkeypatch.context() as patched:
        patched.setattr(debrief, "_commit", repair_then_commit)
        handlers.run(Job.objects.get(kind=Job.Kind.DEBRIEF).pk)

    assert Job.objects.get(kind=Job.Kind.DEBRIEF).status == Status.DONE
    assert not Debrief.objects.exists()
    assert not Result.objects.exclude(score_low=None).exists()
    work(skip=())
    assert debriefs.overview(contest.staff).teams == (2 if repair == "rescore" else 1)
    assert len(stored(contest)) == 5


def test_a_new_debrief_takes_the_old_files_away(contest):
    seat = contest.join("rude")
    contest.submit("rude")
    contest.reveal(debrief=True)
    before = stored(contest)

    repairs.rename_team(contest.staff, seat.team.pk, team_name="polite", reason="Manners")
    work(skip=())

    assert data(contest, "shake-up").team.tolist() == ["polite"]
    assert before
    assert not before & stored(contest)


def rename(contest, old, new):
    repairs.rename_team(contest.staff, contest.seat(old).team.pk, team_name=new, reason="Manners")


@pytest.fixture
def pair(contest):
    contest.join("ann", "bob")
    contest.submit("ann")
    contest.submit("bob", private_wrong=4)
    contest.reveal()
    return contest


def files_read(monkeypatch, *, during_the_first=lambda: None):
    """The list of the submissions that are read from now on."""
    read, plain = [], predictions.read_unless_lost

    def reading(revision, submission):
        read.append(submission.pk)
        if len(read) == 1:
            during_the_first()
        return plain(revision, submission)

    monkeypatch.setattr(predictions, "read_unless_lost", reading)
    monkeypatch.setattr(leases, "CHECK_SECONDS", 0)
    return read


def test_a_new_name_reads_no_file_and_changes_no_figure(pair, monkeypatch):
    work(skip=())
    before, read = data(pair, "chance"), files_read(monkeypatch)

    rename(pair, "ann", "Anne")
    work(skip=())

    assert read == []
    assert data(pair, "chance").equals(before.replace("ann", "Anne"))


def test_a_deleted_accounts_name_leaves_the_debrief(pair):
    work(skip=())
    ann, administrator = pair.seat("ann").user, pair.staff.user
    administrator.is_superuser = True

    erasure.delete_account(administrator, ann.pk, confirm=ann.username)
    work(skip=())

    assert len(stored(pair)) == 5
    assert "ann" not in str(Debrief.objects.values().get())
    for name in stored(pair):
        with files.store().open(name) as file:
            assert b"ann" not in file.read()


def test_a_new_name_in_mid_work_neither_stops_nor_repeats_the_statistics(pair, monkeypatch):
    def meanwhile():
        rename(pair, "ann", "Anne")
        assert debriefs.progress(pair.competition).share < 0.9
        work(skip=())

    read = files_read(monkeypatch, during_the_first=meanwhile)

    work(skip=())

    assert len(read) == 2 * 3  # For the intervals, the gaps and the similar files.
    assert data(pair, "shake-up").team.tolist() == ["Anne", "bob"]


@pytest.mark.parametrize("step", ["_files", "_commit"])
def test_charts_with_an_old_name_never_replace_newer_ones(pair, monkeypatch, step):
    go_on = getattr(drawing, step)

    def renamed_first(*arguments):
        monkeypatch.setattr(drawing, step, go_on)
        rename(pair, "ann", "Anne")
        work(skip=())
        return go_on(*arguments)

    monkeypatch.setattr(drawing, step, renamed_first)

    work(skip=())

    assert data(pair, "shake-up").team.tolist() == ["Anne", "bob"]
    assert len(stored(pair)) == 5


def test_a_debrief_stored_without_statistics_opens_and_gets_a_new_name(pair):
    work(skip=())
    Debrief.objects.update(statistics=None)

    rename(pair, "ann", "Anne")
    work()
    assert debriefs.overview(pair.staff).teams == 2
    work(skip=())

    assert data(pair, "shake-up").team.tolist() == ["Anne", "bob"]
    assert len(stored(pair)) == 5


@pytest.mark.parametrize("event", ["repair", "deletion"])
def test_an_outdated_debrief_reads_no_further_file(pair, monkeypatch, event):
    def meanwhile():
        if event == "deletion":
            deletion.delete_competition(pair.staff, confirm=pair.slug)
            return
        bob = pair.seat("bob").team
        repairs.set_disqualified(pair.staff, bob.pk, disqualified=True, reason="Why")
        work(skip=[Job.Kind.PRIVATE_SCORES])

    read = files_read(monkeypatch, during_the_first=meanwhile)

    handlers.run(Job.objects.get(kind=Job.Kind.DEBRIEF).pk)

    assert len(read) == 1
    assert not Job.objects.filter(kind=Job.Kind.DEBRIEF).exclude(status=Status.DONE).exists()
    work(skip=())
    assert Debrief.objects.count() == (event == "repair")


def test_a_debrief_that_waits_through_a_repair_is_still_made(pair):
    bob = pair.seat("bob").team
    repairs.set_disqualified(pair.staff, bob.pk, disqualified=True, reason="Why")
    work(skip=[Job.Kind.DEBRIEF])

    work(skip=())

    assert debriefs.overview(pair.staff).teams == 1


def test_a_new_name_is_not_left_to_charts_that_later_ones_have_replaced(pair):
    work(skip=())
    rename(pair, "ann", "Anne")
    work(skip=())
    interrupted = Job.objects.filter(kind=Job.Kind.CHARTS).earliest("pk")
    Job.objects.filter(pk=interrupted.pk).update(
        status=Status.QUEUED, due_at=interrupted.created_at
    )

    rename(pair, "bob", "Robert")
    work(skip=())

    assert data(pair, "shake-up").team.tolist() == ["Anne", "Robert"]


def test_a_copy_is_pointed_out_and_honest_teams_are_not():
    contest = Contest(data=table(1000), metric="rmse", target="amount")
    test = contest.released("test.csv")
    contest.join("source", "copy", "honest")
    for name, seed in (("source", 1), ("copy", 1), ("honest", 2)):
        noise = table(len(test), seed).x
        contest.submit(name, test[["id"]].assign(amount=10 + 3 * test.x + noise))

    contest.reveal(debrief=True)

    (found,) = debriefs.similar(contest.staff)
    assert (found.kind, {team.name for team in found.teams}) == ("identical", {"source", "copy"})


def test_lists_of_different_lengths_get_a_debrief():
    rows = table().assign(label=lambda rows: rows.x.map(lambda x: "a b" if x > 0 else "c"))
    rows.loc[:3, "label"] = "a b c d"
    contest = Contest(data=rows, metric="map_at_k")
    contest.join("one", "two")
    for name, items in (("one", "a"), ("two", "c b a")):
        contest.submit(name, contest.released("test.csv")[["id"]].assign(label=items))

    contest.reveal(debrief=True)

    assert debriefs.overview(contest.staff).teams == 2
    assert not Result.objects.filter(score_low=None).exists()
