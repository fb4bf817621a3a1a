"""Texts and rankings as they are downloaded, through the pages, with submissions in their forms."""

import json

import ir_measures
import pytest

from tests.real_courses.course import Course
from tests.scoring.field_forms.test_trec_run import run
from tests.scoring.saving import zipped
from tests.scoring.sources.test_aligned import ENGLISH, FRENCH
from tests.scoring.sources.test_squad import questions, squad
from tests.scoring.sources.texts import as_conll, qrels, tagged

pytestmark = pytest.mark.usefixtures("db", "noon")


def test_qrels_need_no_choice_and_a_run_is_scored_up_to_the_debrief():
    course = Course(qrels().encode())
    public = {*course.solution().query("Usage == 'Public'")["query"].astype(str)}
    judged = [own for own in ir_measures.read_trec_qrels(qrels()) if own.query_id in public]
    expected = ir_measures.nDCG.calc_aggregate(judged, ir_measures.read_trec_run(run()))
    best = "".join(f"{q} Q0 {d} 0 {g} x\n" for q, _, d, g in map(str.split, qrels().splitlines()))

    assert course.hand_in(run().encode(), called="run.txt") == pytest.approx(expected, abs=1e-5)
    assert course.hand_in(best.encode(), called="best.run") == 1
    course.ends_with_a_debrief()


def test_parts_of_speech_are_sent_in_conll():
    sentences = tagged(100)
    course = Course(as_conll(sentences).encode(), target="pos", metric="tag_accuracy")
    by_words = {"\n".join(row[0] for row in rows): rows for rows in sentences}
    asked = course.download("test.conll").decode().strip().split("\n\n")
    sent = as_conll([by_words[words] for words in asked], "\t", (0, 1))

    assert course.hand_in(sent.encode(), called="mine.conll") == 1


def test_answers_to_squad_are_sent_as_one_object():
    course = Course(json.dumps(squad()).encode())
    true = {q["question"]: q["answers"] or [{"text": ""}] for q in questions(squad())}
    asked = questions(json.loads(course.download("test.json")))
    sent = {q["id"]: max((a["text"] for a in true[q["question"]]), key=str.islower) for q in asked}

    assert course.hand_in(json.dumps(sent).encode(), called="predictions.json") > 0.9


def test_translations_are_sent_one_a_line():
    course = Course(zipped({"news.en": ENGLISH, "news.fr": FRENCH}))
    french = dict(zip(ENGLISH.splitlines(), FRENCH.splitlines(), strict=True))
    sent = "\n".join(french[line] for line in course.download("test.en").decode().splitlines())

    assert course.hand_in(sent.encode(), called="test.fr") == 100
