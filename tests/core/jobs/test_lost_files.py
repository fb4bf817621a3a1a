import io
import zipfile
from pathlib import Path

import pytest
from django.core.files.storage import storages
from django.urls import reverse
from django.utils import timezone

from competition.accounts.reads import export
from competition.core.actions import recovery, repairs
from competition.core.jobs import predictions, vault
from competition.core.reads import attention, lost_files, submission_archive
from competition.core.rules import attempts
from competition.errors import Forbidden, Refused
from competition.grading.actions import scheme_edits
from competition.grading.reads import gradebook
from competition.grading.rules.schemes import Kind, Scheme
from competition.infra import archives, files
from competition.models import Debrief, Job, Result, Submission
from scoring.metrics import Params
from tests.snapshot import built_once
from tests.tabs import Tab
from tests.world import Contest, api, browser, later, person, upload, work

pytestmark = pytest.mark.usefixtures("db", "noon")

HELD = "held"
WHOLE = [(1, "ann", 0.95), (2, "bob", 0.9), (3, "cy", 0.8)]


@built_once
def played():
    contest = Contest()
    contest.join("ann", "bob", "cy")
    scheme_edits.save_scheme(contest.staff, Scheme.single(Kind.BASELINES, points=10))
    contest.ann = contest.submit("ann", private_wrong=2)
    contest.submit("bob", private_wrong=4)
    contest.submit("cy", private_wrong=8)
    return contest


def on_disk(entry):
    return Path(files.store().path(Submission.objects.get(pk=entry.id).path))


def lose(path, how="missing"):
    """Return what the file held. A damaged one is as long, and still a good submission."""
    content = path.read_bytes()
    if how == "missing":
        path.unlink()
    else:
        path.write_bytes(content.replace(b",1\n", b",0\n"))
    return content


def points(contest):
    grades = gradebook.for_staff(contest.staff).grades
    held = {g.student.team for g in grades if "server_failed" in [one.code for one in g.holds]}
    return {g.student.team: HELD if g.student.team in held else g.points for g in grades}


def rescore(contest, metric="accuracy"):
    job = repairs.rescore(contest.staff, metric=metric, params=Params(), labels=None, reason="x")
    work()
    job.refresh_from_db()
    return job


@pytest.mark.parametrize("how", ["missing", "damaged"])
def test_the_reveal_goes_on_without_a_final_and_the_same_file_mends_it(played, how):
    content = lose(on_disk(played.ann), how)

    played.reveal()

    assert played.board("private") == [(1, "bob", 0.9), (2, "cy", 0.8)]
    assert points(played) == {"ann": HELD, "bob": 10, "cy": 10}
    assert gradebook.for_staff(played.staff).provisional is None
    assert "lost_files" in [m.route for m in attention.items(played.staff, now=timezone.now())]
    caller, address = api(person("organizer")), "/api/v1/competitions/contest/"
    (told,) = caller.get(f"{address}lost-files/").json()["results"]
    assert (told["state"], told["submission"]["team"]) == (how, "ann")
    assert "points are held" in told["effect"]

    put_back = f"{address}submissions/{played.ann.id}/put-back/"
    better = caller.post(put_back, {"file": upload(played.predictions())})
    assert (better.status_code, len(lost_files.still_needed(played.staff))) == (400, 1)
    for _ in range(2):
        assert caller.post(put_back, {"file": upload(content)}).status_code == 204
    work()

    assert played.board("private") == WHOLE
    assert (points(played)["ann"], lost_files.still_needed(played.staff)) == (10, [])
    assert played.competition.events.exclude(correction="").count() == 1


def test_the_page_names_the_file_and_takes_it_back(played):
    content = lose(on_disk(played.ann))
    played.reveal()
    client = browser(person("organizer"))
    assert (
        "The server could not score a submission" in client.get("/c/contest/manage/gradebook/").text
    )

    tab = Tab(client, "/c/contest/manage/lost-files/")
    assert "sent by ann" in tab.page.text
    assert "not the file" in tab.send("file", form=played.ann.id, file=upload("other")).text
    tab.send("file", form=played.ann.id, file=upload(content))
    work()

    assert played.board("private") == WHOLE


def test_a_file_that_is_gone_for_good_is_withdrawn_and_the_next_best_counts(played):
    played.submit("ann", public_wrong=1, private_wrong=20)
    played.submit("ann", public_wrong=2, private_wrong=0)
    lose(on_disk(played.ann))
    played.reveal()
    assert (played.board("private")[2], points(played)["ann"]) == ((3, "ann", 0.5), HELD)

    repairs.withdraw(played.staff, played.ann.id, reason="No copy is left")
    work()

    assert (played.board("private")[0], points(played)["ann"]) == ((1, "ann", 1), 10)
    assert lost_files.still_needed(played.staff) == []


def test_the_debrief_goes_on_and_claims_no_rank_that_a_lost_file_could_take(played):
    played.join("dee")
    never_scored = played.submit("dee")
    lose(on_disk(never_scored))
    lose(on_disk(played.submit("bob", public_wrong=3)))
    played.reveal()
    lose(on_disk(played.ann))

    work(skip=())

    assert Debrief.objects.get().data["teams"] == 3
    results = {result.team.name: result for result in Result.objects.all()}
    assert results["ann"].rank_low is None
    assert results["bob"].rank_low <= 2 <= results["bob"].rank_high
    assert points(played)["ann"] == 10
    for name in ("ann", "bob", "dee"):
        client, team = browser(person(name)), played.seat(name).team.pk
        for route, *arguments in (["private_board"], ["debrief"], ["team_debrief", team]):
            assert client.get(reverse(route, args=["contest", *arguments])).status_code == 200


@pytest.mark.parametrize("revealed", [False, True])
def test_a_rescore_goes_on_and_a_file_from_a_backup_is_scored_later(played, revealed):
    if revealed:
        played.reveal()
    path = on_disk(played.ann)
    content = lose(path)

    assert rescore(played).status == "done"
    assert points(played) == {"ann": HELD, "bob": 10, "cy": 10}
    assert recovery.look_again(played.staff) == 1
    path.write_bytes(content)
    assert recovery.look_again(played.staff) == 0
    work()

    assert points(played)["ann"] == 10
    assert not revealed or played.board("private") == WHOLE


def test_a_file_that_changes_before_its_score_fails_and_costs_nothing(contest):
    seat = contest.join("ann")
    sent = contest.send("ann")
    lose(on_disk(sent), "damaged")
    work()

    assert (contest.entry(sent).status, contest.board()) == ("failed", [])
    assert attempts.attempts(seat.competition, seat.team, now=timezone.now()).left == 5


def test_under_the_ladder_a_team_whose_standing_file_is_lost_can_go_on():
    contest = Contest(ladder=True)
    contest.join("ann")
    lose(on_disk(contest.submit("ann", public_wrong=12)))

    sent = [contest.submit("ann", public_wrong=wrong) for wrong in (16, 4)]

    assert [(entry.public_score, entry.withheld) for entry in sent] == [(0.7, True), (0.9, False)]


def test_a_lost_baseline_keeps_the_points_provisional(played):
    bar = played.submit("organizer", baseline="Bar", private_wrong=3)
    content = lose(on_disk(bar))
    played.reveal()
    assert gradebook.for_staff(played.staff).provisional

    recovery.put_back(played.staff, bar.id, upload(content))
    work()

    assert gradebook.for_staff(played.staff).provisional is None
    assert points(played) == {"ann": 20, "bob": 10, "cy": 10}


@pytest.mark.parametrize(("how", "chunk_bytes"), [("missing", 100), ("damaged", 2**20)])
def test_archives_are_whole_and_say_what_they_lack(played, how, chunk_bytes, monkeypatch):
    monkeypatch.setattr(archives, "CHUNK_BYTES", chunk_bytes)
    lose(on_disk(played.ann), how)

    for archive, count in (
        (submission_archive.build(played.staff), 5),
        (export.account_archive(person("ann")), 2),
    ):
        with zipfile.ZipFile(io.BytesIO(b"".join(archive.chunks(files.record_loss)))) as packed:
            assert (packed.testzip(), len(packed.namelist())) == (None, count)
            lacking = packed.read("MISSING.txt").decode()
            assert f"/{played.ann.id}-file.csv: the server's copy is {how}" in lacking
    (loss,) = lost_files.still_needed(played.staff)
    assert "one of the team's finals" in loss.effect


def test_a_download_of_a_lost_file_says_so_and_tells_the_staff(played):
    lose(on_disk(played.ann), "damaged")
    released = {file.name: file.path for file in played.competition.files.all()}
    Path(files.store().path(released["train.csv"])).write_text("cut short")
    files.store().delete(released["data.zip"])
    caller = api(person("ann"))

    for address in (
        f"submissions/{played.ann.id}/file",
        "competitions/contest/files/train.csv",
        "competitions/contest/files/data.zip",
    ):
        answer = caller.get(f"/api/v1/{address}", follow=True)
        assert (answer.status_code, "staff have been told" in answer.text) == (409, True)

    assert [loss.name for loss in lost_files.still_needed(played.staff)] == [
        "file.csv",
        "train.csv",
        "data.zip",
    ]


def test_a_lost_zip_is_packed_again(played):
    files.store().delete(played.competition.files.get(name="data.zip").path)
    caller, address = api(person("ann")), "/api/v1/competitions/contest/files/data.zip"
    caller.get(address, follow=True)

    recovery.look_again(played.staff)
    work()

    assert (
        caller.get(address, follow=True).status_code,
        lost_files.still_needed(played.staff),
    ) == (
        200,
        [],
    )


@pytest.mark.parametrize(
    ("alias", "name"), [("vault", "solution"), ("default", "sample_submission")]
)
def test_without_a_file_that_all_scoring_needs_nothing_is_published_or_lost(played, alias, name):
    played.join("dee")
    sent = played.send("dee")
    path = Path(storages[alias].path(f"{played.competition.revision.folder}/{name}.csv"))
    content = lose(path)
    vault._part.cache_clear()
    predictions._checker.cache_clear()

    assert rescore(played).status in ("failed", "rejected")
    played.reveal()

    assert (played.competition.revealed_at, played.entry(sent).status) == (None, "failed")
    (loss,) = lost_files.still_needed(played.staff)
    assert loss.location.endswith(f"/{name}.csv")
    path.write_bytes(content)
    with later(minutes=2):
        work()
        assert points(played)["dee"] == HELD
        recovery.look_again(played.staff)
        work()
    assert (played.board("private")[0], points(played)["dee"]) == ((1, "dee", 1), 10)


def test_the_copy_of_the_solution_is_made_again(played):
    played.reveal()
    files.store().delete(played.competition.revision.reveal.solution_path)
    caller, address = api(person("organizer")), "/api/v1/competitions/contest/files/solution.csv"

    assert caller.get(address, follow=True).status_code == 409
    work()

    assert caller.get(address, follow=True).status_code == 200
    assert not Job.objects.filter(status="failed").exists()


def test_only_an_organizer_puts_a_file_back(played):
    with pytest.raises(Forbidden):
        recovery.put_back(played.seat("ann"), played.ann.id, upload("x"))
    with pytest.raises(Refused, match="no such submission"):
        recovery.put_back(Contest("other").staff, played.ann.id, upload("x"))
