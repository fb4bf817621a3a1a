import gzip
import io
import zipfile
from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from competition.core.actions import attachments, drafts, lifecycle
from competition.core.jobs import attachment_check
from competition.errors import Conflict, TooLarge
from competition.http import size_limits
from competition.infra import files
from competition.models import DataFile, Job
from scoring.splitting import Plan
from tests.world import Contest, api, browser, person, table, upload, work

pytestmark = pytest.mark.django_db
API = "/api/v1/competitions/contest"
ROWS = table(400).drop(columns="amount")
TRAIN, HIDDEN = ROWS[:200], ROWS[200:].assign(Usage=["Public", "Private"] * 100).sort_values("row")


def ready(*extra):
    contest, now = Contest.__new__(Contest), timezone.now()
    contest.slug, contest.target, contest.organizer = "contest", "label", "organizer"
    drafts.create(
        drafts.upload_table(person("organizer", organizer=True), upload(HIDDEN.drop(columns="x"))),
        slug="contest",
        plan=Plan(("label",), "accuracy"),
        ready=True,
        attached=[upload(TRAIN, "train.csv"), upload(HIDDEN[["row", "x"]], "test.csv"), *extra],
        now=now,
        title="A contest",
        closes_at=now + timedelta(days=7),
    )
    work()
    return contest


def launch(contest):
    lifecycle.launch(contest.staff, now=timezone.now(), accept=["order_leak", "id_leak"])


def attach(contest, content, name):
    attachments.attach(contest.staff, [upload(content, name)])


def statuses():
    listed = api(person("organizer")).get(f"{API}/attachments/").json()["results"]
    return {file["name"]: file["status"] for file in listed}


def within_reach(name):
    """The ways in which the student learns of the file, or gets it."""
    client, pages = api(person("student")), browser(person("student"))
    packed = client.get(f"{API}/files/data.zip")
    ways = {
        "list": name in str(client.get(f"{API}/files/").json()),
        "api": client.get(f"{API}/files/{quote(name)}").status_code == 200,
        "data": name in pages.get("/c/contest/data/").text,
        "page": pages.get(f"/c/contest/files/{quote(name)}").status_code == 200,
        "zip": packed.status_code == 200
        and name in zipfile.ZipFile(io.BytesIO(packed.getvalue())).namelist(),
    }
    return {way for way, works in ways.items() if works}


EVERY_WAY = {"list", "api", "data", "page", "zip"}


def test_a_file_is_held_until_it_is_checked_and_the_old_zip_is_served_meanwhile():
    contest = Contest()
    contest.join("student")
    attach(contest, b"%PDF-1.7", "说明.pdf")
    attach(contest, gzip.compress(contest.data[::-1].to_csv().encode()), "notes.bin")

    assert within_reach("说明.pdf") == within_reach("notes.bin") == set()
    assert within_reach("train.csv") == EVERY_WAY
    assert "Being checked" in browser(person("organizer")).get("/c/contest/manage/").text
    work()

    assert statuses() == {"说明.pdf": "released", "notes.bin": "refused"}
    assert (within_reach("说明.pdf"), within_reach("notes.bin")) == (EVERY_WAY, set())
    assert "labels of test rows" in browser(person("organizer")).get("/c/contest/manage/").text
    assert api(person("organizer")).get(f"{API}/files/notes.bin").status_code == 409
    sent = api(person("student")).get(f"{API}/files/{quote('说明.pdf')}")
    assert quote("说明.pdf") in sent["Content-Disposition"]

    attachments.detach(contest.staff, "notes.bin")
    assert within_reach("说明.pdf") == EVERY_WAY
    attachments.detach(contest.staff, "说明.pdf")
    assert within_reach("说明.pdf") == set()


def test_a_file_is_checked_against_a_table_that_is_mostly_empty():
    features = {f"x{n}": [n if row % 50 == n else None for row in range(200)] for n in range(50)}
    contest = Contest(data=table(200)[["label"]].assign(**features), launch=False)
    attach(contest, b"%PDF-1.7", "notes.pdf")

    work()

    assert statuses() == {"notes.pdf": "released"}


def test_a_new_split_checks_the_files_again():
    contest = Contest(launch=False)
    attach(contest, contest.released("train.csv"), "old.csv")
    work()
    assert statuses() == {"old.csv": "released"}

    drafts.split_again(contest.staff, Plan(("label",), "accuracy"))
    work()
    launch(contest)
    contest.join("student")

    assert statuses() == {"old.csv": "refused"}
    assert within_reach("old.csv") == set()


def test_files_that_come_and_go_during_a_split_are_not_missed(monkeypatch):
    contest, check = Contest(launch=False), attachment_check.check
    attach(contest, "Read me.", "gone.txt")
    drafts.split_again(contest.staff, Plan(("label",), "accuracy"))

    def interrupted(*arguments):
        monkeypatch.undo()
        verdicts = check(*arguments)
        attachments.detach(contest.staff, "gone.txt")
        attach(contest, contest.data[::-1], "late.csv")
        return verdicts

    monkeypatch.setattr(attachment_check, "check", interrupted)
    work()
    launch(contest)
    contest.join("student")

    assert statuses() == {"late.csv": "refused"}
    assert within_reach("gone.txt") == within_reach("late.csv") == set()
    assert within_reach("train.csv") == EVERY_WAY


def test_a_ready_split_is_guarded_before_and_after_its_launch():
    contest = ready(upload(HIDDEN[["row", "label"]], "key.dat"))
    assert (contest.competition.phase, statuses()["key.dat"]) == ("invalid", "refused")
    attachments.detach(contest.staff, "key.dat")
    work()
    launch(contest)
    contest.join("student")

    attach(contest, HIDDEN[["x", "label"]][:80], "train2.csv")
    attach(contest, TRAIN[:150], "fewer.csv")
    work()

    assert (within_reach("train2.csv"), within_reach("fewer.csv")) == (set(), EVERY_WAY)


def test_a_ready_draft_keeps_its_baselines():
    contest = ready()
    contest.submit("organizer", baseline="Forest", public_wrong=10)

    attach(contest, "Read me.", "notes.txt")
    work()

    scored = contest.competition.revision.evaluations.filter(status="done")
    assert sorted(row.submission.baseline for row in scored) == ["Constant prediction", "Forest"]


def test_files_that_an_earlier_version_released_are_checked_and_none_is_lost():
    contest = ready()
    for name, content in {"key.csv": HIDDEN, "lost.txt": "Hello"}.items():
        (row,) = attachments.store(
            contest.competition, contest.competition.split, [upload(content, name)]
        )
        row.competition = contest.competition
        row.save()
    files.store().delete(row.path)
    DataFile.objects.update(status="checking")  # As the new column is filled.
    migration = import_module("competition.migrations.0003_convert_data")

    migration.check_attached_files(apps, SimpleNamespace(connection=connection))

    with pytest.raises(Conflict, match=r"test\.csv is being checked"):
        launch(contest)
    work()
    assert list(statuses().values()) == ["released", "released", "refused", "refused"]
    assert files.store().exists(contest.competition.files.get(name="key.csv").path)
    assert contest.competition.files.get(name="data.zip").status == "released"
    assert not Job.objects.exclude(status="done").exists()


def test_a_sample_over_the_submission_limit_is_said_and_never_launches(settings):
    settings.MAX_SUBMISSION_BYTES = 100
    contest = Contest(launch=False)

    assert (
        "The sample submission has" in browser(person("organizer")).get("/c/contest/manage/").text
    )
    with pytest.raises(Conflict, match="up to 100 bytes"):
        launch(contest)


def test_ready_files_on_the_page_may_be_as_large_as_a_table(settings):
    size_limits.require_size(settings.MAX_TABLE_BYTES, path="/new/7/", has_credentials=True)
    with pytest.raises(TooLarge):
        size_limits.require_size(settings.MAX_TABLE_BYTES, path="/new/7/", has_credentials=False)


@pytest.mark.parametrize(
    ("given", "kept"),
    [("हिन्दी.pdf", "हिन्दी.pdf"), ("😀.pdf", "file.pdf"), ("字" * 99 + ".pdf", "字" * 78 + ".pdf")],
)
def test_a_name_keeps_its_letters_and_its_suffix(given, kept):
    attach(Contest(), b"%PDF-", given)

    assert list(statuses()) == [kept]
