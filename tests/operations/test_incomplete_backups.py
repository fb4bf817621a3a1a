"""A backup of a server that has lost files, or whose database is not of this version."""

import shutil

import pytest
from django.core.files.storage import storages
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import lifecycle
from competition.core.reads import lost_files
from competition.hand_ins.actions import hand_ins
from competition.infra import files
from competition.models import Job, Status
from competition.models.operations import Runner
from competition.operations import backups, database_copy
from tests.programs.test_flow import send
from tests.world import Contest, upload, work


@pytest.fixture(autouse=True)
def _no_files_of_earlier_tests(settings):
    """A backup would copy them all."""
    for store in ("files", "inbox", "vault"):
        shutil.rmtree(settings.DATA_DIR / store, ignore_errors=True)


@pytest.fixture(autouse=True)
def _rows_in_place(monkeypatch, tmp_path):
    """A test's open transaction cannot be copied, so its rows are read where they are."""
    monkeypatch.setattr(database_copy, "snapshot", lambda path: None)
    monkeypatch.setattr(database_copy, "FILE", "default")
    monkeypatch.setattr(database_copy, "opened", lambda path: connection.cursor())


def test_a_backup_names_what_is_lost_and_whose_it_is_and_keeps_the_rest(contest, tmp_path):
    contest.join("ann", "bob")
    gone, changed, whole = (contest.send(name) for name in ("ann", "bob", "bob"))
    files.store().delete(gone.path)
    files.store().save(changed.path, upload("other bytes"))

    with pytest.raises(CommandError) as told:
        call_command("backup", tmp_path / "new")

    assert f"{gone.path} is missing. It is submission {gone.pk} of “ann”" in str(told.value)
    assert f"{changed.path} is damaged. It is submission {changed.pk} of “bob”" in str(told.value)
    assert whole.path in (tmp_path / "new" / backups.CHECKSUMS).read_text()
    assert [loss.state for loss in lost_files.still_needed(contest.staff)] == ["missing", "damaged"]


def test_a_backup_checks_hand_ins(contest, tmp_path):
    now, names = timezone.now(), ("a.py", "b.py", "c.py")
    lifecycle.edit(contest.staff, hand_in_files=",".join(names), now=now)
    sent = [upload(name, name) for name in names]
    gone, changed, whole = hand_ins.hand_in(contest.join("ann"), sent, now=now)
    files.store().delete(gone.path)
    files.store().save(changed.path, upload("else"))

    with pytest.raises(CommandError) as told:
        call_command("backup", tmp_path / "new")

    assert "is missing. It is a.py of “ann”" in str(told.value)
    assert "is damaged. It is b.py of “ann”" in str(told.value)
    assert (tmp_path / "new" / "files" / whole.path).read_text() == "c.py"


def test_a_backup_checks_predictions_and_hidden_test_rows(db, tmp_path):
    Runner.objects.create(host="here", probed_at=timezone.now())
    contest = Contest(takes="code")
    contest.join("ann")
    ran, _ = send(contest, "ann"), send(contest, "ann")
    Job.objects.filter(submission=ran).update(status=Status.DONE)
    storages["vault"].delete(f"{contest.competition.revision.released_folder}/test.csv")

    with pytest.raises(CommandError):
        call_command("backup", tmp_path / "new")

    lost = {loss.name for loss in lost_files.still_needed(contest.staff)}
    assert lost == {"What a.py predicted", "The hidden test rows"}


def test_a_backup_wants_only_the_predictions_of_a_deleted_account(db, tmp_path):
    Runner.objects.create(host="here", probed_at=timezone.now())
    contest = Contest(takes="code")
    ann = contest.join("ann").user
    ran = send(contest, "ann")
    Job.objects.filter(submission=ran).update(status=Status.DONE)
    storages["vault"].save(ran.path, upload(contest.predictions()))
    erasure.delete_own_account(ann, confirm="ann")
    work()

    call_command("backup", tmp_path / "new")

    assert [path.parts[-4] for path in (tmp_path / "new").glob(f"*/{ran.path}")] == ["vault"]


def test_a_database_of_a_newer_version_is_not_backed_up(db, tmp_path):
    MigrationRecorder(connection).record_applied("competition", "0999_from_the_future")

    with pytest.raises(CommandError, match="A newer version"):
        call_command("backup", tmp_path / "new")

    assert not (tmp_path / "new").exists()
