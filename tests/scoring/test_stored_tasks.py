"""A task that an earlier version stored scores as it did then, also after a rescore."""

import json
import math

import pytest

from scoring import Params, Task, load_checker
from scoring.corrections import revise
from scoring.tasks.solution import load_part
from tests.scoring.saving import refusal, save


def stored(metric, targets, classes):
    params = {"positive": "1" if metric == "log_loss" else None, "beta": 1.0, "k": 5}
    return {
        "metric_name": metric,
        "id_column": "id",
        "targets": targets,
        "classes": classes,
        "params": {**params, "quantile": 0.5},
    }


CASES = {
    "a class ?": (
        stored("accuracy", ["y"], [["?", "yes"]]),
        "id,y,Usage\n1,?,Public\n2,yes,Public\n3,?,Private\n",
        "id,y\n1,?\n2,?\n3,?\n",
        "id,y\n1,?\n",
        0.5,
    ),
    "an item 0.5": (
        stored("f1_samples", ["y"], [[]]),
        "id,y,Usage\n1,0.5,Public\n2,?,Public\n3,1.4,Private\n",
        "id,y\n1,0.5\n2,?\n3,0\n",
        "id\ty\n1\t0,5\n3\t1,4\n",
        1,
    ),
    "a mean of binary losses": (
        stored("log_loss", ["a", "b", "c"], [["0", "1"]] * 3),
        "id,a,b,c,Usage\n1,1,0,0,Public\n2,0,1,0,Public\n3,0,0,1,Private\n",
        "id,a,b,c\n1,.5,.5,.5\n2,.5,.5,.5\n3,0,0,0\n",
        "id,a,b,c\n1,1,0,0\n",
        math.log(2),
    ),
    "lists as one true text": (
        {**stored("token_f1", ["y"], [[]]), "missing": []},
        """id,y,Usage\n1,"['x', 'y']",Public\n2,z,Private\n""",
        "id,y\n1,x\n2,z\n",
        """id,y\n1,"['x', 'y']"\n""",
        2 / 3,
    ),
    "a list in JSON as words": (
        {**stored("wer", ["y"], [[]]), "missing": []},
        "id,y,Usage\n1,a b c,Public\n2,z,Private\n",
        '{"id": 1, "y": ["a b", "c"]}\n{"id": 2, "y": "z"}\n',
        '{"id": 1, "y": ["a b", "c"]}\n',
        0,
    ),
    "a wrapper as text": (
        {**stored("levenshtein", ["y"], [[]]), "missing": []},
        "id,y,Usage\n1,x,Public\n2,z,Private\n",
        "id,y\n1,['x']\n2,['z']\n",
        "id,y\n1,x\n",
        4,
    ),
    "unlisted rows in the last places": (
        {**stored("mrr_by_query", ["y"], [[]]), "query": "q"},
        "id,q,y,Usage\n1,a,0,Public\n2,a,1,Public\n3,b,0,Private\n4,b,1,Private\n",
        "id\n1\n3\n",
        "id,y\n1,0\n",
        1 / 2,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_scores_stay_before_and_after_a_rescore(tmp_path, case):
    data, *texts, expected = CASES[case]
    solution, sent, same = (save(tmp_path, text, str(n)) for n, text in enumerate(texts))
    task, out = Task.from_json(data), tmp_path / "out"

    def score(task, solution):
        return load_part(solution, task, "public").score(load_checker(solution, task).read(sent))

    files = {"corrections": same, "origin": None, "train": None, "out": out}
    again = revise(solution, task, metric=task.metric_name, params=Params(), **files)
    saved = Task.from_json(json.loads(json.dumps(again.task.to_json())))

    assert (saved, again.changed) == (task, 0)
    assert score(task, solution) == score(saved, out / "solution.csv") == pytest.approx(expected)


def test_a_comma_still_separates_nothing_in_a_stored_list_task(tmp_path):
    sent = save(tmp_path, "id\ty\n1\t0,5\n")
    checker = load_checker(sent, Task.from_json(stored("f1_samples", ["y"], [[]])))

    assert "spaces only" in refusal(checker.read, sent)
