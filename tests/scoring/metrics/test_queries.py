from itertools import permutations

import ir_measures
import numpy as np
import pytest
from sklearn.metrics import ndcg_score

from scoring import load_solution
from scoring.metrics import Params
from scoring.tasks.task import make_task
from tests.scoring.saving import save

NAMES = ("ndcg_by_query", "map_by_query", "mrr_by_query")


def task(metric, **params):
    return make_task(metric, id_column="id", targets=["y"], params=Params(**params), query="q")


def case(seed):
    rng = np.random.default_rng(seed)
    queries = rng.permutation(np.arange(12).repeat(rng.integers(2, 9, 12)))
    grades = rng.choice([0, 0, 0, 1, 5], len(queries))
    return np.column_stack([queries, grades]).astype(float), rng.normal(size=(len(queries), 1))


@pytest.mark.parametrize("gain", ["linear", "exponential"])
@pytest.mark.parametrize("k", [None, 1, 5])
def test_ndcg_is_that_of_scikit_learn_even_with_ties(k, gain):
    truth, scores = case(0)
    scores = scores.round()
    gains = truth[:, 1] if gain == "linear" else 2 ** truth[:, 1] - 1
    each = [
        ndcg_score([gains[truth[:, 0] == q]], scores[truth[:, 0] == q].T, k=k) for q in range(12)
    ]

    assert task(NAMES[0], k=k, gain=gain).score(truth, scores) == pytest.approx(np.mean(each))


@pytest.mark.parametrize(("metric", "measure"), list(zip(NAMES, ["nDCG", "AP", "RR"], strict=True)))
def test_the_metrics_are_those_of_ir_measures(metric, measure):
    truth, scores = case(1)
    qrels = [ir_measures.Qrel(str(q), str(n), int(grade)) for n, (q, grade) in enumerate(truth)]
    run = [ir_measures.ScoredDoc(str(q), str(n), scores[n, 0]) for n, q in enumerate(truth[:, 0])]
    expected = ir_measures.parse_measure(measure).calc_aggregate(qrels, run)

    assert task(metric).score(truth, scores) == pytest.approx(expected)


@pytest.mark.parametrize("listed", [1, 3])
@pytest.mark.parametrize(
    ("metric", "k", "measure"),
    [*zip(NAMES, [None] * 3, ["nDCG", "AP", "RR"], strict=True), (NAMES[0], 2, "nDCG@2")],
)
def test_a_row_left_out_earns_nothing_as_in_trec_eval(tmp_path, metric, k, measure, listed):
    rows = [(f"q{q:.0f}", f"d{n}", int(grade)) for n, (q, grade) in enumerate(case(1)[0])]
    top = [row for n, row in enumerate(rows) if [r[0] for r in rows[:n]].count(row[0]) < listed]
    qrels = [ir_measures.Qrel(*row) for row in rows]
    run = [ir_measures.ScoredDoc(q, doc, -n) for n, (q, doc, _) in enumerate(top)]
    key = "q,id,y,Usage\n" + "".join(f"{q},{doc},{grade},Public\n" for q, doc, grade in rows)
    sent = save(tmp_path, "q,id\n" + "".join(f"{q},{doc}\n" for q, doc, _ in top))

    score = load_solution(save(tmp_path, key, "key"), metric, query="q", k=k).score(sent)

    assert score == pytest.approx(ir_measures.parse_measure(measure).calc_aggregate(qrels, run))


@pytest.mark.parametrize("metric", NAMES)
@pytest.mark.parametrize("tied", [[0, 0, 0, 0, 0], [2, 1, 1, 1, 0], [1, 0, 0, 1, 0]])
def test_ties_get_the_mean_over_all_their_orders(metric, tied):
    truth = np.column_stack([np.zeros(5), [0, 1, 0, 0, 2]])
    tied, ranking = np.array(tied, float)[:, None], task(metric)
    orders = [tied + np.array(order)[:, None] / 10 for order in permutations(range(5))]

    assert ranking.score(truth, tied) == pytest.approx(
        np.mean([ranking.score(truth, order) for order in orders])
    )


@pytest.mark.parametrize("metric", NAMES)
def test_a_resample_counts_a_query_as_often_as_it_is_drawn(metric):
    truth, scores = case(2)
    drawn, queries = np.random.default_rng(0).integers(3, size=12), truth[:, 0].astype(int)
    copies = [
        (truth[drawn[queries] > n] + [100 * n, 0], scores[drawn[queries] > n]) for n in (0, 1)
    ]
    expected = task(metric).score(*map(np.vstack, zip(*copies, strict=True)))

    assert task(metric).resampled(truth, scores, drawn[queries][None]) == pytest.approx([expected])
