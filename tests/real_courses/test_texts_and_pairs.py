"""A course that translates and one that verifies faces, through the pages."""

import numpy as np
import pandas as pd
import pytest
import sacrebleu

from competition.models import Result
from tests.real_courses.course import Course
from tests.scoring.metrics.references import equal_error_rate

pytestmark = pytest.mark.usefixtures("db", "noon")
GLOSSARY = {"we": "我們", "see": "看見", "cats": "貓咪", "now": "現在", "eat": "吃", "rice": "米飯"}


def translated(english):
    return "".join(GLOSSARY[word] for word in english.split()) + "。"


def test_ntu_scores_chinese_sentences_one_a_line_by_bleu():
    rng = np.random.default_rng(0)
    english = pd.Series([" ".join(rng.choice(list(GLOSSARY), 9)) for _ in range(150)])
    data = pd.DataFrame({"en": english, "zh": english.map(translated)})
    course = Course(data, target="zh", metric="bleu", tokenizer="zh", lines="on", ladder="on")
    test = course.released("test.csv")
    sent = test[["id"]].assign(zh=test.en.map(translated).str.replace("現在", "今天, "))
    sent.loc[3, "zh"] = ""
    rows = course.public(sent)
    expected = sacrebleu.corpus_bleu(list(rows.zh_said), [list(rows.zh)], tokenize="zh").score
    course.hand_in(course.released("sample_submission.csv"))

    assert course.hand_in("\n".join(sent.zh) + "\n") == pytest.approx(expected, 1e-5)
    assert "tokenizer “zh”" in course.page()
    assert "No noise level" in course.page("manage/")
    course.ends_with_a_debrief()
    winner = Result.objects.get(team__name="ada")
    assert winner.score_low < winner.score < winner.score_high


def test_cmu_scores_similarities_by_equal_error_rate():
    rng = np.random.default_rng(0)
    same = rng.integers(2, size=300)
    data = pd.DataFrame({"ID": rng.permutation(300), "x": rng.normal(same), "Label": same})
    course = Course(data, target="Label", id_column="ID", metric="eer")
    sent = course.released("test.csv").rename(columns={"x": "Label"})
    rows = course.public(sent)

    assert course.hand_in(sent) == pytest.approx(
        equal_error_rate(rows.Label, rows.Label_said), 1e-5
    )
    assert course.hand_in(course.released("sample_submission.csv"), "bob") == 0.5
    assert [team for _, team, _ in course.board()].index("ada") == 0
