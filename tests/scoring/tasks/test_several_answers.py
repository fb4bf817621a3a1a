"""A row with several true answers, from the organizer's file to the debrief."""

import json

import numpy as np
import pandas as pd
import pytest

from scoring import load_checker, load_solution
from scoring.corrections import revise
from scoring.gap import chance_gaps
from scoring.ladder import clear_improvement
from scoring.metrics import Params
from scoring.similarity import similar_teams
from scoring.splitting import Plan, adopt, split
from scoring.splitting.suggest import suggest
from scoring.tables import read_table
from scoring.tasks.solution import load_part
from scoring.uncertainty import board_intervals
from tests.scoring.saving import refusal, save, text
from tests.scoring.tasks.test_text import SOURCE, TARGET, read, sentences

ANSWERS = [["Paris", "in Paris, France"], ['it\'s "so"', "a\\b 😀\nc"], ["1990"], ["x y", "z"]]
OTHER = sentences(200, 2)


def squad(texts):
    return {"text": texts, "answer_start": [7] * len(texts)}


def squad_arrays(texts):
    return {"text": np.array(texts, object), "answer_start": np.full(len(texts), 7, np.int32)}


SHAPES = {
    "list": list,
    "array": np.array,
    "squad": squad,
    "squad-arrays": squad_arrays,
    "squad-objects": lambda texts: [{"answer_start": 7, "text": one} for one in texts],
}
FORMATS = {
    "csv": text,
    "json": lambda frame: frame.to_json(orient="records", lines=True),
    "parquet": lambda frame: frame.to_parquet(),
}


def key(folder, labels, metric, form="json"):
    usage = np.resize(["Public", "Private"], len(labels))
    frame = pd.DataFrame({"id": range(len(labels)), "y": labels, "Usage": usage})
    return load_solution(save(folder, FORMATS[form](frame), "key"), metric)


def sent(folder, texts):
    return save(folder, text(pd.DataFrame({"id": range(len(texts)), "y": texts})))


def made(folder, metric, **columns):
    table = pd.DataFrame({"x": SOURCE, "y": list(map(list, zip(TARGET, OTHER, strict=True)))})
    path = save(folder, FORMATS["json"](table.assign(**columns)))
    return split(path, Plan(("y",), metric), out=folder, seed=1)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("shape", SHAPES)
def test_any_true_answer_counts_however_the_list_is_written(tmp_path, shape, form):
    loaded = key(tmp_path, list(map(SHAPES[shape], ANSWERS)), "levenshtein", form)

    for place in (0, -1):
        right = sent(tmp_path, [answers[place] for answers in ANSWERS])
        assert loaded.score(right) == loaded.score(right, "private") == 0
    assert loaded.score(sent(tmp_path, ["Pari", "", "199", ""])) == 1
    assert "several true answers" in " ".join(loaded.task.stated_params())
    assert "Send one answer" in loaded.task.expects()


@pytest.mark.parametrize("metric", ["exact_match", "token_f1"])
def test_an_empty_answer_is_right_only_where_squad_has_it_so(tmp_path, metric):
    loaded = key(tmp_path, [squad([]), squad(["the", "Lima"])], metric)
    nothing = sent(tmp_path, ["", ""])

    assert (loaded.score(nothing), loaded.score(nothing, "private")) == (1, 0)


def test_lists_of_single_words_are_read_by_what_the_metric_compares(tmp_path):
    labels = [["two", "cats", "sat"], ["on", "one", "mat"]]
    one_word = sent(tmp_path, ["cats", "mat"])

    assert key(tmp_path, labels, "exact_match").score(one_word) == 1
    assert key(tmp_path, labels, "wer").score(one_word) == pytest.approx(2 / 3)
    assert "words of one text or several true answers" in refusal(key, tmp_path, labels, "cer")


def test_a_broken_list_among_the_labels_is_named(tmp_path):
    labels = ["['a b', 'c']", "['d e', 'f", "['g h']"]

    assert "on line 3" in refusal(key, tmp_path, labels, "token_f1", "csv")


def test_a_team_cannot_send_several_guesses(tmp_path):
    loaded = key(tmp_path, ANSWERS, "token_f1")

    assert "Give one text" in refusal(loaded.score, sent(tmp_path, [["a", "b"]] * 4))


def test_the_split_the_sample_and_the_statistics(tmp_path):
    task, solution = made(tmp_path, "bleu").task, tmp_path / "solution.csv"
    checker = load_checker(tmp_path / "sample_submission.csv", task)
    public, private = (load_part(solution, task, part) for part in ("public", "private"))
    answers = np.array([json.loads(cell) for cell in read(solution).y], object)
    first, second = answers[:, :1], answers[:, 1:]
    sample, rows = checker.read(tmp_path / "sample_submission.csv"), private.rows
    files = [(1, first[rows]), (2, second[rows]), (3, sample[rows])]

    assert sample[0, 0] in {json.loads(cell)[0] for cell in read(tmp_path / "train.csv").y}
    assert public.score(first) == public.score(second) == pytest.approx(100)
    assert clear_improvement(
        task, private.truth, candidate=second[rows], standing=sample[rows], seed=0
    )
    assert not similar_teams(task, private.truth, files).pairs
    intervals = board_intervals(task, private.truth, files, seed=0).teams
    assert [interval.rank_best for interval in intervals] == [1, 1, 3]
    parts = {"public_truth": public.truth, "public_rows": public.rows, "private_rows": rows}
    assert chance_gaps(task, [(1, second)], private_truth=private.truth, seed=0, **parts).teams


def test_a_ready_split_takes_the_sample_from_the_answers_of_train(tmp_path):
    rows = pd.DataFrame({"id": range(200), "x": SOURCE, "y": [squad(["a b", t]) for t in TARGET]})
    train = save(tmp_path, text(rows[:100]), "train.csv")
    hidden = rows[100:].assign(y=[squad([t, "c d"]) for t in TARGET[100:]])
    hidden = hidden.drop(columns="x").assign(Usage=["Public", "Private"] * 50)
    solution = save(tmp_path, FORMATS["json"](hidden))
    test = save(tmp_path, text(rows[100:].drop(columns="y")), "test.csv")

    adopt(
        solution,
        {"train.csv": train, "test.csv": test},
        Plan(("y",), "token_f1"),
        out=tmp_path / "out",
    )

    assert set(read(tmp_path / "out/sample_submission.csv").y) == {"a b"}


@pytest.mark.parametrize(
    ("metric", "column", "leaks"),
    [
        ("bleu", OTHER, True),
        ("bleu", TARGET.where(TARGET.index % 2 > 0, OTHER), True),
        ("token_f1", OTHER.str.upper(), True),
        ("token_f1", SOURCE + " " + OTHER + " " + SOURCE, False),
    ],
    ids=["second", "either", "other case", "extraction"],
)
def test_a_copy_of_any_answer_is_a_leak(tmp_path, metric, column, leaks):
    findings = made(tmp_path, metric, note=column).report.findings

    assert any(finding.kind == "target_leak" for finding in findings) == leaks


@pytest.mark.parametrize("before", [["Oslo", "Lima", "Rome"], [["Oslo", "x"], ["Lima"], ["Rome"]]])
def test_a_correction_can_add_an_answer(tmp_path, before):
    task = key(tmp_path, before, "exact_match", "csv").task
    fix = save(tmp_path, '{"id": 0, "y": ["Oslo", "Christiania"]}\n{"id": 1, "y": "Lima"}', "fix")
    files = {"corrections": fix, "origin": None, "train": None, "out": tmp_path}

    revised = revise(tmp_path / "key", task, metric="token_f1", params=Params(), **files)

    part = load_part(tmp_path / "solution.csv", revised.task, "public")
    assert revised.changed == 1
    assert part.score(np.array([["Christiania"], [""], ["Rome"]], object)) == 1


def test_the_form_tells_answers_from_labels_and_tags(tmp_path):
    columns = {
        "gold": [squad([line[:5]]) for line in TARGET],
        "references": list(map(list, zip(TARGET, OTHER, strict=True))),
        "genres": [["Science Fiction", "Drama"], ["Drama"]] * 100,
        "tags": [["S-PER", "O"], ["B-LOC", "E-LOC"], ["O"], ["O", "O"]] * 50,
    }
    table = read_table(save(tmp_path, FORMATS["json"](pd.DataFrame(columns))))

    assert [*suggest(table).metrics.values()][:2] == ["token_f1", "chrf"]
    assert suggest(table).metrics["tags"] == "span_f1"
