import zipfile
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from competition.core.actions import attachments, drafts, lifecycle
from competition.core.reads import boards
from competition.errors import Conflict, Forbidden, NotFound, Refused
from competition.infra import files
from competition.models import Upload
from scoring.splitting import Plan
from tests.world import Contest, later, person, table, upload, work

pytestmark = pytest.mark.django_db


def plan_of(contest):
    return Plan.from_json(contest.competition.split.plan)


def zipped(contest):
    with files.store().open(contest.competition.files.get(name="data.zip").path) as file:
        return set(zipfile.ZipFile(file).namelist())


def test_the_table_moves_from_the_inbox_to_the_vault_and_staff_see_totals():
    data = table().astype({"label": object})
    data.loc[:9, "label"] = ""
    before = set(files.walk(files.inbox(), ""))

    contest = Contest(data=data, launch=False, plan={"shares": (80, 10, 10)})

    report = contest.competition.split.report
    assert ([part["rows"] for part in report["parts"]], report["left_out"]) == ([152, 19, 19], 10)
    assert set(files.walk(files.inbox(), "")) == before
    assert "label" not in contest.released("test.csv")
    assert zipped(contest) == {"train.csv", "test.csv", "sample_submission.csv", "folds.csv"}


def test_a_constant_baseline_is_there_from_the_start():
    contest = Contest(launch=False, metric="roc_auc")

    (baseline,) = boards.Board(contest.staff, boards.Part.PUBLIC).baselines()

    assert (baseline.name, baseline.score) == ("Constant prediction", 0.5)


def test_only_its_owner_sees_an_upload_and_an_unused_one_expires():
    own = drafts.upload_table(person("organizer", organizer=True), upload(table()))
    with pytest.raises(NotFound):
        drafts.own_upload(person("colleague", organizer=True), own.pk)
    with pytest.raises(Forbidden):
        drafts.upload_table(person("student"), upload(table()))

    with later(days=2):
        work()

    assert not Upload.objects.exists()
    assert not files.inbox().exists(own.path)


def test_a_split_without_a_defined_metric_is_refused_with_the_reason_and_can_be_mended():
    data = table().assign(label=[1] + [0] * 199)
    contest = Contest(data=data, metric="roc_auc", launch=False)
    assert contest.competition.phase == "invalid"
    assert "only one class" in " ".join(contest.competition.problems)
    with pytest.raises(Conflict):
        lifecycle.launch(contest.staff, now=timezone.now())

    drafts.split_again(contest.staff, replace(plan_of(contest), metric="accuracy"))
    work()

    assert (contest.competition.phase, contest.competition.problems) == ("draft", [])


def test_a_new_split_replaces_the_old_one_until_the_launch():
    contest = Contest(launch=False)
    old = contest.competition.revision.folder

    drafts.split_again(contest.staff, replace(plan_of(contest), drop=("amount",)))
    work()

    assert list(contest.released("test.csv")) == ["id", "row", "x"]
    assert list(files.walk(files.store(), old)) == []
    lifecycle.launch(contest.staff, now=timezone.now())
    with pytest.raises(Conflict):
        drafts.split_again(contest.staff, plan_of(contest))


def test_attached_files_get_safe_names_and_join_the_zip(contest):
    attachments.attach(contest.staff, [upload(b"pixels", "My Images (1).tar.gz")])
    work()
    assert "My-Images-1.tar.gz" in zipped(contest)

    attachments.detach(contest.staff, "My-Images-1.tar.gz")
    work()

    assert "My-Images-1.tar.gz" not in zipped(contest)


def test_the_labelled_table_cannot_be_attached_nor_a_released_file_replaced(contest):
    with pytest.raises(Refused, match="hidden labels"):
        attachments.attach(contest.staff, [upload(contest.data, "all.csv")])
    with pytest.raises(Refused, match="taken"):
        attachments.attach(contest.staff, [upload("a", "test.csv")])


def test_a_copy_has_the_rules_the_files_and_nobody_in_it():
    contest = Contest(daily_limit=3, overview="Hello")
    attachments.attach(contest.staff, [upload(b"pixels", "images.zip")])
    contest.join("student")
    now = timezone.now()
    again = {"slug": "next", "title": "Next", "closes_at": now + timedelta(days=90), "now": now}
    with pytest.raises(Conflict, match="once it is revealed"):
        drafts.copy(contest.staff, **again)
    contest.reveal()

    drafts.copy(contest.staff, **again)
    work()

    contest.slug = "next"
    copy = contest.competition
    assert (copy.phase, copy.daily_limit, copy.overview) == ("draft", 3, "Hello")
    assert "images.zip" in zipped(contest)
    assert copy.participants.count() == 1
