"""Making a draft: the split, the released files and the constant baseline."""

import secrets
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.files.base import File
from django.db import transaction
from django.utils import timezone

from competition import dispatch, files
from competition.models import Competition, DataFile, Job, Phase, Revision, Split, Submission
from competition.rules import downloads, locks
from competition.worker import archive, leases, vault
from scoring import splitting, tables
from scoring.errors import InvalidFile
from scoring.noise import noise_level

CONSTANT = "Constant prediction"


def prepare(job: Job) -> None:
    competition = job.subject
    if upload := job.payload.get("upload"):
        vault.take_source(competition, upload)
    if original := job.payload.get("copy_of"):
        _copy_inputs(original, competition)
    # An attempt has a folder and a seed of its own, so a stale one can overwrite nothing.
    folder = files.new_path(competition, "splits")
    seed = secrets.randbits(128)
    with TemporaryDirectory() as scratch:
        out = Path(scratch)
        made = _split(job, out=out, seed=seed)
        vault.keep(folder, out, seed=seed)
        generated = [
            _release(competition, folder, out / name)
            for name in splitting.RELEASED
            if (out / name).exists()
        ]
        baseline = _constant_baseline(competition, out / downloads.SAMPLE)
    attached = list(competition.files.filter(kind=DataFile.Kind.ATTACHED).order_by("pk"))
    generated = [file for file in generated if file.name not in {own.name for own in attached}]
    offered = [*generated, *attached]
    revision = Revision(
        competition=competition,
        task_json=made.task.to_json(),
        folder=folder,
        released_folder=folder,
    )
    add_noise(revision, asdict(made.report), offered)
    generated.append(archive.build(competition, offered))
    _commit(job, revision, made.report, generated, baseline)


def _copy_inputs(original_id: int, competition: Competition) -> None:
    original = Competition.objects.filter(pk=original_id).first()
    if original is None:
        raise InvalidFile("The competition to copy has been deleted.")
    vault.copy_source(original=original, copy=competition)
    copied = competition.files.values("name")
    for file in original.files.filter(kind=DataFile.Kind.ATTACHED).exclude(name__in=copied):
        with files.store().open(file.path) as content:
            path = files.store().save(files.new_path(competition, "attached"), content)
        competition.files.create(name=file.name, kind=file.kind, path=path, size=file.size)


def _split(job: Job, *, out: Path, seed: int) -> splitting.Split:
    competition, limit = job.subject, settings.MAX_TABLE_BYTES
    plan = splitting.Plan.from_json(competition.split.plan)
    with ExitStack() as opened:
        source = opened.enter_context(vault.source(competition))
        columns = tables.preview(source, max_bytes=limit, rows=50).cells.column_names
        Split.objects.filter(competition=competition).update(columns=columns)
        if not competition.split.ready:
            report = leases.progress(job)
            return splitting.split(
                source, plan, out=out, seed=seed, max_bytes=limit, progress=report
            )
        released = {
            file.name: opened.enter_context(files.local(files.store(), file.path))
            for file in competition.files.filter(kind=DataFile.Kind.ATTACHED)
        }
        return splitting.adopt(source, released, plan, out=out, max_bytes=limit)


def _release(competition: Competition, folder: str, made: Path) -> DataFile:
    path = f"{folder}/{made.name}"
    files.put(files.store(), path, made)
    return DataFile(
        competition=competition,
        name=made.name,
        kind=DataFile.Kind.GENERATED,
        path=path,
        size=made.stat().st_size,
    )


def add_noise(revision: Revision, report: dict[str, Any], offered: Iterable[DataFile]) -> None:
    """Note what difference in score is mere noise, where a train table is released."""
    rows = {part["name"]: part["rows"] for part in report["parts"]}
    for file in offered:
        if file.name == downloads.TRAIN:
            # The train table of a ready split need not be one that a model can be fitted to.
            with suppress(InvalidFile), files.local(files.store(), file.path) as train:
                levels = noise_level(revision.task, train, rows=[rows["public"], rows["private"]])
                revision.public_noise, revision.private_noise = levels


def _constant_baseline(competition: Competition, sample: Path) -> Submission:
    with sample.open("rb") as content:
        file = File(content)
        return Submission(
            competition=competition,
            team=competition.teams.get(is_staff=True),
            received_at=timezone.now(),
            path=files.store().save(files.new_path(competition, "submissions"), file),
            file_name=sample.name,
            size=file.size,
            sha256=files.sha256(file),
            baseline=CONSTANT,
        )


@transaction.atomic
def _commit(
    job: Job,
    revision: Revision,
    report: splitting.Report,
    generated: list[DataFile],
    baseline: Submission,
) -> None:
    competition = locks.everything(job.subject.pk)
    leases.finish(job)
    downloads.withdraw(competition.files.exclude(kind=DataFile.Kind.ATTACHED))
    dispatch.purge(
        *competition.submissions.values_list("path", flat=True),
        *competition.revisions.values_list("folder", flat=True),
    )
    competition.submissions.all().delete()
    competition.revisions.all().delete()
    revision.save()
    DataFile.objects.bulk_create(generated)
    Split.objects.filter(competition=competition).update(report=asdict(report))
    competition.revision, competition.phase = revision, Phase.DRAFT
    competition.save(update_fields=["revision", "phase"])
    baseline.save()
    dispatch.evaluate(baseline, revision_id=revision.pk)
