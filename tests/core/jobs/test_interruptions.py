"""Jobs that meet a full disk, a crash or the deletion of their competition."""

import errno

import pytest
from django.core.files.storage import storages
from django.utils import timezone

from competition.core.actions import deletion, drafts, repairs
from competition.core.jobs import data_zip, handlers, leases, predictions, private_scores, score
from competition.core.jobs.reveal import Publication
from competition.core.rules import attempts
from competition.debrief.jobs import debrief
from competition.infra import dispatch, files
from competition.models import Job, payloads
from scoring.metrics import Params
from scoring.splitting import Plan
from tests.world import Contest, upload, work

pytestmark = pytest.mark.usefixtures("db", "noon")


def full_disk(*arguments, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


def stored(folder, *aliases):
    return {name for alias in aliases for name in files.walk(storages[alias], folder)}


def solutions_on_the_web(contest):
    return {name for name in stored(contest.competition.folder, "default") if "solution" in name}


def rescore(contest):
    repairs.rescore(contest.staff, metric="f1", params=Params(), labels=None, reason="x")


def test_a_split_that_does_not_fit_ends_with_a_message_and_gives_the_room_back(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(data_zip, "build", full_disk)
        contest = Contest(launch=False)

    draft = contest.competition
    assert (draft.phase, draft.problems) == ("invalid", [leases.NO_ROOM])
    assert stored(draft.folder, "default", "vault") == {
        f"{draft.folder}/source",
        f"{draft.folder}/source.sha256",
    }
    drafts.split_again(contest.staff, Plan.from_json(draft.split.plan))
    work()
    assert contest.competition.phase == "draft"


def test_a_submission_outlasts_a_full_disk_and_is_charged_once(contest, monkeypatch):
    seat = contest.join("student")
    sent = contest.send("student")

    with monkeypatch.context() as patch:
        patch.setattr(predictions, "read", full_disk)
        for _ in range(2 * leases.MAX_DEATHS):
            score.evaluate(sent.evaluations.get().pk)
    work()

    assert contest.entry(sent).status == "scored"
    assert attempts.attempts(seat.competition, seat.team, now=timezone.now()).left == 4


def test_the_solution_reaches_the_webs_storage_only_after_its_board(contest, monkeypatch):
    publish, seen = Publication.publish, []

    def watched(*arguments):
        seen.append(len(solutions_on_the_web(contest)))
        return publish(*arguments)

    monkeypatch.setattr(Publication, "publish", watched)
    contest.reveal()
    rescore(contest)
    work()

    assert (seen, len(solutions_on_the_web(contest))) == ([0, 1], 2)


def test_a_copy_of_the_solution_that_was_interrupted_is_made_by_the_next_job(contest, monkeypatch):
    release, steps = private_scores.release_solution, [full_disk]
    monkeypatch.setattr(private_scores, "release_solution", lambda r: (steps or [release]).pop()(r))

    contest.reveal()

    assert (steps, len(solutions_on_the_web(contest))) == ([], 1)


@pytest.mark.parametrize(
    ("kind", "module", "step"),
    [(Job.Kind.DEBRIEF, debrief, "_commit"), (Job.Kind.PACK, data_zip, "build")],
)
def test_a_competition_deleted_under_a_job_leaves_no_files(
    contest, monkeypatch, kind, module, step
):
    contest.reveal()
    folder, go_on = contest.competition.folder, getattr(module, step)

    def deleted_first(*arguments):
        deletion.delete_competition(contest.staff, confirm=contest.slug)
        work()
        files.store().save(f"{folder}/written/after-the-purge", upload("A chart"))
        return go_on(*arguments)

    monkeypatch.setattr(module, step, deleted_first)
    handlers.run(dispatch.start(kind, contest.competition).pk)
    work()

    assert stored(folder, "default", "inbox", "vault") == set()


def test_a_zip_of_the_data_is_not_finished_once_a_later_one_is_queued(contest, monkeypatch):
    build, before = data_zip.build, stored(contest.competition.folder, "default")

    def queued_again(*arguments):
        dispatch.start(Job.Kind.PACK, contest.competition)
        return build(*arguments)

    monkeypatch.setattr(data_zip, "build", queued_again)
    job = dispatch.start(Job.Kind.PACK, contest.competition)
    handlers.run(job.pk)

    assert Job.objects.get(pk=job.pk).status == "done"
    assert stored(contest.competition.folder, "default") == before


def test_jobs_that_0_1_0_had_queued_are_still_understood():
    params = {"positive": "yes", "beta": 2.0, "k": 5, "quantile": 0.5}
    rescore = payloads.Rescore.model_validate({"metric": "fbeta", "params": params, "labels": None})

    assert (rescore.params.positive, rescore.params.beta) == ("yes", 2.0)
    assert payloads.Prepare.model_validate({}).upload is None
    assert payloads.Purge.model_validate({"paths": ["a"]}).competition is None
