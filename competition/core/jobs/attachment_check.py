"""Checking attached files against the answer key. None is released without this check."""

import zipfile
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.conf import settings
from django.db import transaction

from competition.core import hooks
from competition.core.actions import data_files, locks
from competition.core.jobs import leases, vault
from competition.core.rules import downloads
from competition.infra import dispatch, files
from competition.models import Competition, DataFile, Job, Phase, Revision
from scoring.leaks.gate import Hidden, Verdict, judge
from scoring.leaks.gate.members import Fingerprint
from scoring.leaks.gate.pairing import TRAIN
from scoring.splitting import Report
from scoring.splitting.examples import FILE, ZIPS
from scoring.splitting.origin import Origin
from scoring.splitting.released import Released
from scoring.tables import Table, read_written
from scoring.tasks.composite_ids import with_joined_ids
from scoring.tasks.solution import USAGE
from scoring.tasks.task import Task

Verdicts = dict[DataFile, Verdict]

LOST = "The stored file is missing. Remove it, and attach it again."


def check_waiting(job: Job) -> None:
    """Release, hold or refuse each file that waits, then have the zip packed again."""
    competition, revision = job.subject, job.subject.revision
    if revision is None or competition.phase not in (Phase.DRAFT, Phase.LAUNCHED):
        leases.finish(job)  # The next split checks all files.
        return
    waiting = downloads.unchecked(competition)
    verdicts = check(revision, competition.split.totals, list(waiting))
    with transaction.atomic():
        current = locks.competition(competition.pk)
        leases.finish(job)
        if current.revision_id != revision.pk:
            dispatch.start(Job.Kind.GATE, current)
            return
        record(verdicts)
        dispatch.start(Job.Kind.PACK, current)


def check(revision: Revision, report: Report, attached: Sequence[DataFile]) -> Verdicts:
    if not attached:
        return {}
    with leases.reading_server_files():
        hidden = _hidden_data(revision, report)
    verdicts = {}
    for file in attached:
        try:
            with files.local_path(files.store(), file.path) as path:
                verdicts[file] = judge(file.name, path, hidden, max_bytes=settings.MAX_TABLE_BYTES)
        except files.Lost:
            verdicts[file] = Verdict("refused", [LOST])
    return verdicts


def may_release(file: DataFile, verdict: Verdict) -> bool:
    """Whether the file passed, or an organizer has released it with exactly these problems."""
    is_vouched = file.status == DataFile.Status.RELEASED and file.problems == list(verdict.reasons)
    return verdict.status == "released" or (verdict.status == "held" and is_vouched)


def record(verdicts: Verdicts) -> None:
    """Store the verdicts. The caller has locked the competition."""
    for file, verdict in verdicts.items():
        stored = DataFile.objects.filter(pk=file.pk)
        released = stored.filter(status=DataFile.Status.RELEASED).first()
        status = "released" if released and may_release(released, verdict) else verdict.status
        if released and status != "released":
            data_files.withdraw_archive(file.competition)
        stored.update(
            status=status,
            problems=list(verdict.reasons),
            check_failed=False,
            inventory=list(verdict.inventory),
            holds_test=verdict.holds_test,
        )


def record_for_new_labels(competition: Competition, verdicts: Verdicts) -> None:
    """Store the verdicts under a new answer key, and queue a check of files attached meanwhile."""
    record(verdicts)
    attached = downloads.attached(competition)
    if set(attached) != set(verdicts):  # Files came or went meanwhile.
        newer = attached.exclude(pk__in=[file.pk for file in verdicts])
        newer.update(status=DataFile.Status.CHECKING, problems=[], check_failed=False)
        data_files.withdraw_archive(competition)
        dispatch.start(Job.Kind.GATE, competition)


def read_key(competition: Competition, task: Task, solution: Path) -> Hidden:
    """Read a solution that the server wrote, in the form that the leak checks take."""
    cells = _read_table(solution, task)
    return Hidden(
        cells,
        task.id_column,
        task.targets,
        scored=np.asarray(pc.not_equal(cells[USAGE], "Ignored")),
        encoding=competition.split.plan.get("encoding"),
        lists=task.targets if task.kind.as_written else (),
        key=task.key,
        weight=task.weight,
        keeps_test=hooks.kind_of(competition).hides_test,
    )


def _hidden_data(revision: Revision, report: Report) -> Hidden:
    task, folder = revision.task, revision.released_folder
    with vault.opened_in(revision.folder, vault.SOLUTION) as path:
        hidden = read_key(revision.competition, task, path)
    if revision.competition.split.ready:
        return _with_ready_split_files(hidden, revision.competition)
    with vault.opened_in(folder, vault.ORIGIN) as path:
        origin = Origin.read(path)
    with _open_test_file(revision, "test.csv") as path:
        test = _read_table(path, task).drop_columns(task.id_column)
    with files.local_path(files.store(), f"{folder}/{downloads.TRAIN}") as path:
        train = _read_table(path, task)
    length = report.left_out + sum(part.rows for part in report.parts)
    return replace(
        hidden,
        test=test,
        train=train,
        source_ids={origin.id_column: origin.ids} if origin.id_column else {},
        source_rows=(origin.rows, length),
        examples=_example_files(revision, test),
    )


def _example_files(revision: Revision, test: pa.Table) -> dict[Fingerprint, tuple[int, str]]:
    """The files in train.zip and test.zip, where the server has made them."""
    split = revision.competition.split
    split.refresh_from_db(fields=["plan"])  # The split of a zip has just noted its file column.
    if not split.plan.get("file_column"):
        return {}
    rows = {path: row for row, path in enumerate(test[FILE].to_pylist())}
    found = {}
    train_zip = files.local_path(files.store(), f"{revision.released_folder}/{ZIPS[0]}")
    # A test file that is also in train gives nothing away, so train is read last and wins.
    for opened in (_open_test_file(revision, ZIPS[1]), train_zip):
        with opened as path, zipfile.ZipFile(path) as packed:
            for member in filter(lambda member: member.file_size, packed.infolist()):
                name = member.filename.rpartition("/")[2]
                found[member.file_size, member.CRC] = (rows.get(member.filename, TRAIN), name)
    return found


def _open_test_file(revision: Revision, name: str) -> AbstractContextManager[Path]:
    if hooks.kind_of(revision.competition).hides_test:
        return vault.opened_in(revision.released_folder, name)
    return files.local_path(files.store(), f"{revision.released_folder}/{name}")


def _read_table(path: Path, task: Task) -> pa.Table:
    return with_joined_ids(Table(read_written(path)), task.key).cells


def _with_ready_split_files(hidden: Hidden, competition: Competition) -> Hidden:
    """Add the ready split's train and test tables. Files attached after the launch are neither."""
    attached = downloads.attached(competition).exclude(status=DataFile.Status.REFUSED)
    if competition.launched_at:
        attached = attached.filter(created_at__lte=competition.launched_at)
    with ExitStack() as stack:
        paths = {}
        for file in attached:
            with suppress(files.Lost):
                paths[file.name] = stack.enter_context(files.local_path(files.store(), file.path))
        if hooks.kind_of(competition).hides_test:
            paths[vault.TEST] = stack.enter_context(vault.opened_in(competition.folder, vault.TEST))
        return Released(paths, hidden, max_bytes=settings.MAX_TABLE_BYTES).key()
