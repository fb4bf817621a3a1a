"""Making a draft: the split, the released files and the constant baseline."""

import secrets
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.files.base import File
from django.db import transaction
from django.utils import timezone
from pydantic_core import to_jsonable_python

from competition.core.actions import data_files, locks
from competition.core.hooks import kind_of
from competition.core.jobs import (
    attachment_check,
    copies,
    data_zip,
    file_metadata,
    hooks,
    leases,
    vault,
)
from competition.core.rules import downloads
from competition.infra import dispatch, files
from competition.models import (
    Competition,
    DataFile,
    Job,
    Phase,
    Revision,
    Split,
    Submission,
    payloads,
)
from scoring import splitting
from scoring.corrections import undefined_metrics
from scoring.noise import noise_level
from scoring.splitting import examples
from scoring.splitting.released import Withheld
from scoring.splitting.sources.outline import first_look
from scoring.tables.errors import InvalidFile
from scoring.tasks import lines

CONSTANT = "Constant prediction"
# The job's progress after the split, and after its files are stored.
SPLIT, STORED = 0.8, 0.9
LOOKED_AT = 200


def prepare(job: Job) -> None:
    competition = job.subject
    asked = payloads.Prepare.model_validate(job.payload)
    if asked.upload:
        vault.take_source(competition, asked.upload)
    if asked.copy_of:
        _copy_inputs(asked.copy_of, competition)
    for subject in hooks.subjects():
        subject.before_split(job)
    if competition.split.ready:
        file_metadata.strip_attached(job)
    attached = list(downloads.attached(competition))
    # An attempt has a folder and a seed of its own, so a stale one can overwrite nothing.
    folder = files.new_path(competition, "splits")
    seed = secrets.randbits(128)
    with TemporaryDirectory() as scratch:
        out = Path(scratch)
        made = _split(job, attached, out=out, seed=seed)
        vault.store_hidden_files(folder, out, seed=seed)
        own_form = (*made.train_files, *made.test_files)
        names = (*splitting.RELEASED, lines.SAMPLE, *examples.ZIPS, *own_form)
        to_release = {name: name for name in names}
        for subject in hooks.subjects():
            to_release |= subject.after_split(competition, made, out=out, folder=folder)
        generated = [
            _release(competition, out / path, name=name, path=f"{folder}/{path}")
            for name, path in to_release.items()
            if (out / path).exists()
        ]
        for name in filter(None, (preview.name for preview in made.report.previews)):
            files.put(files.store(), f"{folder}/{name}", out / name)
        leases.progress_reporter(job)(STORED)
        baseline = _constant_baseline(competition, out / downloads.SAMPLE)
        undefined = undefined_metrics(out / vault.SOLUTION, made.task)
    revision = Revision(
        competition=competition,
        task_json=made.task.to_json(),
        folder=folder,
        released_folder=folder,
        undefined_metrics=undefined,
    )
    if competition.split.ready:  # `splitting.adopt` has checked them.
        verdicts = {file: made.verdicts[file.name] for file in attached}
    else:
        verdicts = attachment_check.check(revision, made.report, attached)
    generated = [file for file in generated if not downloads.find_by_name(attached, file.name)]
    offered = [
        *generated,
        *(file for file in attached if attachment_check.may_release(file, verdicts[file])),
    ]
    add_noise(revision, made.report, offered)
    # With zips of examples, data.zip is slow to build, so a later job does it.
    if not any(file.name in examples.ZIPS for file in generated):
        generated.append(data_zip.build(competition, offered))
    _commit(job, revision, made.report, generated, baseline, verdicts)


def _copy_inputs(original_id: int, competition: Competition) -> None:
    original = Competition.objects.filter(pk=original_id).first()
    if original is None:
        raise InvalidFile("The competition to copy has been deleted.")
    copies.inherit(original=original, copy=competition)
    copied = competition.files.values("name")
    for file in original.files.filter(kind=DataFile.Kind.ATTACHED).exclude(name__in=copied):
        with files.open_checked(files.store(), file.path, size=file.size) as content:
            path = files.store().save(files.new_path(competition, "attached"), content)
        competition.files.create(name=file.name, kind=file.kind, path=path, size=file.size)


def _split(job: Job, attached: list[DataFile], *, out: Path, seed: int) -> splitting.Split:
    competition, limit = job.subject, settings.MAX_TABLE_BYTES
    plan = splitting.Plan.from_json(competition.split.plan)
    earlier = copies.inherited(competition)
    with ExitStack() as opened:
        source = opened.enter_context(vault.source(competition))
        _store_outline(job, source, plan, attached)
        if not competition.split.ready:
            report = leases.progress_reporter(job)
            return splitting.split(
                source,
                plan,
                out=out,
                seed=seed,
                max_bytes=limit,
                earlier=earlier,
                progress=lambda done: report(SPLIT * done),
            )
        released = {
            file.name: opened.enter_context(files.local_path(files.store(), file.path))
            for file in attached
        }
        if kind_of(competition).hides_test:
            released[vault.TEST] = opened.enter_context(
                vault.opened_in(competition.folder, vault.TEST)
            )
        try:
            return splitting.adopt(
                source,
                released,
                plan,
                out=out,
                max_bytes=limit,
                earlier=earlier,
                keeps_test=kind_of(competition).hides_test,
            )
        except Withheld as refusal:
            with transaction.atomic():
                locks.competition(competition.pk)
                if leases.held(job).exists():
                    attachment_check.record(
                        {file: refusal.verdicts[file.name] for file in attached}
                    )
            raise


def _store_outline(job: Job, source: Path, plan: splitting.Plan, attached: list[DataFile]) -> None:
    """Store the table's columns and the form that it came in, which the split form needs."""
    look = first_look(
        source,
        max_bytes=settings.MAX_TABLE_BYTES,
        encoding=plan.encoding,
        plan=plan,
        rows=LOOKED_AT,
    )
    noted: dict[str, object] = {"columns": look.columns_for(plan)}
    outline = None if job.subject.split.ready else look.outline
    if outline:
        noted["outline"] = to_jsonable_python(outline)
        noted["plan"] = replace(plan, file_column=outline.file_column or plan.file_column).to_json()
    with transaction.atomic():
        locks.competition(job.subject.pk)
        if leases.held(job).exists():
            Split.objects.filter(competition=job.subject).update(**noted)
    taken = [file.name for file in attached if file.name.lower() in examples.ZIPS]
    if outline and outline.file_column and taken:
        raise InvalidFile(f"The split needs the name {taken[0]}. Remove the attached file.")


def _release(competition: Competition, made: Path, *, name: str, path: str) -> DataFile:
    files.link_or_put(files.store(), path, made)
    return DataFile(
        competition=competition,
        name=name,
        kind=DataFile.Kind.GENERATED,
        path=path,
        size=made.stat().st_size,
        status=DataFile.Status.RELEASED,
    )


def add_noise(revision: Revision, report: splitting.Report, offered: Iterable[DataFile]) -> None:
    """Set the revision's noise levels, if a train table is released to estimate them from."""
    rows = {part.name: part.rows for part in report.parts}
    sizes, groups = [rows["public"], rows["private"]], None
    if report.drawn_by != "rows":
        groups = vault.load_groups(revision.released_folder).train
        if groups is None:  # A ready split whose train table cannot show what the groups add.
            return
    for file in offered:
        if file.name.lower() == downloads.TRAIN:
            # The train table of a ready split need not be one that a model can be fitted to.
            with suppress(InvalidFile), files.local_path(files.store(), file.path) as train:
                levels = noise_level(revision.task, train, rows=sizes, groups=groups)
                revision.public_noise, revision.private_noise = levels


def _constant_baseline(competition: Competition, sample: Path) -> Submission:
    with sample.open("rb") as content:
        file, staff = File(content), competition.teams.get(is_staff=True)
        return Submission(
            competition=competition,
            team=staff,
            sent_in=staff,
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
    verdicts: attachment_check.Verdicts,
) -> None:
    competition = locks.competition_and_teams(job.subject.pk)
    leases.finish(job)
    data_files.withdraw(competition.files.exclude(kind=DataFile.Kind.ATTACHED))
    outdated = competition.submissions.all()
    if competition.split.ready:  # Its ids stay, so what staff have sent is scored again.
        outdated = outdated.filter(baseline=CONSTANT, author=None)
    dispatch.purge(
        *outdated.values_list("path", flat=True),
        *competition.revisions.values_list("folder", flat=True),
    )
    outdated.delete()
    competition.revisions.all().delete()
    revision.save()
    DataFile.objects.bulk_create(generated)
    Split.objects.filter(competition=competition).update(report=to_jsonable_python(report))
    competition.revision, competition.phase = revision, Phase.DRAFT
    competition.save(update_fields=["revision", "phase"])
    baseline.save()
    for submission in competition.submissions.order_by("pk"):
        dispatch.evaluate(submission, revision_id=revision.pk)
    attachment_check.record_for_new_labels(competition, verdicts)
    if not any(file.kind == DataFile.Kind.ARCHIVE for file in generated):
        dispatch.start(Job.Kind.PACK, competition)
