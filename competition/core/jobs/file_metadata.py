"""Removing metadata tags, such as a picture's EXIF, from the attached files of a ready split."""

import filecmp
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import transaction

from competition.core.jobs import leases
from competition.core.rules import copies, downloads
from competition.infra import dispatch, files
from competition.models import DataFile, Job
from scoring.formats.archive import MOST_GROWTH
from scoring.leaks.tags.attached import write_without_tags


def strip_attached(job: Job) -> None:
    """Strip tags if the plan says so. Tags that an earlier class saw stay, to be reported."""
    competition = job.subject
    if competition.split.plan.get("strip_tags") and not copies.tags_were_shown(competition):
        for file in downloads.attached(competition):
            _replace_with_stripped(job, file)


def _replace_with_stripped(job: Job, file: DataFile) -> None:
    limit, path = MOST_GROWTH * settings.MAX_TABLE_BYTES, files.new_path(job.subject, "attached")
    with TemporaryDirectory() as scratch, files.local_path(files.store(), file.path) as tagged:
        plain = Path(scratch) / file.name
        written = write_without_tags(file.name, tagged, plain, max_bytes=limit)
        if not written or filecmp.cmp(tagged, plain, shallow=False):
            return
        size = plain.stat().st_size
        files.link_or_put(files.store(), path, plain)
    with transaction.atomic():
        leases.require_held(job)
        replaced = DataFile.objects.filter(pk=file.pk, path=file.path).update(path=path, size=size)
        dispatch.purge(file.path if replaced else path)
