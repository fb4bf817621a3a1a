"""Rescoring: all submissions are scored under a new revision, which then replaces the old one."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import Truncator

from competition.core.actions import data_files, locks, standings
from competition.core.jobs import (
    attachment_check,
    constant_baseline,
    leases,
    prepare,
    private_scores,
    score,
    vault,
)
from competition.core.jobs.reveal import Publication
from competition.core.reads import lost_files
from competition.core.rules import downloads, facts, schedule
from competition.core.rules.placement import Placement
from competition.infra import dispatch, files
from competition.models import (
    WAITING,
    AuditEvent,
    Competition,
    Evaluation,
    Job,
    Revision,
    Status,
    payloads,
)
from scoring.corrections import revise, undefined_metrics
from scoring.splitting import Plan
from scoring.splitting.sources.corrected import Original
from scoring.tables.errors import InvalidFile

CORRECTION_LENGTH = AuditEvent._meta.get_field("correction").max_length or 0


def rescore(job: Job) -> None:
    competition = job.subject
    old = schedule.revision(competition)
    _discard_later_than(old)  # Left by a killed attempt.
    new, changed, baseline = _make_revision(job, old)
    try:
        attached = list(downloads.attached(competition)) if changed else []
        verdicts = attachment_check.check(new, competition.split.totals, attached)
        switched = False
        while not switched:
            _fill(job, old=old, new=new)
            publication = Publication(new) if schedule.is_revealed(competition) else None
            if publication:
                publication.prepare(competition)
            with transaction.atomic():
                switched = _switch_revision(
                    job, old=old, new=new, publication=publication, changed=changed
                )
                if switched and baseline:
                    baseline.apply(new)
                if switched and changed and downloads.attached(competition).exists():
                    data_files.forget_approvals(competition)
                    attachment_check.record_for_new_labels(competition, verdicts)
                    dispatch.start(Job.Kind.PACK, competition)
    except (InvalidFile, OSError):
        _discard_later_than(old)
        raise
    private_scores.release_solution(new)


@transaction.atomic
def _discard_later_than(old: Revision) -> None:
    competition = locks.competition(old.competition_id)
    unused = competition.revisions.filter(pk__gt=competition.revision_id)
    dispatch.purge(*unused.values_list("folder", flat=True))
    unused.delete()


def _make_revision(
    job: Job, old: Revision
) -> tuple[Revision, int, constant_baseline.Replacement | None]:
    """Store the new key. Return its revision, the count of changed labels and the new baseline."""
    competition = job.subject
    folder = files.new_path(competition, "revisions")
    asked = payloads.Rescore.model_validate(job.payload)
    metric, params = asked.metric, asked.params
    params = params.changed(positive=params.positive or old.task.params.positive)
    same_metric = (metric, params) == (old.task.metric_name, old.task.params)
    with ExitStack() as stack:
        enter, labels = stack.enter_context, asked.labels
        out = Path(enter(TemporaryDirectory()))
        has_origin, original = not competition.split.ready, None
        if labels and competition.split.source:
            plan = Plan.from_json(competition.split.plan)
            original = Original(enter(vault.source(competition)), plan)
        revised = revise(
            enter(vault.opened_in(old.folder, vault.SOLUTION)),
            old.task,
            metric=metric,
            params=params,
            corrections=enter(vault.corrections(labels)) if labels else None,
            origin=enter(vault.opened_in(old.released_folder, vault.ORIGIN))
            if has_origin
            else None,
            train=None if same_metric else enter(constant_baseline.train_table(competition, old)),
            out=out,
            encoding=competition.split.plan.get("encoding"),
            original=original,
        )
        vault.store_hidden_files(folder, out)
        new = Revision(
            competition=competition,
            task_json=revised.task.to_json(),
            folder=folder,
            released_folder=old.released_folder,
            undefined_metrics=undefined_metrics(out / vault.SOLUTION, revised.task),
        )
        if same_metric:  # The noise level comes from the train table, which no correction changes.
            new.public_noise, new.private_noise = old.public_noise, old.private_noise
        else:
            prepare.add_noise(new, competition.split.totals, downloads.offered(competition))
        new.save()
        return (
            new,
            revised.changed,
            constant_baseline.replacement(competition, new, out / downloads.SAMPLE),
        )


def _not_carried_over(*, old: Revision, new: Revision) -> QuerySet[Evaluation]:
    return old.evaluations.exclude(submission__evaluations__revision=new).order_by("submission")


def _fill(job: Job, *, old: Revision, new: Revision) -> None:
    """Score under the new revision all that the old one has scored, in order of receipt."""
    scored = _not_carried_over(old=old, new=new).filter(status=Status.DONE)
    Evaluation.objects.bulk_create(
        Evaluation(submission_id=pk, revision=new)
        for pk in scored.values_list("submission", flat=True)
    )
    waiting = new.evaluations.filter(status__in=WAITING).order_by(*score.RECEIPT_ORDER)
    pending = list(waiting.values_list("pk", flat=True))
    report = leases.progress_reporter(job)
    placed = Placement(facts.load(job.subject)) if job.subject.ladder else None
    for done, pk in enumerate(pending):
        score.evaluate(pk, placed)
        report(done / len(pending))
    leases.require_held(job)
    unscored = new.evaluations.filter(status__in=(Status.REJECTED, Status.FAILED))
    # A submission whose file is lost stays failed, and is scored when the file is restored.
    if lost := unscored.exclude(
        submission__in=lost_files.unscorable_submissions(new.competition_id)
    ):
        raise InvalidFile(
            f"Nothing has changed, because {len(lost)} scored submissions would lose their score. "
            f"Submission {lost[0].submission_id}: {' '.join(lost[0].problems)}"
        )


@transaction.atomic
def _switch_revision(
    job: Job, *, old: Revision, new: Revision, publication: Publication | None, changed: int
) -> bool:
    """Switch to the new revision if it is complete. Otherwise return False."""
    competition = locks.competition_and_teams(job.subject.pk)
    rest = list(_not_carried_over(old=old, new=new).select_related("submission"))
    unfinished = new.evaluations.filter(status__in=WAITING).exists()
    if unfinished or any(evaluation.status == Status.DONE for evaluation in rest):
        return False
    standings.refresh(new)
    if publication and not publication.publish(competition):
        return False
    leases.finish(job)
    for evaluation in rest:
        if evaluation.status in WAITING:
            dispatch.evaluate(evaluation.submission, revision_id=new.pk)
        else:
            new.evaluations.create(
                submission=evaluation.submission,
                status=evaluation.status,
                problems=evaluation.problems,
                cause=evaluation.cause,
            )
    old.evaluations.filter(status__in=WAITING).delete()
    competition.revision = new
    competition.save(update_fields=["revision"])
    _record(job, competition, old=old, changed=changed)
    return True


def _scores(revision: Revision) -> set[tuple[int, float | None]]:
    scored = revision.evaluations.filter(status=Status.DONE)
    return set(scored.values_list("submission", "public_score"))


def _notice(*, old: Revision, new: Revision, changed: int) -> str:
    """The notice for participants, or empty text if nothing has changed."""
    before, after = old.task, new.task
    ways = ["with corrected labels"] if changed else []
    if before.metric_name != after.metric_name:
        ways.append(f"by {after.metric.title}")
    elif any(getattr(before.params, p) != getattr(after.params, p) for p in after.metric.params):
        ways.append("with other settings of the metric")
    if ways:
        return f"Everything was rescored {' and '.join(ways)}."
    # A plug-in's metric may have been fixed under its old name.
    return "Everything was rescored." if _scores(old) != _scores(new) else ""


def _record(job: Job, competition: Competition, *, old: Revision, changed: int) -> None:
    new, revealed = schedule.revision(competition), schedule.is_revealed(competition)
    notice = _notice(old=old, new=new, changed=changed)
    AuditEvent.objects.create(
        competition=competition,
        actor=job.requested_by,
        text=f"Rescored everything by {new.task.metric.title}. Labels changed: {changed}.",
        correction=Truncator(notice).chars(CORRECTION_LENGTH) if revealed else "",
    )
    if notice and not revealed:
        competition.announcements.create(text=notice)
