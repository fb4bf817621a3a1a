"""A text target, through the split, the check, corrections and the statistics."""

import numpy as np
import pandas as pd
import pytest

from scoring import InvalidFile, load_checker, load_solution
from scoring.corrections import revise
from scoring.ladder import clear_improvement
from scoring.metrics import Params
from scoring.similarity import similar_teams
from scoring.splitting import Plan, split
from scoring.splitting.suggest import suggest
from scoring.tables import read_table
from scoring.tasks.solution import load_part

ODD = ["NA", "null", "?", "1.0", "007", "1,5", "TRUE", 'He said "no", twice', "two\nlines", "=1+1"]


def sentences(rows, seed):
    rng = np.random.default_rng(seed)
    words = ["".join(letters) for letters in rng.choice(list("abcdefghik"), (300, 5))]
    return pd.Series([" ".join(rng.choice(words, 7)).capitalize() + "." for _ in range(rows)])


SOURCE, TARGET = sentences(200, 0), sentences(200, 1)


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def made(folder, metric="chrf", *, separator=",", **columns):
    pd.DataFrame(columns).to_csv(folder / "all.csv", index=False, sep=separator)
    return split(folder / "all.csv", Plan(("y",), metric), out=folder, seed=1)


@pytest.mark.parametrize("separator", ",;\t")
def test_texts_that_look_like_something_else_stay_as_written(tmp_path, separator):
    result = made(tmp_path, "levenshtein", separator=separator, x=SOURCE, y=ODD * 20)
    train, key = read(tmp_path / "train.csv"), read(tmp_path / "solution.csv")
    key[["id", "y"]].to_csv(tmp_path / "mine.csv", index=False, sep=separator)
    key[["id"]].assign(y="").to_csv(tmp_path / "empty.csv", index=False, sep=separator)
    loaded = load_solution(tmp_path / "solution.csv", "levenshtein")

    assert sorted([*train.y, *key.y]) == sorted(ODD * 20)
    assert loaded.task == result.task
    assert loaded.score(tmp_path / "mine.csv") == 0
    lengths = key.y[key.Usage == "Public"].str.len()
    assert loaded.score(tmp_path / "empty.csv") == pytest.approx(lengths.mean())


@pytest.mark.parametrize(
    ("metric", "cell", "message"),
    [
        ("cer", "x" * 10_001, "over 10,000 characters.*line 2"),
        ("span_f1", "['B-X' 'O']", "Write O, B-kind or I-kind"),
    ],
    ids=["long", "tags"],
)
def test_the_check_says_what_to_change(tmp_path, metric, cell, message):
    (tmp_path / "key.csv").write_text("id,y,Usage\n1,B-X O,Public\n2,O B-X,Private\n")
    (tmp_path / "mine.csv").write_text(f"id,y\n1,{cell}\n2,\n")

    with pytest.raises(InvalidFile, match=message):
        load_solution(tmp_path / "key.csv", metric).score(tmp_path / "mine.csv")


def test_sample_ladder_likeness_and_corrections(tmp_path):
    task, key = made(tmp_path, "bleu", x=SOURCE, y=TARGET).task, tmp_path / "solution.csv"
    checker = load_checker(tmp_path / "sample_submission.csv", task)
    sample, best = checker.read(tmp_path / "sample_submission.csv"), checker.read(key)
    good, other = best + " and", best + " or"
    nudged = np.vstack([best[:1], good[1:]])

    assert set(sample[:, 0]) < set(read(tmp_path / "train.csv").y)
    assert clear_improvement(task, best, candidate=good, standing=sample, seed=0)
    assert not clear_improvement(task, best, candidate=sample, standing=good, seed=0)
    (pair,) = similar_teams(task, best, [(1, good), (2, nudged), (3, other)]).pairs
    assert (pair.first, pair.second) == (1, 2)
    (tmp_path / "fix.csv").write_text(f"id,y\n{checker.ids[0]},NA\n")
    files = {"corrections": tmp_path / "fix.csv", "origin": None, "train": None}
    revised = revise(key, task, metric="wer", params=Params(), out=tmp_path / "new", **files)
    assert (revised.changed, read(tmp_path / "new/solution.csv").y[0]) == (1, "NA")
    assert load_part(key, revised.task, "public").score(good) == pytest.approx(1 / 7)


CITIES = pd.Series(["Paris", "Lima", "New York", "Oslo"] * 50)


@pytest.mark.parametrize(
    ("metric", "x", "y", "leaks"),
    [
        ("bleu", SOURCE, TARGET, False),
        ("token_f1", SOURCE + " " + TARGET + " " + SOURCE, TARGET, False),
        ("exact_match", SOURCE + " To " + CITIES, CITIES, False),
        ("cer", TARGET.where(TARGET.index % 4 > 0, TARGET.str[1:]), TARGET, False),
        ("cer", TARGET.str.lower(), TARGET, False),
        ("bleu", TARGET, TARGET, True),
        ("bleu", TARGET.where(TARGET.index % 50 > 0, SOURCE), TARGET, True),
        ("cer", "scans/" + TARGET + "png", TARGET, True),
        ("rouge_l", TARGET.str.upper(), TARGET, True),
    ],
    ids=[
        *("translation", "extraction", "few answers", "spelling", "restoring case"),
        *("copy", "near copy", "file name", "other case"),
    ],
)
def test_a_copy_is_a_leak_and_an_honest_input_is_not(tmp_path, metric, x, y, leaks):
    findings = made(tmp_path, metric, x=x, y=y).report.findings

    assert any(finding.kind.endswith("_leak") for finding in findings) == leaks


def test_the_form_guesses_text(tmp_path):
    columns = {
        "sentences": TARGET,
        "chinese": [f"这是第{n}个很长的句子啊" for n in range(200)],
        "plates": [f"AB{n}X" for n in range(200)],
        "tags": ["B-PER I-PER O", "O O", "O B-LOC", "O"] * 50,
        "city": CITIES,
    }
    pd.DataFrame(columns).to_csv(tmp_path / "all.csv", index=False)

    guessed = suggest(read_table(tmp_path / "all.csv")).metrics

    assert list(guessed.values()) == ["chrf", "chrf", "cer", "span_f1", "accuracy"]


def test_signed_numbers_are_not_compared_as_squad_does(tmp_path):
    with pytest.raises(InvalidFile, match="ignores signs"):
        made(tmp_path, "exact_match", x=SOURCE, y=["15", "-1.5", "3", "7"] * 50)
