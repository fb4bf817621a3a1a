"""A ready split that takes programs: its attached test.csv is kept in the vault instead."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from django.conf import settings
from django.db import transaction

from competition.core.actions import data_files
from competition.core.jobs import leases, vault
from competition.core.rules import downloads
from competition.infra import files
from competition.models import Competition, DataFile, Job
from scoring.splitting import Finding
from scoring.tables import read_table, read_written, write_csv
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import some
from scoring.tasks.composite_ids import joined_ids
from scoring.tasks.task import Task

NEEDS = (
    "To take programs, a ready split needs the tables train.csv and test.csv. "
    "For files as examples, upload one labelled zip and let the server split it."
)


def place_test_table(job: Job) -> None:
    """Move test.csv into the vault or, if the draft takes predictions again, back out of it."""
    if job.subject.takes_programs:
        _hide(job)
        _require_tables(job.subject)
    elif vault.has_file(job.subject, vault.TEST):
        _attach_again(job)


def _hide(job: Job) -> None:
    attached = downloads.attached(job.subject).filter(name__iexact=vault.TEST)
    for file in attached:
        with files.local_path(files.store(), file.path) as table:
            vault.put(f"{job.subject.folder}/{vault.TEST}", table)
    with transaction.atomic():
        leases.require_held(job)
        data_files.withdraw(attached)


def _attach_again(job: Job) -> None:
    competition, path = job.subject, files.new_path(job.subject, "attached")
    with vault.opened_in(competition.folder, vault.TEST) as table:
        files.put(files.store(), path, table)
        row = {"kind": DataFile.Kind.ATTACHED, "path": path, "size": table.stat().st_size}
    leases.require_held(job)
    competition.files.get_or_create(name__iexact=vault.TEST, defaults={"name": vault.TEST, **row})
    vault.remove(f"{competition.folder}/{vault.TEST}")


def _require_tables(competition: Competition) -> None:
    names = list(downloads.attached(competition).values_list("name", flat=True))
    if downloads.TRAIN not in map(str.lower, names) or not vault.has_file(competition, vault.TEST):
        raise InvalidFile(NEEDS)
    if telling := [
        name for name in names if name.lower().startswith(("test", "sample_submission"))
    ]:
        raise InvalidFile(
            f"Only test.csv is kept from students, so remove {some(telling)}. "
            "Programs get a sample submission from the server."
        )


def write_tables(competition: Competition, task: Task, out: Path) -> None:
    """Write train.csv and test.csv as the server's own split would, so all runs read one format.

    A program that passes its trial must not meet another format in the hidden run.
    """

    def read(name: str, path: Path, *columns: str) -> pa.Table:
        limit, encoding = settings.MAX_TABLE_BYTES, competition.split.plan.get("encoding")
        table = read_table(path, max_bytes=limit, expect=columns, encoding=encoding, lists=True)
        table = table.with_lists_joined(task.targets, task.kind.join_lists)
        if absent := [column for column in columns if not table.find(column)]:
            raise InvalidFile(f"{name} lacks {some(absent)}, which a program's trial needs.")
        ours = {table.find(column): column for column in (*columns, *task.hidden_columns)}
        cells = table.cells.rename_columns([ours.get(own, own) for own in table.cells.column_names])
        if len(joined_ids(cells.select(task.id_columns).columns).unique()) < len(cells):
            raise InvalidFile(f"{name} repeats ids. To take programs, it must hold each only once.")
        return cells

    with vault.opened_in(competition.folder, vault.TEST) as path:
        test = read(vault.TEST, path, *task.id_columns)
    test = test.select([name for name in test.column_names if name not in task.hidden_columns])
    own_train = downloads.attached(competition).get(name__iexact=downloads.TRAIN)
    with files.local_path(files.store(), own_train.path) as path:
        train = read(downloads.TRAIN, path, *test.column_names, *task.targets)
    if len(test) != len(read_written(out / downloads.SAMPLE)):
        raise InvalidFile("To take programs, test.csv must hold every id of the solution file.")
    write_csv(train, out / downloads.TRAIN)
    write_csv(test, out / vault.TEST)


def findings(competition: Competition) -> Iterator[Finding]:
    others = downloads.attached(competition).exclude(name__iexact=downloads.TRAIN)
    if names := list(others.values_list("name", flat=True)):
        text = f"Only test.csv is hidden. Students get {some(names)}, which may hold test examples."
        yield Finding("test_released", text, "Remove whatever does.")
