from dataclasses import replace

import ir_measures
import numpy as np
import pytest

from scoring import InvalidFile, load_solution
from scoring.metrics import Params
from scoring.similarity import similar_teams
from scoring.tasks.solution import load_part
from tests.scoring.sources.texts import (
    ENCODINGS,
    PACKINGS,
    made,
    predictions,
    public_score,
    qrels,
    saved,
    table,
)


def run(depth=30, digits=9, seed=0):
    """For all queries, also those of train; most of its documents were not judged."""
    rng = np.random.default_rng(seed)
    return "".join(
        f"{query} Q0 d{document} {rank} {round(1 + rng.random(), digits)} mine\n"
        for query in range(1, 31)
        for rank, document in enumerate(rng.permutation(50)[:depth])
    )


@pytest.fixture
def task(tmp_path):
    return made(tmp_path, qrels(), "grade", "ndcg_by_query").task


@pytest.mark.parametrize(
    ("metric", "k", "measure"),
    [
        ("ndcg_by_query", None, ir_measures.nDCG),
        ("ndcg_by_query", 10, ir_measures.nDCG @ 10),
        ("map_by_query", None, ir_measures.AP),
        ("mrr_by_query", None, ir_measures.RR),
    ],
    ids=str,
)
def test_a_run_scores_as_in_ir_measures(tmp_path, metric, k, measure):
    task = made(tmp_path, qrels(), "grade", metric, params=Params(k=k)).task
    public = {*table(tmp_path, "solution").query("Usage == 'Public'")["query"]}
    judged = [own for own in ir_measures.read_trec_qrels(qrels()) if own.query_id in public]
    nearly_tied = run().replace(" 1.", " 1.00000000")
    for text in (run(), run(depth=4), run(50, digits=0), run(digits=1), nearly_tied):
        expected = measure.calc_aggregate(judged, ir_measures.read_trec_run(text))

        assert public_score(tmp_path, task, text) == pytest.approx(expected)


def test_a_run_of_judged_documents_scores_as_its_table(tmp_path, task):
    rows = table(tmp_path, "test")
    rows["grade"] = np.random.default_rng(0).random(len(rows))
    text = "".join(f"{q} Q0 {d} 0 {score} x\n" for q, d, score in rows.to_numpy())

    assert public_score(tmp_path, task, text) == public_score(tmp_path, task, rows.to_csv())


@pytest.mark.parametrize("saving", ENCODINGS | PACKINGS)
def test_a_run_reads_the_same_however_it_was_saved(tmp_path, task, saving):
    other = (ENCODINGS | PACKINGS)[saving](run().replace(" ", " \t"))

    assert np.array_equal(predictions(tmp_path, task, other), predictions(tmp_path, task, run()))


def test_runs_are_resampled_and_compared_like_tables(tmp_path, task):
    part = load_part(tmp_path / "solution.csv", task, "public")
    sample = (tmp_path / "sample_submission.csv").read_text()
    files = [predictions(tmp_path, task, own)[part.rows] for own in (run(), run(), sample)]
    once = task.resampled(part.truth, files[0], np.ones((1, len(part.truth))))
    pairs = similar_teams(task, part.truth, enumerate(files), seed=0).pairs

    assert once == pytest.approx([task.score(part.truth, files[0])])
    assert [{pair.first, pair.second} for pair in pairs] == [{0, 1}]


def test_in_an_old_task_the_unlisted_documents_share_the_last_places(tmp_path, task):
    old = replace(task, unlisted_last=True)

    assert public_score(tmp_path, old, run(depth=4)) > public_score(tmp_path, task, run(depth=4))


def test_where_ids_show_no_query_a_run_lists_each_once(tmp_path):
    rows = "q,id,y,Usage\n1,a,0,Public\n1,b,1,Public\n2,c,1,Private\n2,d,0,Private\n"
    solution = load_solution(saved(tmp_path, rows), "mrr_by_query", query="q")
    text = "1 Q0 z 1 3 x\n1 Q0 a 2 2 x\n1 Q0 b 3 1 x\n2 Q0 c 1 2 x\n2 Q0 d 2 1 x\n"

    assert solution.score(saved(tmp_path, text)) == pytest.approx(1 / 3)
    with pytest.raises(InvalidFile, match="exactly once"):
        solution.score(saved(tmp_path, text + "2 Q0 b 3 0 x\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("".join(run().splitlines(True)[:300]), r"no line for \d+ of the test set’s queries"),
        (run() + run(depth=1), "Line 901 lists “d.*” for the query “1” again"),
        (run().replace(" d", " "), "lists no document that test.csv has"),
        ("1 Q0 x 1 nan mine\n" + run(), "Line 1 has the score “nan”"),
        (run() + "1 Q0 x 1 2\n", "Line 901 has 5 fields"),
        ("".join(f"1 Q0 d{n} {n} {n / 10} x\n" for n in range(9)), "negate a distance"),
    ],
    ids=["queries", "repeat", "other-ids", "nan", "short", "distances"],
)
def test_faults_are_named(tmp_path, task, text, message):
    with pytest.raises(InvalidFile, match=message):
        predictions(tmp_path, task, text)
