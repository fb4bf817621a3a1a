"""The job that turns stored statistics into charts and sentences, with the teams' current names."""

from collections.abc import Callable, Iterator

from django.core.files.base import ContentFile
from django.db import transaction

from competition.core.actions import locks
from competition.core.jobs import leases
from competition.debrief.jobs.edition import Edition
from competition.debrief.rules import lessons
from competition.debrief.rules.contents import Chart, Contents, Statistics
from competition.debrief.rules.facts import Facts
from competition.infra import dispatch, files, sheets
from competition.models import Debrief, Job


def draw(job: Job) -> None:
    edition = Edition(job.subject)
    debrief = Debrief.objects.filter(reveal=edition.reveal).first()
    if debrief is None or not edition.is_complete():
        leases.finish(job)  # The statistics are still to come, and will queue their charts.
    elif debrief.statistics is None:
        with transaction.atomic():
            leases.finish(job)
            if not dispatch.under_way(job.subject, Job.Kind.DEBRIEF):
                dispatch.start(Job.Kind.DEBRIEF, job.subject)
    else:
        _commit(job, edition, _contents(job, edition, Statistics.from_json(debrief.statistics)))


def _contents(job: Job, edition: Edition, statistics: Statistics) -> Contents:
    # A job and each attempt at it have a folder of their own, so a stale one overwrites nothing.
    folder = f"{job.subject.folder}/debrief/{job.pk}/{job.attempt}"
    if not edition.results:
        return Contents(folder, 0, 0, [], statistics.similar)
    facts = edition.facts(statistics)
    shown = lessons.lessons(facts)
    # All are drawn before one is stored, so that a job that is stopped leaves no files.
    for name, content in list(_files(shown, facts, leases.progress_reporter(job))):
        files.store().save(f"{folder}/{name}", ContentFile(content))
    charts = [Chart(one.name, one.title, one.sentence, one.reading) for one in shown]
    return Contents(folder, len(facts.teams), len(facts.submissions), charts, statistics.similar)


def _files(
    shown: list[lessons.Lesson], facts: Facts, report: Callable[[float], None]
) -> Iterator[tuple[str, bytes]]:
    # Importing matplotlib is slow, and most worker processes never draw.
    from competition.debrief.jobs import charts

    for done, lesson in enumerate(shown):
        report(done / len(shown))
        sheet = sheets.as_csv(f"{lesson.name}.csv", [lesson.columns, *lesson.rows])
        yield sheet.name, sheet.content
        yield from charts.images(lesson, facts)


@transaction.atomic
def _commit(job: Job, edition: Edition, contents: Contents) -> None:
    competition = locks.competition(job.subject.pk)
    leases.finish(job)
    if dispatch.is_outdated(job) or not edition.is_current(competition):
        dispatch.purge(contents.folder)
        return
    Debrief.objects.filter(reveal=edition.reveal).update(data=contents.to_json())
    # In 0.2.0 and earlier, the job of the statistics also drew the charts.
    earlier = competition.jobs.filter(kind__in=(Job.Kind.DEBRIEF, Job.Kind.CHARTS), pk__lt=job.pk)
    dispatch.purge(*(f"{competition.folder}/debrief/{old.pk}" for old in earlier))
