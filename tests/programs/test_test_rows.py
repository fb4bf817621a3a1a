"""Test rows that do not come from a split of the competition's own: a copy's, and a ready one's."""

import io
import zipfile
from datetime import timedelta

import pandas as pd
import pytest
from django.utils import timezone

from competition.core.actions import attachments, drafts, lifecycle
from competition.core.rules import downloads, findings
from competition.errors import Conflict
from competition.infra import files
from competition.programs.jobs import inputs
from scoring.splitting import Plan
from tests.core.test_sources import contest_of
from tests.programs.test_flow import send, unpacked
from tests.world import Contest, person, table, upload, work

pytestmark = pytest.mark.usefixtures("real_sandbox")

ROWS = table().rename(columns={"row": "id"})
TRAIN, TEST = ROWS[:120], ROWS[120:]
FILES = {"train.csv": TRAIN, "test.csv": TEST[["id", "x"]]}


def copy_next(contest):
    contest.reveal()
    now, slug = timezone.now(), f"{contest.slug}-next"
    drafts.copy(contest.staff, slug=slug, title="Next", closes_at=now + timedelta(1), now=now)
    work()
    contest.slug = slug


def take(contest, takes):
    lifecycle.edit(contest.staff, now=timezone.now(), takes=takes)
    work()


def blocking(contest):
    return [finding.kind for finding in findings.blocking(contest.competition)]


def ready(attached=FILES):
    contest, now = Contest.__new__(Contest), timezone.now()
    contest.slug, contest.organizer = "ready", "organizer"
    solution = TEST[["id", "label"]].assign(Usage="Private")
    solution.loc[TEST.sample(40, random_state=0).index, "Usage"] = "Public"
    drafts.create(
        drafts.upload_table(person("organizer", organizer=True), upload(solution)),
        slug="ready",
        plan=Plan(("label",), "accuracy"),
        ready=True,
        attached=[upload(content, name) for name, content in attached.items()],
        now=now,
        title="Ready",
        closes_at=now + timedelta(days=1),
        takes="code",
    )
    work()
    return contest


def test_a_copy_whose_test_rows_were_once_released_is_held_up(contest):
    copy_next(contest)
    assert blocking(contest) == []
    take(contest, "code")

    with pytest.raises(Conflict, match="an earlier class could download"):
        lifecycle.launch(contest.staff, now=timezone.now())
    lifecycle.launch(contest.staff, now=timezone.now(), accept=["test_released"])
    copy_next(contest)
    assert blocking(contest) == ["test_released"]


def test_a_ready_split_takes_programs_and_so_does_its_copy():
    # In a form of its own, with a row that has no label and a column that test.csv lacks.
    train = TRAIN.rename(columns={"id": "ID"}).to_csv(index=False, sep=";") + "extra;0.5;;1\n"
    contest = ready(FILES | {"train.csv": train})
    lifecycle.launch(contest.staff, now=timezone.now())
    contest.join("ann")
    sent = send(contest, "ann")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("notes.txt", "More data")
        archive.writestr("more.csv", FILES["test.csv"].to_csv(index=False))
    work()

    store = files.store()
    for name in files.walk(store, contest.competition.folder):
        with store.open(name) as file:
            assert f"{TEST.id[120]},{TEST.x[120]}".encode() not in unpacked(file.read())
    attachments.attach(contest.staff, [upload(packed.getvalue(), "more.zip")])
    work()
    assert "rows of the test set" in contest.competition.files.get(name="more.zip").problems[0]
    attachments.detach(contest.staff, "more.zip")
    public = contest.solution().query("Usage == 'Public'").merge(TEST)
    right = ((public.x > 0) == public.label).mean()
    assert contest.entry(sent).public_score == pytest.approx(right)

    copy_next(contest)
    assert (contest.competition.phase, blocking(contest)) == ("draft", [])
    assert not contest.competition.files.filter(name="test.csv").exists()
    take(contest, "predictions")
    assert list(contest.released("test.csv").id) == list(TEST.id)
    assert blocking(contest) == ["test_released"]


@pytest.mark.parametrize(
    ("attached", "problem"),
    [
        ({"train.csv": TRAIN}, "needs the tables"),
        (FILES | {"test-pictures.txt": "a"}, "remove “test-pictures.txt”"),
        (FILES | {"train.csv": TRAIN.drop(columns="x")}, "train.csv lacks “x”"),
        (FILES | {"train.csv": pd.concat([TRAIN, FILES["test.csv"]])}, "rows of the test set"),
        (FILES | {"more.csv": TEST[["x"]]}, "rows of the test set"),
    ],
)
def test_a_ready_split_that_does_not_suit_programs_is_refused(attached, problem):
    assert problem in ready(attached).competition.problems[0]


def test_other_files_of_a_ready_split_may_hold_test_examples():
    assert blocking(ready(FILES | {"notes.txt": "Anything"})) == ["test_released"]


def test_a_few_test_rows_are_held_and_reach_no_program(tmp_path):
    contest = ready({"Train.csv": TRAIN, "Test.csv": FILES["test.csv"]})
    attachments.attach(contest.staff, [upload(TEST[["id", "x"]][:2], "few.csv")])
    work()

    inputs.lay_out_trial(contest.competition, tmp_path / "input")

    assert contest.competition.files.get(name="few.csv").status == "held"
    laid_out = {path.name for path in (tmp_path / "input").iterdir()}
    assert ("train.csv" in laid_out, laid_out & {"few.csv", "Test.csv"}) == (True, set())


@pytest.mark.parametrize("form", ["conll", "squad", "aligned", "libsvm", "npz"])
def test_a_competition_for_programs_releases_no_test_example_in_any_form(form):
    def test_files(contest):
        return {f.name for f in downloads.offered(contest.competition) if f.name.startswith("test")}

    assert len(test_files(contest_of(form, launch=False))) == 2
    assert not test_files(contest_of(form, slug="programs", takes="code", launch=False))
