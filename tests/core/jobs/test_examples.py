"""A competition whose examples are files, through the rest of its life."""

import io
from datetime import timedelta
from types import SimpleNamespace

import nbformat
import pandas as pd
import pytest
from django.core.files.storage import storages
from django.core.management import call_command
from django.utils import timezone

from competition.core.actions import attachments, deletion, drafts, repairs
from competition.infra import files
from competition.models import Competition
from scoring.metrics import Params
from tests.tabs import Tab
from tests.world import Contest, api, browser, person, upload, work
from tests.zips import class_folders, tone, unzipped, with_table, zipped

pytestmark = pytest.mark.usefixtures("db", "noon")
FILES = class_folders()


def fetched(slug, name):
    return browser(person("organizer")).get(f"/c/{slug}/files/{name}").getvalue()


def contents(slug, name):
    return set(unzipped(fetched(slug, name)).values())


def test_by_api_the_question_about_folders_is_answered_on_the_page():
    test = class_folders(5, "test/", seed=1)
    data = upload(zipped(class_folders(5, "train/") | test), "d.zip")
    closes = (timezone.now() + timedelta(7)).isoformat()
    fields = {"slug": "d", "title": "D", "target": "colour", "metric": "accuracy"}
    organizer = person("organizer", organizer=True)
    api(organizer).post("/api/v1/competitions/", {"data": data, "closes_at": closes, **fields})
    work()
    assert "What do they mean?" in Competition.objects.get().problems[0]

    Tab(browser(organizer), "/c/d/manage/split/").send("part_folders", part_folders="keep")
    work()

    assert contents("d", "test.zip") == set(test.values())
    assert fetched("d", "train.csv").startswith(b"id,file,colour")


def test_splitting_again_replaces_the_zips_and_deleting_leaves_nothing():
    contest = Contest(data=zipped(FILES), launch=False)
    folder = contest.competition.folder
    stored = len(list(files.walk(files.store(), folder)))

    Tab(browser(person("organizer")), "/c/contest/manage/split/").send("target", shares="80/10/10")
    work()

    assert len(contents("contest", "train.zip")) == 48
    assert len(list(files.walk(files.store(), folder))) == stored
    deletion.delete_competition(contest.staff, confirm="contest")
    work()
    assert not [
        name for area in ("default", "vault") for name in files.walk(storages[area], folder)
    ]


def test_previews_are_for_those_who_may_have_the_data():
    contest = Contest(data=zipped(FILES), opens_at=timezone.now() + timedelta(1))
    contest.join("student")

    answers = [
        browser(person(name)).get("/c/contest/files/_preview-1.png").status_code
        for name in ("organizer", "student", "stranger")
    ]

    assert answers == [200, 403, 404]


def test_neither_the_files_nor_their_table_can_be_attached():
    source = with_table(FILES)
    contest = Contest(data=zipped(source))
    renamed = {f"all/{path[0]}/{n}.jpg": data for n, (path, data) in enumerate(FILES.items())}
    offered = {
        "again.zip": zipped(renamed),
        "labels.csv": source["labels.csv"],
        "other.zip": zipped(class_folders(3, seed=9)),
    }

    attachments.attach(contest.staff, [upload(data, name) for name, data in offered.items()])
    work()

    statuses = [contest.competition.files.get(name=name).status for name in offered]
    assert statuses == ["refused", "refused", "held"]


@pytest.mark.parametrize("table", [False, True])
def test_a_correction_carries_over_to_a_copy_in_which_train_stays_train(table):
    source = with_table(FILES) if table else FILES
    contest = Contest(data=zipped(source))
    if table:
        labels = pd.read_csv(io.StringIO(source["labels.csv"]))
    else:
        labels = contest.solution().drop(columns="Usage")
    labels = upload(labels.replace({"label": {"red": "green", "green": "red"}}))
    repairs.rescore(contest.staff, metric="accuracy", params=Params(), labels=labels, reason="Swap")
    work()
    contest.reveal()
    now = timezone.now()

    drafts.copy(contest.staff, slug="next", title="Next", closes_at=now + timedelta(9), now=now)
    work()

    assert contents("next", "train.zip") == contents("contest", "train.zip")
    contest.slug = "next"
    pictures = contest.released("test.csv").file.map(unzipped(fetched("next", "test.zip")))
    red = [content for path, content in FILES.items() if path.startswith("red")]
    assert set(contest.solution().label[pictures.isin(red)]) == {"green"}


SOURCES = {
    "img": FILES,
    "audio": {
        f"{pitch}/{n}.wav": tone(pitch, n + pitch) for pitch in (300, 900) for n in range(20)
    },
    "p": {f"{w}/{n}.txt": f"Case {n} was {w} indeed." for w in ("good", "poor") for n in range(45)},
}


@pytest.mark.parametrize("shown", SOURCES)
def test_the_data_page_shows_the_files_and_the_notebook_learns_from_them(
    shown, tmp_path, monkeypatch
):
    contest, sent = Contest(data=zipped(SOURCES[shown])), []
    contest.join("student")
    student = browser(person("student"))
    assert Tab(student, "/c/contest/data/").page.select(f".gallery {shown}")

    def download(slug, folder):
        folder.mkdir()
        for name, content in unzipped(fetched(slug, "data.zip")).items():
            (folder / name).write_bytes(content)

    client = SimpleNamespace(download=download, submit=lambda _, frame, **more: sent.append(frame))
    monkeypatch.setattr("shakeup.Client", lambda server: client)
    monkeypatch.chdir(tmp_path)
    book, names = nbformat.reads(student.get("/c/contest/starter.ipynb").getvalue(), 4), {}
    for cell in book.cells:
        exec(cell.source if cell.cell_type == "code" else "", names)
        if "MODELS" in names:
            names["MODELS"] = {name: names["MODELS"][name] for name in ("Constant", "Linear")}

    contest.submit("student", sent[0])
    assert [score for _, team, score in contest.board() if team == "student"] > [0.8]


def test_the_command_splits_a_zip(tmp_path, capsys):
    (tmp_path / "d.zip").write_bytes(zipped(with_table(FILES)))
    options = ["--target=label", "--metric=accuracy", "--file-column=path", f"--out={tmp_path}"]

    call_command("split", tmp_path / "d.zip", *options)

    assert "folds.csv, train.zip, test.zip. Keep" in capsys.readouterr().out
    assert len(unzipped((tmp_path / "test.zip").read_bytes())) == 24


def test_a_file_is_handed_over_whole_also_a_second_time(tmp_path):
    for name, content in (("first", b"one"), ("second", b"two")):
        (tmp_path / name).write_bytes(content)

        files.link_or_put(files.store(), "handed/over", tmp_path / name)

        (tmp_path / name).unlink()
        with files.local_path(files.store(), "handed/over") as stored:
            assert (stored.read_bytes(), stored.stat().st_mode & 0o777) == (content, 0o600)
