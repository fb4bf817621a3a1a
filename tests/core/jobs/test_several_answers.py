"""A competition with several true answers a row, from the upload to the debrief."""

import json

import pandas as pd
import pytest

from competition.models import Debrief
from tests.scoring.tasks.test_text import SOURCE, TARGET
from tests.world import Contest, browser, person

pytestmark = pytest.mark.django_db


def test_teams_are_told_and_any_answer_counts(monkeypatch):
    monkeypatch.setattr("competition.debrief.jobs.charts.images", lambda lesson, facts: [])
    answers = [{"text": [text[:11], text[12:]], "answer_start": [0, 12]} for text in TARGET]
    data = pd.DataFrame({"question": SOURCE, "answers": answers}).to_json(orient="records")
    contest = Contest(data=data, target="answers", metric="exact_match", accept=["small_test"])
    contest.join("first", "second", "neither")
    key = contest.solution()
    first, second = zip(*(json.loads(cell)["text"] for cell in key.answers), strict=True)
    for name, texts in {"first": first, "second": second, "neither": "no"}.items():
        contest.submit(name, key[["id"]].assign(answers=texts))

    contest.reveal(debrief=True)

    page = browser(person("first")).get(f"/c/{contest.slug}/").text
    assert "A row may have several true answers" in page
    assert [score for _, _, score in contest.board("private")] == [1, 1, 0]
    assert Debrief.objects.get().data
