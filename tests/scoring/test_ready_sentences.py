import json

import numpy as np
import pandas as pd
import pytest

from scoring import InvalidFile
from scoring.splitting import Plan, adopt
from tests.scoring.sources.texts import as_conll, predictions, public_score, saved, table, tagged

SENTENCES = tagged(60)
WORDS, TAGS = ([" ".join(row[at] for row in rows) for rows in SENTENCES] for at in (0, 3))
LISTS = pd.DataFrame({"id": range(60), "text": [json.dumps(own.split()) for own in WORDS]})
TEST_FILES = {
    "test.conll": "-DOCSTART- -X-\r\n\r\n" + as_conll(SENTENCES, " ", (0, 1)).replace("\n", "\r\n"),
    "test.words": as_conll(SENTENCES, " ", (0,)),
    "test.txt": "\n".join(WORDS),
    "test.csv": LISTS.to_csv(index=False),
}


def adopted(folder, name, content, tags=TAGS, **options):
    usage = np.random.default_rng(0).choice(["Public", "Private", "Ignored"], len(tags))
    solution = pd.DataFrame({"id": range(len(tags)), "tags": tags, "Usage": usage})
    path = saved(folder, solution.to_csv(index=False), "given.csv")
    released, plan = {name: saved(folder, content)}, Plan(("tags",), "span_f1")
    return adopt(path, released, plan, out=folder, **options).task


@pytest.mark.parametrize("name", TEST_FILES)
def test_a_conll_submission_is_held_to_the_lengths_of_the_test_sentences(tmp_path, name):
    task = adopted(tmp_path, name, TEST_FILES[name])
    sample = table(tmp_path, "sample_submission").tags

    assert [cell.split() for cell in sample] == [["O"] * len(rows) for rows in SENTENCES]
    assert public_score(tmp_path, task, as_conll(SENTENCES)) == 1
    with pytest.raises(InvalidFile, match=r"starts a sentence of \d words, and the test set’s has"):
        predictions(tmp_path, task, as_conll(SENTENCES[::-1]))


def test_texts_that_are_not_cut_into_the_tagged_words_set_no_lengths(tmp_path):
    task = adopted(tmp_path, "test.txt", "\n".join(WORDS).replace(" ", ""))

    assert {*table(tmp_path, "sample_submission").tags} == {"O"}
    assert public_score(tmp_path, task, as_conll(SENTENCES)) == 1


def test_the_sample_tells_nothing_of_sentences_that_only_programs_see(tmp_path):
    adopted(tmp_path, "test.csv", TEST_FILES["test.csv"], keeps_test=True)

    assert {*table(tmp_path, "sample_submission").tags} == {"O"}


def test_a_solution_in_another_order_than_the_sentences_is_refused(tmp_path):
    with pytest.raises(InvalidFile, match=r"“test.conll” has sentences of .* in other rows"):
        adopted(tmp_path, "test.conll", TEST_FILES["test.conll"], TAGS[::-1])


def test_a_test_file_that_still_has_its_tags_is_refused(tmp_path):
    with pytest.raises(InvalidFile, match=r"“test.conll” holds the true tags"):
        adopted(tmp_path, "test.conll", as_conll(SENTENCES))


def test_a_test_file_whose_tags_are_blanked_out_is_taken(tmp_path):
    adopted(
        tmp_path, "test.conll", as_conll([[[r[0], "O"] for r in s] for s in SENTENCES], " ", (0, 1))
    )


def test_a_test_text_that_lacks_some_lines_is_refused(tmp_path):
    with pytest.raises(InvalidFile, match=r"“test.en” has 55 lines, and the solution file has 60"):
        adopted(tmp_path, "test.en", "\n".join(WORDS[5:]))
