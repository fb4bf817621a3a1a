"""Descriptions of files and columns, by page and by call."""

import json
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from django.utils import timezone

from competition.core.actions import attachments, drafts
from competition.core.reads import descriptions
from competition.models import DataFile, Description
from scoring.splitting import Plan
from tests.tabs import Tab
from tests.world import Contest, api, browser, person, upload, work

pytestmark = pytest.mark.usefixtures("db", "noon")
CALL, FORM = "/api/v1/competitions/contest/descriptions/", "/c/contest/manage/descriptions/"


def patch(**body):
    return api(person("organizer")).patch(CALL, body, "application/json")


def open_form(query=""):
    return Tab(browser(person("organizer")), FORM + query)


def save(tab, typed):
    names = {label.text: label["for"][3:] for label in tab.page.select(".field label")}
    fields = {names[name]: text for name, text in typed.items()}
    return tab.send(next(iter(fields)), **fields)


def data_tab(name="organizer", slug="contest"):
    return browser(person(name)).get(f"/c/{slug}/data/").text


def stored():
    return dict(Description.objects.values_list("name", "text"))


def split_again(contest, **plan):
    drafts.split_again(contest.staff, Plan(("label",), "accuracy", **plan))
    work()


def test_students_see_descriptions_as_plain_text():
    contest = Contest()
    contest.join("ada")
    save(open_form(), {"train.csv": "Visits of <b>2030</b>", "x": "0: none\r\n1: *some*"})
    page = data_tab("ada")

    assert "Visits of &lt;b&gt;2030&lt;/b&gt;" in page
    assert "0: none<br>1: *some*" in page
    assert ("The rows to predict." in page, "Labelled rows" in page) == (True, False)
    assert (FORM in page, FORM in data_tab()) == (False, True)
    assert api(person("ada")).get(CALL).json()["columns"]["x"] == "0: none\n1: *some*"
    assert contest.competition.events.last().text == (
        "Changed the description of the file “train.csv”, and of the column “x”."
    )


def test_a_call_changes_only_what_it_names_and_an_empty_text_brings_back_the_default():
    contest = Contest()
    patch(files={"train.csv": "Visits"}, columns={"x": "Age"})
    found = patch(files={"train.csv": " "}).json()
    events = contest.competition.events.count()

    assert found["files"]["train.csv"] == "Labelled rows to learn from."
    assert patch(**found).json() == found
    assert (stored(), contest.competition.events.count()) == ({"x": "Age"}, events)


def test_a_form_sends_the_texts_as_json():
    Contest()
    body = f"columns={json.dumps({'x': 'Age'})}"
    api(person("organizer")).patch(CALL, body, "application/x-www-form-urlencoded")

    assert stored() == {"x": "Age"}


def test_a_bad_call_saves_nothing():
    Contest()
    for columns, problem in [
        ({"y": "A"}, "There is no column named “y”. The columns are “id”"),
        ({"x": "a" * 1001}, "“x” has 1,001 characters, and the limit is 1,000"),
        ({"x": "a\0"}, "Give an object"),
        ({"x": ["a"]}, "Give an object"),
        ("x", "Give an object"),
    ]:
        answer = patch(files={"train.csv": "Visits"}, columns=columns)
        assert (answer.status_code, problem in answer.json()["detail"]) == (400, True)
    assert not stored()


def test_an_old_tab_undoes_no_newer_edit():
    Contest()
    old = open_form()
    patch(columns={"x": "Age", "label": "Came back"})

    assert "which is: Age" in save(old, {"x": "Years"}).text
    assert save(old, {"amount": "In euros"}).status_code == 302
    assert stored() == {"x": "Age", "label": "Came back", "amount": "In euros"}


def test_a_description_outlives_splits_and_shows_only_while_its_column_is_released():
    contest = Contest(launch=False)
    patch(files={"train.csv": "Visits"}, columns={"x": "Age at the visit"})
    old = open_form()
    split_again(contest, drop=("x",))

    assert ("Visits" in data_tab(), "Age at the visit" in data_tab()) == (True, False)
    assert "x" not in patch().json()["columns"]
    after = old.client.get(save(old, {"x": "Years", "amount": "In euros"}).url).text
    assert "no longer there: “Years”" in after
    split_again(contest)
    assert ("Age at the visit" in data_tab(), "In euros" in data_tab()) == (True, True)


def test_students_learn_nothing_of_a_held_file_or_before_the_opening():
    contest = Contest()
    contest.join("ada")
    attachments.attach(contest.staff, [upload(b"\0\1\2", "model.bin")])
    work()

    assert patch(files={"model.bin": "Weights"}).json()["files"]["model.bin"] == "Weights"
    assert "Weights" not in data_tab("ada") + api(person("ada")).get(CALL).text
    Contest("soon", opens_at=timezone.now() + timedelta(days=1)).join("ada")
    assert api(person("ada")).get(CALL.replace("contest", "soon")).status_code == 403


def test_a_copy_for_next_term_has_the_descriptions():
    contest = Contest()
    patch(files={"train.csv": "Visits"}, columns={"x": "Age at the visit"})
    contest.reveal()
    Tab(browser(person("organizer")), "/c/contest/manage/copy/").send("slug", slug="next")
    work()

    assert "Visits" in data_tab(slug="next")
    assert "Age at the visit" in data_tab(slug="next")


def test_a_wide_table_is_described_a_page_at_a_time():
    wide = pd.DataFrame(np.random.default_rng(0).integers(9, size=(60, 600))).add_prefix("c")
    Contest(data=wide.assign(label=np.arange(60) % 2), launch=False)
    patch(columns={name: f"Pixel {name}" for name in wide})

    assert save(open_form("?page=3"), {"c250": "The centre"}).url.endswith("?page=3")
    assert len(open_form("?q=C599").page.select("textarea")) == 1
    assert (len(stored()), stored()["c250"], stored()["c251"]) == (600, "The centre", "Pixel c251")


def test_the_files_of_a_source_have_a_sentence_and_attached_ones_do_not():
    competition = Contest().competition
    for name in ("train.conll", "test.json", "classes.csv", "data.yaml", "train.rds"):
        kind = DataFile.Kind.ATTACHED if name == "train.rds" else DataFile.Kind.GENERATED
        competition.files.create(name=name, kind=kind, size=1, status=DataFile.Status.RELEASED)
    texts = descriptions.texts(descriptions.entries(competition, withheld=False), descriptions.FILE)

    assert [name for name, text in texts.items() if not text] == ["train.rds"]
    assert "in the form in which the data came" in texts["train.conll"]
