"""Answers that only hidden rows have are named nowhere, and no refusal tells them."""

import zipfile
from datetime import timedelta
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from django.utils import timezone
from sklearn.metrics import f1_score

from competition.core.actions import drafts, lifecycle, repairs
from competition.infra import files
from competition.models import Revision
from scoring import Params, load_solution
from scoring.splitting import Plan
from tests.scoring.saving import refusal, save
from tests.scoring.splitting.test_ready import adopted
from tests.world import Contest, api, browser, person, table, upload, work

RNG = np.random.default_rng(0)
KEY = pd.DataFrame(
    {
        "Id": RNG.permutation(200),
        "label": [f"secret {number}" for number in RNG.permutation(200)],
        "Usage": RNG.permutation(["Public", "Private"] * 100),
    }
)
TEST = KEY[["Id"]].assign(x=RNG.normal(size=200))


@pytest.fixture
def quiz(db):
    now, contest = timezone.now(), Contest.__new__(Contest)
    contest.slug, contest.target, contest.organizer = "quiz", "label", "organizer"
    drafts.create(
        drafts.upload_table(person("organizer", organizer=True), upload(KEY)),
        slug="quiz",
        plan=Plan(("label",), "accuracy"),
        ready=True,
        attached=[upload(TEST, "test.csv")],
        now=now,
        title="A quiz",
        closes_at=now + timedelta(days=7),
    )
    work()
    lifecycle.launch(contest.staff, now=now)
    contest.join("ada")
    return contest


def pages(contest):
    slug, student = contest.slug, browser(person("ada"))
    answers = [student.get(f"/c/{slug}/{page}") for page in ("", "data/", "starter.ipynb")]
    answers.append(api(person("ada")).get(f"/api/v1/competitions/{slug}/"))
    answers.append(browser(person("organizer")).get(f"/c/{slug}/manage/"))
    assert {answer.status_code for answer in answers} == {200}
    return b"".join(answer.getvalue() for answer in answers)


def downloads(contest):
    with files.store().open(contest.competition.files.get(name="data.zip").path) as file:
        archive = zipfile.ZipFile(BytesIO(file.read()))
    return b"".join(map(archive.read, archive.namelist()))


def test_free_text_is_named_as_such_and_never_listed(quiz):
    report = quiz.competition.split.report
    wrong = quiz.submit("ada", KEY[["Id"]].assign(label="a guess"))
    faulty = quiz.submit("ada", KEY[["Id"]].assign(label=["", *KEY.label[1:]]))

    assert (wrong.status, faulty.status) == ("scored", "rejected")
    assert "free_text" in [finding["kind"] for finding in report["findings"]]
    assert "secret" not in f"{report}{faulty.problems}"
    assert b"secret " not in pages(quiz) + downloads(quiz)


def test_a_competition_of_0_1_0_withholds_its_answers_too(quiz):
    old = ("metric_name", "id_column", "targets", "classes", "params")
    task, split = quiz.competition.revision.task_json, quiz.competition.split
    Revision.objects.update(task_json={name: task[name] for name in old})
    for part in split.report["parts"]:
        rows = KEY.label[part["name"].title() == KEY.Usage]
        part["balance"] = dict.fromkeys(KEY.label, 0) | dict.fromkeys(rows, 1)
    split.save()

    quiz.submit("ada", KEY.assign(label=KEY.label.where(KEY.Usage == "Public", "a guess")))

    assert quiz.board()[0] == (1, "ada", 1)
    assert b"secret " not in pages(quiz)


def test_a_correction_may_bring_a_new_answer(quiz):
    right = KEY.assign(label=KEY.label.mask(KEY.index == np.argmax(KEY.Usage == "Public"), "new"))
    quiz.submit("ada", right)
    before = quiz.board()[0]

    labels = upload(right)
    repairs.rescore(quiz.staff, metric="accuracy", params=Params(), labels=labels, reason="A typo")
    work()

    assert (before, quiz.board()[0]) == ((1, "ada", 0.99), (1, "ada", 1))


def test_a_class_that_a_split_in_time_keeps_from_train_is_withheld(db):
    data = table().assign(day=pd.date_range("2030-01-01", periods=200))
    data["label"] = data.label.map({0: "cat", 1: "dog"}).mask(data.index == 199, "secret fox")
    contest = Contest(data=data, plan={"method": "time", "by": "day"})
    contest.join("ada")
    sample = contest.released("sample_submission.csv")

    guesses = ("secret fox", "owl", 1)
    sent = [contest.submit("ada", sample.assign(label=guess)) for guess in guesses]

    assert [entry.status for entry in sent] == ["scored", "scored", "rejected"]
    assert "The classes are “cat” and “dog”." in sent[-1].problems[0]
    assert b"secret " not in pages(contest) + downloads(contest)


def test_each_wrong_answer_is_a_class_of_its_own(tmp_path):
    key = load_solution(save(tmp_path, KEY.to_csv(index=False)), "f1_macro")
    sent = KEY.assign(label=KEY.label.where(KEY.index % 3 > 0, (KEY.Id % 7).astype(str)))
    public = KEY.Usage == "Public"

    score = key.score(save(tmp_path, sent.to_csv(index=False), "sent"))

    assert score == pytest.approx(f1_score(KEY.label[public], sent.label[public], average="macro"))


def test_free_text_gets_no_column_of_probabilities_for_each_answer(tmp_path):
    problem = refusal(lambda: adopted(tmp_path, KEY, metric="log_loss", test=TEST))

    assert "free text" in problem
    assert "secret" not in problem


def test_only_the_common_classes_are_listed_without_a_train_table(tmp_path):
    made = adopted(
        tmp_path, KEY.assign(label=["emu", *RNG.choice(["cat", "dog", "owl"], 199)]), test=TEST
    )

    assert "“cat”, “dog” or “owl”" in made.split.task.expects()
