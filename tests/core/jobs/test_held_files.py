import io
import pickle
from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from competition.core.actions import attachments, drafts, repairs
from competition.errors import Conflict, Forbidden, Refused
from competition.models import Competition, DataFile
from scoring.metrics import Params
from scoring.splitting import Plan
from tests.core.jobs.test_attachment_check import (
    API,
    EVERY_WAY,
    HIDDEN,
    attach,
    launch,
    ready,
    statuses,
    within_reach,
)
from tests.scoring.test_accounting import HANDOUT, pdf, word
from tests.tabs import Tab
from tests.world import Contest, api, browser, person, upload, work
from tests.zips import class_folders, unzipped, zipped

pytestmark = pytest.mark.django_db
MANAGE = "/c/contest/manage/"
WORDS = pickle.dumps(["a", "vocabulary"])
PLAN = Plan(("label",), "accuracy")


def holding(contest):
    attach(contest, WORDS, "words.pkl")
    work()
    return contest


def vouch(contest, name="words.pkl"):
    attachments.release(contest.staff, name, reason="Only words")
    work()


def page(address=MANAGE):
    return browser(person("organizer")).get(address).text


def test_a_held_file_reaches_nobody_until_an_organizer_vouches_for_it(contest):
    holding(contest).join("student")
    listing = api(person("student")).post(
        "/api/v1/competitions.CompetitionApiService/ListDataFiles",
        {"competitionName": "contest"},
        content_type="application/json",
    )
    assert (statuses(), within_reach("words.pkl")) == ({"words.pkl": "held"}, set())
    assert ("train.csv" in listing.text, "words.pkl" in listing.text) == (True, False)
    assert "1 unopened file (.pkl)" in page()
    assert "held for an organizer to release: 1" in page("/")

    Tab(browser(person("organizer")), MANAGE).send("release", reason="Only words")
    work()

    assert within_reach("words.pkl") == EVERY_WAY
    event = contest.competition.events.latest("pk")
    assert event.text == "Released words.pkl, which was held: It is of a kind that is not opened."
    assert (event.actor.username, event.reason) == ("organizer", "Only words")


def test_the_call_needs_a_reason_overrules_no_refusal_and_can_be_repeated(contest):
    attach(contest, contest.data[::-1], "all.csv")
    holding(contest)
    client = api(person("organizer"))

    def release(name, **sent):
        return client.post(f"{API}/attachments/{name}/release/", sent).status_code

    assert [release("words.pkl"), release("words.pkl", reason=" ")] == [400, 400]
    assert [release(name, reason="Fine") for name in ("all.csv", "train.csv")] == [409, 404]
    assert [release("words.pkl", reason="Fine") for _ in range(2)] == [200, 200]
    assert statuses() == {"all.csv": "refused", "words.pkl": "released"}
    assert contest.competition.events.filter(reason="Fine").count() == 1
    with pytest.raises(Forbidden):
        attachments.release(contest.join("student"), "words.pkl", reason="Mine")


@pytest.mark.parametrize("change", ["bytes", "split"])
def test_an_old_tab_vouches_for_nothing_else(change):
    contest = holding(Contest(launch=False))
    tab = Tab(browser(person("organizer")), MANAGE)
    if change == "bytes":
        attachments.detach(contest.staff, "words.pkl")
        attach(contest, pickle.dumps(contest.data), "words.pkl")
    else:
        drafts.split_again(contest.staff, PLAN)
    work()

    answer = tab.send("release", reason="Only words")

    assert (answer.status_code, statuses()) == (409, {"words.pkl": "held"})


def test_a_new_split_new_labels_and_a_copy_check_a_vouched_file_again():
    contest = holding(Contest(launch=False))
    vouch(contest)
    drafts.split_again(contest.staff, PLAN)
    with pytest.raises(Conflict, match="next split"):
        vouch(contest)
    work()
    assert statuses() == {"words.pkl": "held"}

    launch(contest)
    contest.join("student")
    vouch(contest)
    repairs.rescore(contest.staff, metric="f1", params=Params(), labels=None, reason="Better")
    work()
    assert within_reach("words.pkl") == EVERY_WAY

    labels = contest.data[["row"]].assign(label=np.random.default_rng(0).integers(2, size=200))
    labels = contest.released("test.csv").merge(labels)[["id", "label"]]
    attach(contest, labels, "guesses.csv")
    work()
    vouch(contest, "guesses.csv")
    repairs.rescore(
        contest.staff, metric="f1", params=Params(), labels=upload(labels), reason="New"
    )
    work()
    assert statuses() == {"words.pkl": "held", "guesses.csv": "refused"}
    assert (within_reach("words.pkl"), within_reach("train.csv")) == (set(), EVERY_WAY)

    vouch(contest)
    contest.reveal()
    now = timezone.now()
    drafts.copy(contest.staff, slug="next", title="Next", closes_at=now + timedelta(9), now=now)
    work()
    assert DataFile.objects.get(competition__slug="next", name="words.pkl").status == "held"


def test_an_ordinary_ready_split_launches_with_no_extra_click():
    contest = ready(
        upload(HIDDEN[["row"]].assign(label=0), "Sample_Submission.csv"),
        upload(pdf(HANDOUT), "Handout.pdf"),
        upload(word(HANDOUT), "Handout.docx"),
        upload("import pandas as pd\n\ntrain = pd.read_csv('train.csv')\n", "start.py"),
    )
    launch(contest)
    attach(contest, api(person("organizer")).get(f"{API}/starter.ipynb").getvalue(), "mine.ipynb")
    work()

    assert set(statuses().values()) == {"released"}
    assert contest.competition.files.filter(name__iexact="sample_submission.csv").count() == 1


def test_a_ready_split_does_not_launch_while_a_file_is_held():
    contest = ready(upload(WORDS, "words.pkl"))
    with pytest.raises(Conflict, match=r"words\.pkl is held"):
        launch(contest)

    vouch(contest)
    launch(contest)

    contest.join("student")
    assert within_reach("words.pkl") == EVERY_WAY


def test_a_vouch_outlasts_other_files_of_a_ready_draft_but_no_new_split():
    contest = ready(upload(WORDS, "words.pkl"))
    vouch(contest)
    attach(contest, b"Good luck.", "notes.md")
    work()
    assert set(statuses().values()) == {"released"}
    archive = api(person("organizer")).get(f"{API}/files/data.zip").getvalue()
    assert {"words.pkl", "notes.md"} <= set(unzipped(archive))

    drafts.split_again(contest.staff, Plan.from_json(contest.competition.split.plan))
    work()

    assert statuses()["words.pkl"] == "held"


def test_a_refused_file_is_not_blamed_on_the_table():
    ready(upload(HIDDEN[["row", "label"]], "key.csv"))

    for shown in (page(), page("/")):
        assert "An attached file is refused" in shown
        assert "could not be split" not in shown
    assert ("Remove key.csv" in page(), "start with another table" in page()) == (True, False)


def test_a_launched_ready_split_keeps_its_test_table():
    contest = ready(upload("Read me.", "notes.txt"))
    launch(contest)

    with pytest.raises(Conflict, match="holds the test data"):
        attachments.detach(contest.staff, "test.csv")
    attachments.detach(contest.staff, "notes.txt")

    assert statuses() == {"train.csv": "released", "test.csv": "released"}
    assert 'value="test.csv"' not in page()


def test_pages_say_what_an_unrevealed_copy_closes(contest):
    contest.join("student")
    contest.reveal()
    student, submit = browser(person("student")), ">Submit</button>"
    assert submit in student.get("/c/contest/submissions/").text
    now = timezone.now()
    drafts.copy(contest.staff, slug="next", title="Next", closes_at=now + timedelta(9), now=now)

    form = student.get("/c/contest/submissions/").text

    assert (submit in form, "Check only" in form) == (False, True)
    assert "Sealed while a copy" in page()


def test_names_keep_their_case_and_differ_by_more(contest):
    attach(contest, "Read me.", "pairs_Read.txt")
    for name in ("PAIRS_read.txt", "Train.csv", "DATA.zip"):
        with pytest.raises(Refused):
            attach(contest, "Read me.", name)
    with pytest.raises(Refused):
        attachments.attach(contest.staff, [upload("a", "É.txt"), upload("b", "é.txt")])

    assert list(statuses()) == ["pairs_Read.txt"]


def test_the_examples_go_out_again_only_as_teams_have_them():
    source = class_folders(30)
    contest = Contest(data=zipped(source))
    client = browser(person("organizer"))
    train, test = (client.get(f"/c/contest/files/{n}.zip").getvalue() for n in ("train", "test"))
    flat = {f"images/{n}.jpg": content for n, content in enumerate(sorted(source.values()))}
    offered = {
        "both.zip": zipped({"a.zip": train, "b.zip": test}),
        "own names.zip": zipped(flat),
        "with masks.zip": zipped(unzipped(test) | class_folders(1, "masks/", seed=5)),
    }

    attachments.attach(contest.staff, [upload(data, name) for name, data in offered.items()])
    work()

    assert list(statuses().values()) == ["released", "held", "held"]


def test_the_upgrade_checks_again_what_was_refused_as_unreadable():
    array = io.BytesIO()
    np.save(array, np.array([{}]))
    contest = ready(upload(array.getvalue(), "words.npy"))
    told = ["“words.npy” cannot be read, so it cannot be checked for the answers."]
    DataFile.objects.filter(name="words.npy").update(status="refused", problems=told)
    DataFile.objects.update(holds_test=False)
    Competition.objects.update(phase="invalid", problems=told)
    migration = import_module("competition.migrations.0006_convert_data")

    for step in (migration.check_unreadable_files, migration.note_test_files):
        step(apps, SimpleNamespace(connection=connection))
    assert [file.name for file in DataFile.objects.filter(holds_test=True)] == ["test.csv"]
    work()

    assert (contest.competition.phase, statuses()["words.npy"]) == ("draft", "held")
