"""Naming a table's encoding and its missing targets, on the pages, by API and in the commands."""

import json

import pandas as pd
import pytest
from django.core.management import call_command

from competition.core.pages.forms.plans import PlanForm
from competition.models import Competition
from scoring.splitting import Plan
from tests.core.pages.test_new_competition import CHOICES
from tests.world import Contest, api, browser, person, upload, work

pytestmark = pytest.mark.usefixtures("db", "noon")
FRAME = pd.DataFrame(
    {"颜色": ["红色", "蓝色", "绿色"] * 10, "结果": ["是", "否", "NA", "-", "是"] * 6}
)
GBK = FRAME.to_csv(index=False).encode("gbk")
GARBLED = "结果".encode("gbk").decode("cp1252")


def outcome():
    work()
    competition = Competition.objects.get()
    kinds = {finding["kind"] for finding in competition.split.report["findings"]}
    return competition.revision.task.targets, set(*competition.revision.task.classes), kinds


def test_the_preview_is_read_again_in_the_named_encoding():
    client = browser(person("organizer", organizer=True))
    url = client.post("/new/", {"table": upload(GBK)}).url

    assert "looks garbled" in client.get(url).text
    assert "no encoding “klingon”" in client.get(f"{url}?encoding=klingon").text
    assert "红色" in client.get(f"{url}?encoding=gbk").text
    choices = {"target": "结果", "encoding": "gbk", "missing": "-"}
    client.post(f"{url}?encoding=gbk", {**CHOICES, **choices})

    assert outcome()[:2] == (("结果",), {"是", "否", "NA"})


def test_a_table_that_is_not_even_windows_1252_is_uploaded_with_its_encoding():
    client, content = browser(person("organizer", organizer=True)), "x,y\nラー,1\n".encode("sjis")

    assert 'name="encoding"' in client.post("/new/", {"table": upload(content)}).text
    response = client.post("/new/", {"table": upload(content), "encoding": "sjis"}, follow=True)
    assert "ラー" in response.text


@pytest.mark.parametrize("by", ["page", "api"])
def test_naming_the_encoding_of_a_draft_keeps_its_columns(by):
    Contest(data=GBK, target=GARBLED, plan={"missing": ("NA", "-")}, launch=False)
    assert "encoding" in outcome()[2]

    if by == "page":
        choices = {**CHOICES, "target": GARBLED, "encoding": "gbk", "missing": '""'}
        browser(person("organizer")).post("/c/contest/manage/split/", choices)
    else:
        choices = {"encoding": "gbk", "missing": ""}
        api(person("organizer")).post("/api/v1/competitions/contest/split/", choices)

    targets, classes, kinds = outcome()
    assert (targets, classes) == (("结果",), {"是", "否", "NA", "-"})
    assert "encoding" not in kinds


@pytest.mark.parametrize("missing", [None, (), ("-999", "no, none", '12"')])
def test_the_form_gives_back_the_spellings_that_it_shows(missing):
    initial = PlanForm.initial_for(Plan(("y",), "accuracy", missing=missing))
    form = PlanForm(["y"], ready=False, initial=initial, data=initial)

    assert form.is_valid()
    assert form.plan().missing == missing


def test_the_commands_take_both(tmp_path, capsys):
    (tmp_path / "table.csv").write_bytes(GBK)
    options = ["--metric=accuracy", "--encoding=gbk", "--missing=-"]
    call_command("split", tmp_path / "table.csv", "--target=结果", f"--out={tmp_path}", *options)
    key = (tmp_path / "solution.csv").read_text()
    (tmp_path / "gbk.csv").write_bytes(key.encode("gbk"))
    capsys.readouterr()

    call_command("score", tmp_path / "solution.csv", f"--solution={tmp_path}/gbk.csv", *options)

    assert ",NA," in key
    assert json.loads(capsys.readouterr().out) == {"public": 1, "private": 1}
