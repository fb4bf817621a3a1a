import json

import ir_measures
import pytest

from scoring import InvalidFile
from tests.scoring.sources.texts import SAVINGS, look, made, qrels, table

METRIC = "ndcg_by_query"


def test_the_plan_needs_no_query_and_train_is_released_as_qrels(tmp_path):
    result = made(tmp_path, qrels(), "relevance", METRIC)
    train, test = table(tmp_path, "train"), table(tmp_path, "test")
    released = ir_measures.read_trec_qrels(str(tmp_path / "train.qrels"))

    assert (result.task.query, [*test]) == ("query", ["query", "document"])
    assert {*train["query"]}.isdisjoint(test["query"])
    assert sorted([*own[:2], str(own.relevance)] for own in released) == sorted(
        train.to_numpy().tolist()
    )


def test_a_plain_table_still_needs_its_query(tmp_path):
    text = "q,x,y\n" + "".join(f"{n // 4},{n % 7},{n % 2}\n" for n in range(40))

    with pytest.raises(InvalidFile, match="needs the query column"):
        made(tmp_path, text, "y", METRIC)


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saving):
    other = SAVINGS[saving]("# judged in May\n" + qrels().replace(" 0 d", "\tQ0\td"))

    assert look(tmp_path, other).sample.cells == look(tmp_path, qrels()).sample.cells


def test_a_repeated_line_counts_once_and_a_negative_grade_is_not_relevant(tmp_path):
    cells = look(tmp_path, "1 0 a -2\n1 0 b 1\n1 0 b 1\n1 0 c 0\n").sample.cells

    assert cells["grade"].to_pylist() == ["0", "1", "0"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (qrels().replace(" 0\n", " 1\n"), "100% of the judged .* would give the answers away"),
        ("1 0 a 1\n1 0 a 0\n" + qrels(), "Line 2 grades “a” for the query “1”. Line 1 gave"),
        ("1 0 a 1\n1 0 b\n" + qrels(), "Line 2 has 3 fields: “1 0 b”"),
        ("1 0 a 1\n1 0 b yes\n" + qrels(), "Line 2 has the grade “yes”"),
    ],
    ids=["only-relevant", "two-grades", "short", "word"],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InvalidFile, match=message):
        made(tmp_path, text, "grade", METRIC)


def test_many_queries_with_only_relevant_documents_are_a_leak(tmp_path):
    text = qrels() + "".join(f"x{n} 0 d1 1\n" for n in range(9))
    findings = made(tmp_path, text, "grade", METRIC).report.findings

    assert any(f.kind == "target_leak" and "9 of the 39 queries" in f.text for f in findings)


def test_the_texts_beside_the_qrels_join_their_rows(tmp_path):
    corpus = ({"_id": f"d{n}", "title": "On", "text": f"{n}.", "metadata": {}} for n in range(50))
    files = {
        "set/qrels/all.tsv": "query-id\tcorpus-id\tscore\n" + qrels().replace(" 0 d", "\td"),
        "set/corpus.jsonl": "\n".join(map(json.dumps, corpus)),
        "set/queries.tsv": "".join(f"{n}\tWhy {n}?\n" for n in range(1, 31)),
    }
    made(tmp_path, files, "grade", METRIC)
    test = table(tmp_path, "test")

    assert [*test.query_text] == [f"Why {n}?" for n in test["query"]]
    assert [*test.document_text] == [f"On {name[1:]}." for name in test.document]


@pytest.mark.parametrize("header", ["query-id\tcorpus-id\tscore\n", "q\tround\tdoc\tgrade\n"])
def test_a_file_with_a_header_stays_a_table(tmp_path, header):
    text = qrels().replace(" 0 d", " d" if "corpus" in header else " 0 d").replace(" ", "\t")

    assert look(tmp_path, header + text).outline is None
