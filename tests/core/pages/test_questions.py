"""An open convention is asked on the draft's page and in the API, and teams are told the answer."""

from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from competition.core.actions import drafts, lifecycle
from competition.models import Revision, Split
from scoring import Params
from scoring.splitting import Plan
from tests.debrief.test_notebook import cells
from tests.scoring.tasks.test_forms import CORNER, SIZE, blobs, labels, random_boxes
from tests.scoring.tasks.test_shapes import runs_of
from tests.tabs import Tab
from tests.world import Contest, api, browser, person, table, work

pytestmark = pytest.mark.usefixtures("db", "noon")

CONTINENTS = ["AF", "AS", "EU", "NA", "SA"]


def draft(values, metric, rows=60, **plan):
    data = table(rows)[["row", "x"]]
    data["label"] = np.random.default_rng(0).permutation(np.resize(values, rows))
    return Contest(data=data, metric=metric, plan=plan, launch=False, daily_limit=1)


def page(path, name="organizer"):
    return Tab(browser(person(name)), f"/c/contest/{path}").page


def answer(shown, label):
    button = next(one for one in shown.select("button[name=answer]") if label in one.text)
    sent = {"question": shown.select_one("[name=question]")["value"], "answer": button["value"]}
    response = browser(person("organizer")).post("/c/contest/manage/remedy/", sent)
    work()
    return response


def launched(contest):
    lifecycle.launch(contest.staff, now=timezone.now())
    contest.join("student")
    return contest


@pytest.mark.parametrize(
    ("values", "metric", "label", "told"),
    [
        (["cat", "dog"], "f1", "“cat”", "The positive class is “cat”."),
        (CONTINENTS, "accuracy", "Keep “NA”", "“NA” is a class, and not a missing value"),
        (["1 3", "4 2 9 1"], "dice", "By column", "pixels are numbered by column"),
        ([".5 .5 .2 .2", ".6 .4 .1 .3"], "map_boxes", "The centre", "then the centre, the width"),
    ],
)
def test_one_click_answers_and_teams_are_told(values, metric, label, told):
    contest = draft(values, metric)
    asking = page("manage/")
    assert "_" not in asking.select_one("#question").parent.text

    answer(asking, label)
    launched(contest)

    described = api(person("student")).get("/api/v1/competitions/contest/").json()
    assert told in page("data/", "student").text
    assert told in described["task"]["expects"]
    assert told in "".join(cell.source for cell in cells(contest))


@pytest.mark.parametrize(
    ("values", "metric", "label", "shown"),
    [
        (["1 3", "4 2 9 1"], "dice", "By row", "Pixels are numbered by row"),
        ([".5 .5 .2 .2", ".6 .4 .1 .3"], "map_boxes", "YOLO", "of a box are the centre"),
    ],
)
def test_the_draft_shows_the_answer_for_review(values, metric, label, shown):
    draft(values, metric)

    answer(page("manage/"), label)

    assert shown in page("manage/").text


def test_an_old_tab_cannot_change_the_answer():
    contest = draft(["cat", "dog"], "f1")
    asking = page("manage/")
    answer(asking, "“cat”")

    assert answer(asking, "“dog”").status_code == 409
    assert contest.competition.revision.task.positives == ("cat",)


def test_the_api_gives_the_question_and_takes_a_choice():
    contest, client = draft(CONTINENTS, "accuracy"), api(person("organizer"))
    url = "/api/v1/competitions/contest/split/"
    question = client.get(url).json()["question"]
    launch = client.post("/api/v1/competitions/contest/launch/")
    assert launch.status_code == 409
    assert 'Is that a class, or missing? Set missing to ""' in launch.json()["detail"]

    sent = {question["field"]: question["choices"][0]["value"]}
    assert client.post(url, sent, content_type="application/json").json()["question"] is None
    work()

    assert list(contest.competition.revision.task.classes[0]) == CONTINENTS


def test_boxes_in_another_form_use_no_attempt():
    params = Params(box_classes=True, box_format="xywh")
    contest = launched(draft(labels(*random_boxes(1)), "map_boxes", params=params))
    corners = np.hstack([CORNER, CORNER + SIZE])[:24]
    sent = contest.released("sample_submission.csv")
    sent["label"] = [f"1 0.9 {' '.join(map(str, box))}" for box in corners]

    entry = contest.submit("student", sent)

    assert (entry.status, "two corners" in entry.problems[0]) == ("rejected", True)
    assert contest.submit("student", contest.released("sample_submission.csv")).status == "scored"


@pytest.mark.parametrize("runs", ["pairs", "alternating"])
def test_the_starter_writes_masks_in_the_order_of_the_labels(runs):
    masks = blobs(1, 30, 45)
    written = [runs_of(mask.T, runs) for mask in masks]
    contest = launched(draft(written, "dice", pixel_order="column", runs=runs))
    names = {}
    exec(next(cell.source for cell in cells(contest) if "def to_cell" in cell.source), names)

    assert (names["to_mask"](written[0], 30, 45) == masks[0]).all()
    key = contest.solution().drop(columns="Usage")
    key["label"] = [names["to_cell"](masks[written.index(cell)]) for cell in key.label]
    assert contest.submit("student", key).public_score == 1


def stored_with_legit_as_positive():
    """As 0.2.0 left it: the task has the later class, and the plan names none."""
    contest = draft(["fraud", "legit", "legit", "legit"], "f1", params=Params(positive="legit"))
    Split.objects.update(plan=Plan(("label",), "f1").to_json())
    return contest


def test_a_stored_draft_keeps_its_positive_class_in_a_new_split():
    contest = stored_with_legit_as_positive()
    migration = import_module("competition.migrations.0006_convert_data")
    migration.name_positive_classes(apps, SimpleNamespace(connection=connection))

    drafts.split_again(contest.staff, Plan.from_json(contest.competition.split.plan))
    work()

    assert contest.competition.revision.task.positives == ("legit",)


def test_a_copy_keeps_the_positive_class():
    contest = launched(stored_with_legit_as_positive())
    contest.reveal()
    closes_at = contest.competition.closes_at.replace(year=2032)

    drafts.copy(contest.staff, slug="next", title="Next", closes_at=closes_at, now=timezone.now())
    work()

    assert Revision.objects.get(competition__slug="next").task.positives == ("legit",)
