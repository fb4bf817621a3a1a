"""A small submission that would expand hugely is refused before it is parsed."""

import gzip

import pytest

from scoring import InvalidFile, load_solution
from tests.scoring.saving import save

MANY = 2**21
CASES = {
    "exact_match": ("a", "b", '{"1": [' + "1," * MANY + "1]}", "commas and brackets"),
    "span_f1": ("B-X O", "O O", "a B-X\nb O\n\n" * MANY, "lines"),
    "ndcg_by_query": ("1", "0", "q Q0 1 1 0.5 run\n" * MANY, "lines"),
}


@pytest.mark.parametrize("metric", CASES)
def test_the_limit_follows_the_size_of_the_test_set(tmp_path, metric):
    label, other, content, counted = CASES[metric]
    rows = f"1,q,{label},Public\n2,q,{other},Public\n3,r,{label},Private\n4,r,{other},Private\n"
    solution = save(tmp_path, f"id,q,y,Usage\n{rows}", "key")
    query = "q" if "query" in metric else None
    key = load_solution(solution, metric, targets="y", query=query)

    with pytest.raises(InvalidFile, match=f"over 1,052,576 {counted}"):
        key.score(save(tmp_path, gzip.compress(content.encode(), 1)))
