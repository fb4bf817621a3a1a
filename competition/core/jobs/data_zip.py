"""The zip of all released files, made ahead so that a download only streams a file."""

import shutil
import zipfile
from collections.abc import Callable, Sequence
from tempfile import TemporaryFile

from django.core.files.base import File
from django.db import transaction

from competition.core.actions import data_files, locks
from competition.core.jobs import leases
from competition.core.rules import downloads
from competition.infra import dispatch, files
from competition.models import Competition, DataFile, Job


def build(
    competition: Competition,
    contents: Sequence[DataFile],
    report: Callable[[float], None] = lambda share: None,
) -> DataFile:
    """Store the zip, and return its row for the caller to save."""
    path = files.new_path(competition, "archives")
    with TemporaryFile() as scratch:
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
            for done, file in enumerate(contents):
                report(done / len(contents))
                # Packing a zip again would take far longer than all the rest, and gain nothing.
                is_packed = file.name.endswith(".zip")
                packed.compression = zipfile.ZIP_STORED if is_packed else zipfile.ZIP_DEFLATED
                with (
                    files.open_checked(files.store(), file.path, size=file.size) as content,
                    packed.open(file.name, "w", force_zip64=file.size > 2**30) as member,
                ):
                    shutil.copyfileobj(content, member, 1024 * 1024)
        size = scratch.tell()
        files.store().save(path, File(scratch))
    return DataFile(
        competition=competition,
        name=downloads.ARCHIVE,
        kind=DataFile.Kind.ARCHIVE,
        path=path,
        size=size,
        status=DataFile.Status.RELEASED,
    )


def _contents(competition: Competition) -> list[DataFile]:
    return list(downloads.offered(competition).exclude(kind=DataFile.Kind.ARCHIVE))


def pack(job: Job) -> None:
    """Build the zip again. The previous one is served until the new one replaces it."""
    if not (contents := _contents(job.subject)):
        leases.finish(job)
        return
    made = build(job.subject, contents, leases.progress_reporter(job))
    with transaction.atomic():
        competition = locks.competition(job.subject.pk)
        leases.finish(job)
        if contents != _contents(competition):
            dispatch.purge(made.path)
            dispatch.start(Job.Kind.PACK, competition)
            return
        data_files.withdraw_archive(competition)
        made.save()
