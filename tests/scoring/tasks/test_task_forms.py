"""Keys of several columns, rankings, row weights, lines and combined scores, in the library."""

import gzip
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

from scoring import InvalidFile, Params, Task, load_solution
from scoring.corrections import revise
from scoring.similarity import similar_teams
from scoring.splitting import Plan, adopt, split

ROWS = 240
RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "user": np.arange(ROWS) // 6,
        "book": [f"b,{n % 6}" for n in range(ROWS)],
        "x": RNG.normal(size=ROWS).round(3),
        "w": RNG.uniform(0.01, 0.9, ROWS).round(4),
        "read": RNG.integers(2, size=ROWS),
        "stars": RNG.integers(1, 5, ROWS),
    }
)
SOLVED = DATA.assign(Usage=np.where(RNG.random(ROWS // 6) < 0.5, "Public", "Private").repeat(6))
PUBLIC = (SOLVED.Usage == "Public").to_numpy()
KEY = ["user", "book"]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file.csv"):
        text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return save


@pytest.fixture
def key_for(saved):
    return partial(load_solution, saved(SOLVED, "key.csv"), id_column=KEY)


def test_a_key_is_matched_in_any_order_and_spelling(saved, key_for):
    sent = DATA[["stars", "book", "user"]].astype({"user": float}).sample(frac=1, random_state=0)
    key = key_for("rmse", targets="stars")

    assert key.score(saved(sent)) == 0
    with pytest.raises(InvalidFile, match="missing 1 of"):
        key.score(saved(sent[1:]))
    with pytest.raises(InvalidFile, match="no column named “book”"):
        key.score(saved(sent.drop(columns="book")))


def test_a_split_releases_the_key_and_hides_the_weights_and_both_can_be_corrected(saved, tmp_path):
    plan, out = Plan(("read",), "accuracy", id_column=KEY, weight="w"), tmp_path / "out"
    task = split(saved(DATA), Plan.from_json(plan.to_json()), out=out, seed=0).task
    headers = {path.stem: list(pd.read_csv(path)) for path in out.glob("*.csv")}
    revised = revise(
        out / "solution.csv",
        Task.from_json(task.to_json()),
        metric="f1",
        params=Params(),
        corrections=saved(DATA.assign(w=1)[::-1]),
        origin=out / "origin.csv",
        train=out / "train.csv",
        out=tmp_path / "new",
    )

    assert headers["train"] == list(DATA)
    assert headers["test"] == [*KEY, "x", "stars"]
    assert (headers["sample_submission"], headers["folds"]) == ([*KEY, "read"], [*KEY, "fold"])
    assert revised.changed == 96
    assert set(pd.read_csv(tmp_path / "new/solution.csv").w) == {1}


@pytest.mark.parametrize(("told", "why"), [("w", "weights"), ("read", "labels")])
def test_a_ready_split_cannot_release_hidden_columns_by_their_key(saved, tmp_path, told, why):
    plan = Plan(("read",), "accuracy", id_column=KEY, weight="w")
    solution, shuffled = saved(SOLVED, "key.csv"), DATA.sample(frac=1, random_state=0)
    test = {"test.csv": saved(shuffled[[*KEY, "x"]], "test.csv")}
    adopt(solution, test, plan, out=tmp_path / "out")

    for name in ("more.csv", "test.csv"):
        with pytest.raises(InvalidFile, match=f"holds the {why}"):
            adopt(solution, test | {name: saved(shuffled[[*KEY, told]])}, plan, out=tmp_path)


@pytest.mark.parametrize(
    ("metric", "best"),
    [
        ("rmse", pytest.approx(1.3, abs=1e-4)),
        ("mae", 1),
        ("accuracy", 1),
        ("f1_samples", 1),
        ("exact_match", 1),
    ],
)
def test_the_constant_heeds_the_weights_of_train(saved, tmp_path, metric, best):
    rng = np.random.default_rng(0)
    labels = np.concatenate([rng.permutation([1, 2, 2, 2] * 50) for _ in ("train", "test")])
    data = pd.DataFrame({"x": range(400), "y": labels, "w": np.where(labels == 1, 0.7, 0.1)})
    hidden = data[200:].assign(id=range(200), Usage=["Public"] * 100 + ["Private"] * 100)
    plan, solution = Plan(("y",), metric, weight="w"), saved(hidden.assign(w=1), "key.csv")
    train = saved(data[:200], "train.csv")
    released = {"train.csv": train, "test.csv": saved(hidden[["id", "x"]], "test.csv")}
    task = adopt(solution, released, plan, out=tmp_path / "out").task
    files = {"corrections": None, "origin": None, "train": train, "out": tmp_path / "new"}
    revise(tmp_path / "out/solution.csv", task, metric=metric, params=Params(), **files)

    for folder in ("out", "new"):
        assert pd.read_csv(tmp_path / folder / "sample_submission.csv").y[0] == best


WEIGHED = {
    "accuracy": reference.accuracy_score,
    "balanced_accuracy": reference.balanced_accuracy_score,
    "f1": reference.f1_score,
    "f1_macro": partial(reference.f1_score, average="macro"),
    "f1_weighted": partial(reference.f1_score, average="weighted"),
    "mcc": reference.matthews_corrcoef,
    "cohen_kappa": reference.cohen_kappa_score,
    "quadratic_kappa": partial(reference.cohen_kappa_score, weights="quadratic"),
    "roc_auc": reference.roc_auc_score,
    "average_precision": reference.average_precision_score,
    "log_loss": reference.log_loss,
    "brier": reference.brier_score_loss,
    "rmse": reference.root_mean_squared_error,
    "rmsle": reference.root_mean_squared_log_error,
    "mae": reference.mean_absolute_error,
    "median_ae": reference.median_absolute_error,
    "mape": reference.mean_absolute_percentage_error,
    "pinball": reference.mean_pinball_loss,
    "r2": reference.r2_score,
}


@pytest.mark.parametrize("metric", WEIGHED)
def test_weights_are_the_sample_weights_of_scikit_learn(saved, key_for, metric):
    target = "stars" if metric in ("mape", "quadratic_kappa", "f1_macro") else "read"
    key = key_for(metric, targets=target, weight="w")
    classes = key.task.metric.accepts == "class"
    said = DATA[target].to_numpy()[::-1] if classes else (1 / (1 + np.exp(DATA.x))).round(2)
    expected = WEIGHED[metric](DATA[target][PUBLIC], said[PUBLIC], sample_weight=DATA.w[PUBLIC])

    assert key.score(saved(DATA[KEY].assign(**{target: said}))) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("spearman", {"weight": "w"}, "no meaning"),
        ("ndcg_by_query", {"weight": "w", "query": "user"}, "no meaning"),
        ("rmse", {"weight": "x"}, "below 0"),
        ("rmse", {"query": "user"}, "does not rank"),
        ("ndcg_by_query", {}, "needs the query"),
        ("ndcg_by_query", {"query": "book"}, "both Public and Private"),
        ("log_loss", {"lines": True}, "A line holds one prediction"),
        ("combined", {}, "needs terms"),
        ("combined", {"terms": [{"metric": "r2", "columns": "stars"}], "offset": "nan"}, "offset"),
        ("dice", {"runs": "pair"}, "pairs or alternating"),
        ("pinball", {"quantile": 10**400}, "Quantile must be"),
        ("combined", {"terms": "[{"}, "not JSON"),
        ("combined", {"terms": [{"metric": "r2", "columns": "stars", "wieght": 1}]}, "wieght"),
        ("combined", {"terms": [{"metric": m, "columns": "stars"} for m in ("r2", "mae")]}, "sort"),
    ],
)
def test_choices_that_do_not_fit_are_refused(key_for, metric, options, message):
    with pytest.raises(InvalidFile, match=message):
        key_for(metric, targets="stars", **options)


def test_a_ranking_is_a_score_for_each_row_or_the_order_of_the_rows(saved, key_for):
    key = key_for("ndcg_by_query", id_column="book", targets="stars", query="user", k=3)
    scores = key.score(saved(DATA[KEY].assign(stars=DATA.x)))

    assert key.score(saved(DATA.sort_values("x", ascending=False)[KEY])) == scores < 1
    with pytest.raises(InvalidFile, match="no column named “stars”"):
        key.score(saved(DATA[[*KEY, "x"]]))


@pytest.mark.parametrize("id_column", ["book", ["book", "user"]])
def test_an_order_may_end_after_each_querys_best_rows(saved, key_for, id_column):
    key = key_for("ndcg_by_query", id_column=id_column, targets="stars", query="user", k=3)
    best = DATA.sort_values("x", ascending=False).groupby("user").head

    assert key.score(saved(best(3)[KEY])) == key.score(saved(DATA[KEY].assign(stars=DATA.x)))
    assert key.score(saved(best(1)[KEY])) < key.score(saved(best(2)[KEY]))
    for sent, message in [
        (best(1).query("user != 7")[KEY], "no row for 1 of the test set’s queries: “7”"),
        (pd.concat([best(2), best(1)])[KEY], "40 repeated ids"),
        (best(1)[KEY].assign(book="other"), "40 ids that the test set does not"),
        (best(1)[["user"]], "no column named “book”"),
        (DATA[KEY].assign(stars=1)[1:], "missing 1 of"),
    ]:
        with pytest.raises(InvalidFile, match=message):
            key.score(saved(sent))


def test_an_order_of_items_with_ids_of_their_own_may_be_short_but_not_empty(saved):
    solved = SOLVED.reset_index(names="id")[["id", "user", "stars", "Usage"]]
    key = load_solution(saved(solved, "key.csv"), "ndcg_by_query", query="user", k=1)
    best = solved.sort_values("stars").groupby("user").tail(1)[["user", "id"]]

    assert key.score(saved(best)) == 1
    with pytest.raises(InvalidFile):
        key.score(saved(best[:0]))


@pytest.mark.parametrize(("order", "leaks"), [(["user", "x"], False), (["user", "stars"], True)])
def test_a_test_file_in_the_order_of_its_grades_is_a_finding(saved, tmp_path, order, leaks):
    test = {"test.csv": saved(DATA.sort_values(order)[[*KEY, "x"]], "test.csv")}
    plan = Plan(("stars",), "ndcg_by_query", query="user")
    made = adopt(saved(SOLVED[[*KEY, "stars", "Usage"]]), test, plan, out=tmp_path / "out")

    assert (made.task.key, made.report.drawn_by) == (tuple(KEY), "groups")
    assert {found.kind for found in made.report.findings} - {"small_test"} == {
        *["order_leak"] * leaks
    }


@pytest.mark.parametrize("method", [{}, {"method": "time", "by": "w"}, {"method": "random"}])
def test_a_split_keeps_a_query_whole(saved, tmp_path, method):
    plan = Plan(("stars",), "map_by_query", query="user", **method)
    split(saved(DATA.assign(stars=DATA.stars - 1)), plan, out=tmp_path, seed=0)

    assert set(pd.read_csv(tmp_path / "solution.csv").groupby(["user", "Usage"]).size()) == {6}


SENTENCES = ['"Yes", id, she said', "", "a\u2028b, c", "1,5", ""]


@pytest.fixture
def sentences(saved):
    solution = pd.DataFrame({"id": range(5), "text": "x", "Usage": ["Public", *["Private"] * 4]})
    return load_solution(saved(solution, "key.csv"), "exact_match", lines=True).checker


@pytest.mark.parametrize(
    "stored",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_each_line_is_a_prediction_whatever_it_holds(saved, sentences, stored):
    as_table = sentences.read(saved(pd.DataFrame({"id": range(5), "text": SENTENCES})))
    as_lines = sentences.read(saved(stored("".join(f"{line}\n" for line in SENTENCES))))
    as_json = pd.DataFrame({"id": range(5), "text": SENTENCES}).to_json(orient="records")

    assert as_lines.tolist() == as_table.tolist() == sentences.read(saved(as_json)).tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\nb\nc\nd\n", "has 4 lines, and the test set has 5"),
        ("text\na\nb\nc\nd\ne\n", "with no header"),
        ("0,a\n1,b\n2,c\n3,d\n4,e\n", "Remove the ids"),
    ],
)
def test_lines_that_could_be_out_of_step_are_refused(saved, sentences, text, message):
    with pytest.raises(InvalidFile, match=message):
        sentences.read(saved(text))


def test_lines_follow_the_test_file_of_a_ready_split(saved, tmp_path):
    test = DATA.sample(frac=1, random_state=0)
    released = {"test.csv": saved(test[[*KEY, "x"]], "test.csv")}
    adopt(saved(SOLVED), released, Plan(("stars",), "mae", id_column=KEY, lines=True), out=tmp_path)
    key = load_solution(tmp_path / "solution.csv", "mae", id_column=KEY, lines=True)

    assert key.score(saved("\n".join(map(str, test.stars)))) == 0
    assert key.score(tmp_path / "sample_submission.txt") > 0


def test_a_sum_of_losses_is_a_loss_and_takes_weights(saved, key_for):
    terms = [
        {"metric": "pinball", "columns": ["stars"], "quantile": 0.2, "weight": 2},
        {"metric": "accuracy", "columns": ["read"], "weight": -1},
    ]
    key, rows = key_for("combined", terms=terms, offset=1, weight="w"), DATA[PUBLIC]
    loss = reference.mean_pinball_loss(rows.stars, rows.x, alpha=0.2, sample_weight=rows.w)
    score = key.score(saved(DATA[KEY].assign(stars=DATA.x, read=1)))

    assert score == pytest.approx(1 + 2 * loss - np.average(rows.read, weights=rows.w))
    assert not Task.from_json(key.task.to_json()).metric.higher_is_better


def test_a_target_that_no_term_scores_is_not_released(saved, tmp_path):
    plan = Plan(("read",), "combined", terms=[{"metric": "r2", "columns": ["stars"]}])

    with pytest.raises(InvalidFile, match="no term scores it"):
        split(saved(DATA), plan, out=tmp_path, seed=0)


def test_rankings_are_alike_by_their_order_within_queries_whatever_their_form(saved, key_for):
    key = key_for("ndcg_by_query", targets="stars", query="user")
    part, rng = key.part("public"), np.random.default_rng(1)
    models = {team: DATA.assign(stars=DATA.stars + rng.normal(0, 2, ROWS)) for team in "abcdef"}
    sent = {t: m.sort_values(["user", "stars"], ascending=False)[KEY] for t, m in models.items()}
    sent["copy"] = models["a"][[*KEY, "stars"]]
    read = [(team, key.checker.read(saved(file))[part.rows]) for team, file in sent.items()]
    found = similar_teams(key.task, part.truth, read)

    assert [{pair.first, pair.second} for pair in found.pairs] == [{"a", "copy"}]
