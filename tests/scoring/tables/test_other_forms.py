"""Where a table is needed, a file in another form is refused by its name, with a remedy."""

import json

import pytest

from scoring import load_solution, read_table
from scoring.splitting import Plan, split
from tests.scoring.saving import refusal, save, zipped

QRELS = "".join(f"{n // 3} 0 NEWS-{n} {n % 2}\n" for n in range(9))
CONLLU = "1\tHi\thi\tINTJ\t_\t_\t0\troot\t_\t_\n2\t!\t!\tPUNCT\t_\t_\t1\tpunct\t_\t_\n"
FILES = {
    "CoNLL’s form": "the\tO\nOslo\tB-LOC\n,\tO\n\nnear\tO\nthe\tO\n",
    "a row for each sentence": "-DOCSTART- -X- -X- O\r\n\r\nEU NNP B-NP B-ORG\r\n",
    "CoNLL-U": f"# sent_id = 1\n{CONLLU}\n# sent_id = 2\n{CONLLU}",
    "TREC qrels": QRELS,
    "a TREC run": "1 Q0 d1 1 0.9 mine\n1 Q0 d2 2 0.8 mine\n",
    "SQuAD": json.dumps({"data": [{"title": "x", "paragraphs": []}]}),
    "COCO": json.dumps({"images": [{"id": 1}], "annotations": []}),
}


@pytest.mark.parametrize("form", FILES)
def test_a_file_is_named(tmp_path, form):
    assert form in refusal(read_table, save(tmp_path, FILES[form]))


@pytest.mark.parametrize(
    ("content", "rows"),
    [(f"query round doc grade\n{QRELS}", 9), ("word\ttag\nthe\tO\n\nOslo\tB-LOC\n", 2)],
)
def test_with_a_header_the_same_lines_are_a_table(tmp_path, content, rows):
    assert len(read_table(save(tmp_path, content)).cells) == rows


@pytest.mark.parametrize(
    ("problem", "names"),
    [
        ("annotations in a known form", ["images/{}.png", "annotations.json"]),
        ("annotations in a known form", ["train/{}.jpg", "train/{}.xml", "test/{}.jpg"]),
        ("no pairs were found", ["images/{}.png", "masks/other-{}0.png"]),
    ],
)
def test_the_folders_of_an_export_that_cannot_be_read_are_no_classes(tmp_path, problem, names):
    members = {name.format(n): f"{name} {n}" for name in names for n in range(9)}
    path, plan = save(tmp_path, zipped(members)), Plan(("label",), "accuracy")

    assert problem in refusal(split, path, plan, out=tmp_path, seed=1)


def test_alternating_lengths_are_not_taken_for_unsorted_runs(tmp_path):
    key = save(tmp_path, "id,mask,Usage\n1,50 3 7 4 6 4,Public\n2,51 3 7 4,Private\n")

    assert "look like alternating lengths" in refusal(load_solution, key, "dice")
