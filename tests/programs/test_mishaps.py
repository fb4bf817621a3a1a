"""A sandbox that breaks, and files that are lost, after the launch."""

import venv
from pathlib import Path
from unittest.mock import Mock

import pytest
from django.core.files.storage import storages
from django.utils import timezone

from competition.core.actions import attachments, recovery, repairs
from competition.core.jobs import handlers, leases, sweep
from competition.core.reads import lost_files
from competition.grading.actions import scheme_edits
from competition.grading.reads import gradebook
from competition.grading.rules.schemes import Kind, Scheme
from competition.infra import files
from competition.models import Job
from competition.programs.jobs import probe, runs, sandbox
from competition.programs.jobs.probe import problem
from scoring.metrics import Params
from tests.programs.test_flow import PROGRAM, send
from tests.tabs import Tab
from tests.world import Contest, api, browser, later, person, upload, work


@pytest.fixture
def code(real_sandbox):
    contest = Contest(takes="code")
    contest.join("ann")
    scheme_edits.save_scheme(contest.staff, Scheme.single(Kind.BASELINES, points=10))
    return contest


def held(contest):
    return [one.hold.code for one in gradebook.for_staff(contest.staff).held]


def predictions_of(submission):
    return Path(storages["vault"].path(submission.path))


def test_with_a_broken_sandbox_staff_are_told_and_can_reveal_without_it(code, monkeypatch):
    def not_started(*arguments, **options):
        raise sandbox.NotStarted

    sent, organizer = send(code, "ann"), api(person("organizer"))
    address, without = "/api/v1/competitions/contest/reveal/", {"without_programs": True}
    with monkeypatch.context() as broken:
        broken.setattr(sandbox, "run", not_started)
        broken.setattr(probe, "problem", lambda *_, **__: "Install bubblewrap.")
        for _ in range(leases.MAX_DEATHS):
            runs.run_waiting()
    assert organizer.post(address, without).status_code == 409  # It is still open.
    code.close()

    with later(minutes=1):
        sweep.sweep(now=timezone.now())
        assert code.entry(sent).status == "queued"
        assert not Job.objects.filter(kind=Job.Kind.REVEAL).exists()
        tab = Tab(browser(person("organizer")), "/c/contest/manage/")
        assert "Install bubblewrap." in tab.page.text
        tab.send("without_programs")
        assert organizer.post(address, without).status_code == 409
        work()
        assert code.board("private") == []
        assert held(code) == ["server_failed"]
        page = browser(person("organizer")).get("/c/contest/manage/gradebook/").text
        assert "The server could not score a submission" in page
        assert "lost file" not in page

        recovery.look_again(code.staff)
        assert held(code) == ["scoring"]
        work()
        assert [grade.status for grade in gradebook.for_staff(code.staff).grades] == ["scored"]
        assert [team for _, team, _ in code.board("private")] == ["ann"]
        assert held(code) == []


def test_lost_predictions_are_made_again_and_both_scores_follow_them(code):
    # It reads the hint only once that is attached, so its second run differs from its first.
    hinted = "import os; sign = -1 if os.path.exists('input/hint.txt') else 1\n"
    sent = send(code, "ann", hinted + PROGRAM.replace('float(row["x"])', 'sign * float(row["x"])'))
    work()
    first = code.entry(sent).public_score
    predictions_of(sent).unlink()
    code.reveal()
    (loss,) = lost_files.still_needed(code.staff)
    assert (code.board("private"), loss.remedy) == ([], lost_files.RUN_AGAIN.format(noun="program"))

    attachments.attach(code.staff, [upload("Turn it round", "hint.txt")])
    work()
    recovery.look_again(code.staff)
    assert held(code) == ["scoring"]
    job = repairs.rescore(code.staff, metric="accuracy", params=Params(), labels=None, reason="x")
    handlers.run(job.pk)  # It does not wait for the program.
    work()

    entry = code.entry(sent)
    assert entry.public_score == entry.exact_public_score == pytest.approx(1 - first)
    assert code.board("private") == [(1, "ann", entry.private_score)]
    assert lost_files.still_needed(code.staff) == []
    job.refresh_from_db()
    assert (job.status, job.progress) == ("done", 1)


@pytest.mark.parametrize("end", [sandbox.Outcome(sandbox.Failure.TIME, ""), sandbox.Starved])
def test_a_second_run_that_fails_takes_nothing_and_a_backup_spares_it(code, monkeypatch, end):
    sent = send(code, "ann")
    work()
    first, content = code.entry(sent).public_score, predictions_of(sent).read_bytes()
    predictions_of(sent).unlink()
    code.reveal()
    monkeypatch.setattr(sandbox, "run", Mock(side_effect=[end]))

    recovery.look_again(code.staff)
    work()
    assert (code.entry(sent).public_score, len(lost_files.still_needed(code.staff))) == (first, 1)

    predictions_of(sent).write_bytes(content)
    recovery.look_again(code.staff)
    work()
    assert (code.entry(sent).exact_public_score, len(code.board("private"))) == (first, 1)


def test_a_program_that_has_run_ranks_without_its_own_file(code):
    sent = send(code, "ann")
    work()
    files.store().delete(sent.path)
    assert api(person("ann")).get(f"/api/v1/submissions/{sent.pk}/file").status_code == 409

    code.reveal()

    assert len(code.board("private")) == 1
    assert [loss.effect for loss in lost_files.still_needed(code.staff)] == [lost_files.HAS_RUN]


def test_no_program_is_run_on_a_damaged_input(code):
    train = Path(files.store().path(code.competition.files.get(name="train.csv").path))
    train.write_bytes(train.read_bytes()[:100])
    sent = send(code, "ann")
    work()

    (loss,) = lost_files.still_needed(code.staff)
    assert (code.entry(sent).status, "Programs fail" in loss.effect) == ("failed", True)


def test_without_ipython_programs_wait_and_staff_are_told(code, tmp_path, settings, monkeypatch):
    venv.create(tmp_path / "bare", symlinks=True)
    whole, settings.RUNNER_PYTHON = settings.RUNNER_PYTHON, str(tmp_path / "bare/bin/python")
    monkeypatch.setattr(probe, "problem", problem)
    runs.probe_sandbox()

    sent = send(code, "ann")
    runs.run_waiting()
    assert code.entry(sent).status == "queued"
    assert "-m pip install ipython" in browser(person("organizer")).get("/c/contest/manage/").text

    settings.RUNNER_PYTHON = whole
    runs.run_waiting()
    work()
    assert code.entry(sent).status == "scored"
