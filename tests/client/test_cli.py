import secrets
from pathlib import Path

import httpx
import pandas as pd
import pytest
from shakeup import logins

from tests import world

DEFINITION = """\
slug = "{slug}"
title = "Week 5"
data = "table.csv"
target = "label"
metric = "accuracy"
shares = [50, 25, 25]
drop = ["amount", "row"]
closes_at = 2099-07-01T18:00:00
time_zone = "Europe/Paris"
ladder = false
hand_in_files = ["report.pdf", "code.zip"]
hold_reveal = true
overview_file = "overview.md"
files = ["overview.md"]
"""


def test_a_student_from_login_to_finals(course, run, monkeypatch):
    student, slug = course.student, course.slug
    monkeypatch.delenv("SHAKEUP_URL")
    monkeypatch.delenv("SHAKEUP_TOKEN")
    assert "shakeup login" in run("list", status=1)
    assert "wrong or revoked" in run("login", student.url, "--token", "shk_wrong", status=1)
    assert not logins.path().exists()
    assert student.name in run("login", f"{student.url}/c/{slug}/", input=f"{student.token}\n")
    assert student.name in run("join", slug, course.code)
    assert slug in run("list")
    assert f"{slug}/train.csv" in run("download", slug).splitlines()
    assert "can be scored" in run("check", slug, f"{slug}/sample_submission.csv")
    sample = run("submit", slug, f"{slug}/sample_submission.csv", "--json")
    course.perfect().to_csv("mine.csv", index=False)

    said = run("submit", slug, "mine.csv", "-m", "Second")

    assert "public score of 1.0. Your team's rank: 1. Attempts left: 1." in said
    assert "Second" in run("submissions", slug)
    finals = run("select", slug, sample["id"], "--json")
    assert [final["id"] for final in finals if final["selected"]] == [sample["id"]]
    assert "--clear" in run("select", slug, status=2)
    assert not any(final["selected"] for final in run("select", slug, "--clear", "--json"))
    assert run("board", slug).splitlines()[2].split() == ["1", student.name, "1.0", "2"]
    assert "Nobody has a preview" in run("board", slug, "--private", status=1)


def test_refusals_give_the_reason_and_a_failing_status(course, run):
    slug = course.slug
    course.perfect()[1:].to_csv("short.csv", index=False)
    problems = run("check", slug, "short.csv", "--json", status=1)["problems"]
    assert problems[0] in run("submit", slug, "short.csv", status=1)
    assert "There is no file" in run("submit", slug, "absent.csv", status=1)

    course.perfect().to_csv("mine.csv", index=False)
    for _ in range(3):
        run("submit", slug, "mine.csv", "--no-wait")
    assert run("submit", slug, "mine.csv", "--json", status=1)["time_zone"] == "UTC"


@pytest.fixture
def definition(people, monkeypatch):
    monkeypatch.setenv("SHAKEUP_URL", people[0].url)
    monkeypatch.setenv("SHAKEUP_TOKEN", people[0].token)
    folder = Path(f"week-{secrets.token_hex(4)}")
    folder.mkdir()
    world.table().to_csv(folder / "table.csv", index=False)
    (folder / "overview.md").write_text("# Café\n", encoding="utf-8-sig")
    (folder / "it.toml").write_text(DEFINITION.format(slug=folder), "utf-8-sig", newline="\r\n")
    return folder / "it.toml"


def test_a_launch_for_the_roster_alone_offers_no_code(definition, run):
    definition.write_text("roster_only = true\n" + definition.read_text("utf-8-sig"), "utf-8")
    run("create", definition)

    assert "admits only its roster" in run("launch", definition.parent.name)


def test_packages_come_from_the_file_or_the_command(definition, people, run):
    slug = definition.parent.name
    definition.write_text(definition.read_text("utf-8-sig") + 'packages = ["shap", "scipy<2"]')

    assert run("create", definition, "--json")["packages"] == "shap\nscipy<2"
    assert "No packages are installed" in run("packages", slug, "xgboost", "lightgbm==4.6.0")
    assert people[0].get(f"competitions/{slug}/")["packages"] == "xgboost\nlightgbm==4.6.0"
    assert "“./model” will not do" in run("packages", slug, "./model", status=1)


def test_a_course_lives_in_files(definition, people, run):
    slug = definition.parent.name
    assert "train: 100 rows" in run("create", definition).lower()
    launched = run("launch", slug, "--json")
    assert launched["closes_at"] == "2099-07-01T18:00:00+02:00"
    assert (launched["overview"], launched["ladder"]) == ("# Café", False)
    assert launched["hand_in_files"] == "report.pdf\ncode.zip"
    assert list(people[0].download(slug, "train.csv")) == ["id", "x", "label"]

    Path("class.csv").write_text("Name,Tunnus\nИван,student1\n", encoding="cp1251")
    read = ("--column", "login", "Tunnus", "--mail-domain", "example.edu", "--encoding", "cp1251")
    assert "Nothing has been changed" in run("roster", slug, "class.csv", *read, "--dry-run")
    assert run("roster", slug, "class.csv", *read, "--json")["added"][0]["name"] == "Иван"
    assert "student1@example.edu" in pd.read_csv(run("gradebook", slug).strip()).values
    run("gradebook", slug, "--kind", "canvas", "--to", "canvas.csv", status=1)
    assert not list(Path().glob("canvas*"))
    token = {"Authorization": f"Bearer {people[0].token}"}
    new = {"slug": slug, "title": "A course"}
    httpx.post(f"{people[0].url}/api/v1/courses/", json=new, headers=token)
    assert "total" in pd.read_csv(run("gradebook", slug, "--course", "--to", "all.csv").strip())
    assert "Only a course" in run("gradebook", slug, "--total", status=1)
    httpx.post(
        f"{people[0].url}/api/v1/competitions/{slug}/move/", json={"course": slug}, headers=token
    )
    scheme = {"kind": "baselines", "points": 1, "baselines": None}
    httpx.put(f"{people[0].url}/api/v1/competitions/{slug}/grading/", json=scheme, headers=token)
    for_canvas = ("gradebook", slug, "--course", "--kind", "canvas")
    assert "no competition has any yet" in run(*for_canvas, status=1)
    assert "the total is provisional" in run(*for_canvas, "--total", status=1)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("ladder =", "laddr =", "laddr: There is no such field"),
        ("ladder = false", "ladder = no", "not valid TOML"),
        ("ladder = false", "ladder = {on = true}", "must be a value"),
        ("T18:00:00", "", "time of day"),
        ('"table.csv"', '"tabel.csv"', "There is no file"),
        ('"label"', '"grade"', "could not be prepared"),
    ],
)
def test_a_faulty_definition_names_its_fault(definition, run, old, new, said):
    definition.write_text(definition.read_text("utf-8-sig").replace(old, new))
    assert said in run("create", definition, status=1)
