"""NTU Machine Learning 2022, homework 3: JPEGs of food, `Id,Category`, accuracy."""

import io

import pandas as pd
import pytest

from competition.models import Competition
from tests.tabs import Tab
from tests.world import browser, person, upload, work
from tests.zips import class_folders, unzipped, zipped

pytestmark = pytest.mark.usefixtures("db", "noon")


def test_from_a_zip_of_class_folders_to_the_board():
    files = class_folders(10, "food/training/") | class_folders(6, "food/test/", seed=1)
    category = {content: path.split("/")[2] for path, content in files.items()}
    teacher, student = browser(person("teacher", organizer=True)), browser(person("student"))

    form = Tab(teacher, teacher.post("/new/", {"table": upload(zipped(files), "food.zip")}).url)
    names = {"target": "Category", "id_column": "Id", "is_public": "on"}
    assert "This field is required" in form.send("target", **names).text
    form.send("target", part_folders="keep", **names)
    work()
    draft = Tab(teacher, "/c/food/manage/")
    assert len(draft.page.select(".gallery img")) == 15
    draft.send("launch", launch="")
    assert Competition.objects.get().phase == "launched"

    Tab(student, "/c/food/join/").send("team_name", team_name="Cooks", accept="on")
    picture = student.get(Tab(student, "/c/food/data/").page.select_one(".gallery img")["src"])
    assert picture.getvalue().startswith(b"\x89PNG")
    assert picture["Content-Disposition"].startswith("attachment")
    data = unzipped(student.get("/c/food/files/data.zip").getvalue())
    test, pictures = pd.read_csv(io.BytesIO(data["test.csv"])), unzipped(data["test.zip"])
    assert (data["sample_submission.csv"].split()[0], len(test)) == (b"Id,Category", 18)
    answers = test[["Id"]].assign(Category=test.file.map(pictures).map(category))
    Tab(student, "/c/food/submissions/").send("file", file=upload(answers))
    work()

    board = Tab(student, "/c/food/leaderboard/").page
    assert (
        "1.0"
        in board.find(string=lambda text: "Cooks" in text and text.find_parent("tr"))
        .find_parent("tr")
        .text
    )
