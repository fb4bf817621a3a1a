"""A student's account goes, with their programs. Their place and their predictions stay."""

import io
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from django.core.files.storage import storages

from competition.accounts.actions import erasure
from competition.core.actions import recovery, repairs
from competition.core.jobs import handlers
from competition.core.reads import lost_files, submission_archive
from competition.errors import Conflict
from competition.infra import files
from competition.models import Cause, Job
from scoring.metrics import Params
from tests.programs.test_flow import PROGRAM, send
from tests.world import Contest, api, browser, person, upload, work

ERASED = "This program was deleted with its author's account."


@pytest.fixture
def code(real_sandbox):
    contest = Contest(takes="code")
    contest.join("ann")
    contest.sent = send(contest, "ann")
    return contest


def delete_ann():
    erasure.delete_own_account(person("ann"), confirm="ann")
    work()


def test_the_predictions_are_rescored_and_ranked_and_the_program_is_nowhere(code):
    work()
    score, organizer = code.entry(code.sent).public_score, person("organizer")
    delete_ann()

    repairs.rescore(code.staff, metric="accuracy", params=Params(), labels=None, reason="x")
    work()
    code.reveal()

    entry = code.entry(code.sent)
    assert (entry.author, entry.public_score) == (None, score)
    assert code.board("private") == [(1, entry.team, entry.private_score)]
    assert not files.store().exists(code.sent.path)
    answer = api(organizer).get(f"/api/v1/submissions/{entry.id}/file")
    assert (answer.status_code, answer.json()["detail"]) == (404, ERASED)
    assert "tried" not in browser(organizer).get(f"/c/contest/submissions/{entry.id}/").text
    chunks = submission_archive.build(code.staff).chunks(files.record_loss)
    with zipfile.ZipFile(io.BytesIO(b"".join(chunks))) as packed:
        manifest = pd.read_csv(packed.open("manifest.csv")).set_index("id")
        assert "MISSING.txt" not in packed.namelist()
    assert manifest.loc[entry.id, ["path", "author"]].isna().all()
    with pytest.raises(Conflict, match="deleted with"):
        recovery.put_back(code.staff, entry.id, upload(PROGRAM))
    assert lost_files.still_needed(code.staff) == []


def test_lost_predictions_come_back_from_a_backup_alone(code):
    work()
    delete_ann()
    predictions = Path(storages["vault"].path(code.sent.path))
    content = predictions.read_bytes()
    predictions.unlink()
    code.reveal()
    (loss,) = lost_files.still_needed(code.staff)
    assert lost_files.FROM_BACKUP in loss.remedy
    recovery.look_again(code.staff)
    work()

    predictions.write_bytes(content)
    recovery.look_again(code.staff)
    work()

    assert (len(code.board("private")), lost_files.still_needed(code.staff)) == (1, [])


def test_a_program_that_waits_is_run_before_it_is_removed(code):
    erasure.delete_own_account(person("ann"), confirm="ann")
    handlers.run(Job.objects.get(kind=Job.Kind.PURGE, payload__keep_predictions=True).pk)
    work()

    assert code.entry(code.sent).status == "scored"
    assert not files.store().exists(code.sent.path)
    assert Job.objects.get(submission=code.sent).output == ""


def test_a_program_that_was_set_aside_cannot_be_run_and_staff_are_told_why(code):
    Job.objects.filter(submission=code.sent).update(status="failed", cause=Cause.NOT_RUN)
    delete_ann()

    recovery.look_again(code.staff)
    work()

    assert [loss.remedy for loss in lost_files.still_needed(code.staff)] == [
        f"{ERASED} Withdraw it."
    ]
