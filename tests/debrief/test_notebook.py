import json
from datetime import timedelta
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import pytest
from django.utils import timezone
from nbclient import NotebookClient
from sklearn import metrics as sklearn_metrics

from competition.core.actions import drafts, lifecycle
from competition.core.reads import boards
from competition.debrief.reads import notebook
from competition.infra import files
from scoring import metrics
from scoring.metrics import Accepts, Metric, Params, registry
from scoring.splitting import Plan
from scoring.tasks.task import make_task
from tests.scoring.metrics.cases import is_drawn_here, is_list
from tests.world import Contest, browser, person, table, upload, work

AWKWARD = "a\"b'''c\\ {{ x }} %s"
QUICK_MODELS = ("Constant", "Linear")


def messy(rows=300):
    """Words for classes, gaps, categories, prose and dates."""
    data = table(rows)
    return data.assign(
        x=data.x.where(np.arange(rows) % 9 > 0),
        size=pd.cut(data.amount, [-np.inf, 8, 12, np.inf], labels=["None", "007", AWKWARD]),
        answer=data.label.map({0: "no", 1: "yes"}),
        colour=np.resize(["red", "", "NA", "blue"], rows),
        remark=[f"case {n} looks {'good' if x > 0 else 'poor'}" for n, x in enumerate(data.x)],
        day=pd.date_range("2030-01-01", periods=rows),
    )


def cells(contest, name="student"):
    response = browser(person(name)).get(f"/c/{contest.slug}/starter.ipynb")
    book = nbformat.reads(response.getvalue().decode(), as_version=4)
    nbformat.validate(book)
    return book.cells


@pytest.fixture
def run(db, tmp_path, monkeypatch):
    """Run a notebook's code in this process, with a client that calls the actions directly."""

    def run(contest, *, every_model=False):
        sent = []

        def download(slug, folder):
            folder.mkdir()
            for file in contest.competition.files.all():
                with files.store().open(file.path) as content:
                    (folder / file.name).write_bytes(content.read())

        def submit(slug, frame, **options):
            sent.append(contest.submit("student", frame, **options))

        client = SimpleNamespace(download=download, submit=submit)
        monkeypatch.setattr("shakeup.Client", lambda server: client)
        monkeypatch.chdir(tmp_path)
        contest.join("student")
        names, book = {}, cells(contest)
        for cell in book:
            if cell.cell_type == "code":
                exec(cell.source, names)
                if "MODELS" in names and not every_model:
                    names["MODELS"] = {name: names["MODELS"][name] for name in QUICK_MODELS}
        (entry,) = sent
        assert entry.status == "scored", entry.problems
        prose = " ".join(cell.source for cell in book if cell.cell_type == "markdown")
        return entry, names, prose

    return run


def test_it_learns_from_the_items_of_a_list(run):
    data = table(300)
    items = [["salt" if label else "egg", f"n{row}"] for row, label in enumerate(data.label)]
    data = pd.DataFrame({"items": items, "label": data.label})
    contest = Contest(data=data.to_json(orient="records"), accept=["target_leak"])

    entry, _, _ = run(contest)

    assert entry.public_score == 1


def test_every_built_in_metric_but_the_lists_has_a_formula():
    plain = filter(is_drawn_here, metrics.available())

    assert {metric.name for metric in plain if not is_list(metric)} == set(notebook.FORMULAS)


@pytest.mark.parametrize("name", notebook.FORMULAS)
def test_a_formula_equals_the_servers_metric(name):
    rng, accepts = np.random.default_rng(0), metrics.get(name).accepts
    count = 2 if "positive" in metrics.get(name).params and name != "log_loss" else 4
    params = Params(positive="0", beta=2, quantile=0.9)
    task = make_task(name, id_column="id", targets=["t"], classes=["0123"[:count]], params=params)
    if accepts == Accepts.NUMBER:
        y, p = rng.uniform(1, 5, size=(2, 80))
    else:
        y, p = rng.integers(count, size=(2, 80))
    submitted = p[:, None]
    if accepts in (Accepts.SCORE, Accepts.PROBABILITY):
        p = rng.dirichlet(np.ones(count), size=80)
        submitted = p if task.per_class else p[:, :1]
    names = {"metrics": sklearn_metrics, "np": np, "pd": pd, "y": y, "p": p, "target": "t"}
    names |= {"POSITIVE": {"t": 0}, "CLASSES": {"t": task.classes[0]}}

    value = eval(notebook.FORMULAS[name].format(beta=2, quantile=0.9), names)

    assert value == pytest.approx(task.score(y[:, None], submitted))


@pytest.mark.parametrize(
    ("metric", "target", "plan"),
    [
        ("log_loss", "size", {}),
        ("roc_auc", "size", {}),
        ("f1", "answer", {"params": Params(positive="no"), "method": "group", "by": "row"}),
        ("roc_auc", "answer", {"params": Params(positive="no")}),
        ("rmsle", "amount", {"method": "time", "by": "day"}),
    ],
)
def test_it_beats_the_constant_on_an_untidy_table(run, metric, target, plan):
    data = messy().rename(columns={target: f"{AWKWARD}!", "colour": "# %% code"})
    title = f"{AWKWARD}\n# %% code\nraise SystemExit"
    plan = {**plan, "folds": 2}
    contest = Contest(
        data=data,
        metric=metric,
        target=f"{AWKWARD}!",
        plan=plan,
        title=title,
        accept=["target_leak"],
    )

    entry, names, _ = run(contest)

    assert names["TITLE"] == title
    assert names["best"] != "Constant"
    board = boards.Board(contest.staff, boards.Part.PUBLIC)
    (constant,) = board.baselines()
    assert board.key(entry.public_score) < board.key(constant.score)


def drafted(data, plan, accept=(), **options):
    contest = Contest.__new__(Contest)
    contest.slug, contest.organizer, now = "contest", "organizer", timezone.now()
    source = drafts.upload_table(person("organizer", organizer=True), upload(data))
    closes_at = now + timedelta(days=1)
    drafts.create(
        source, slug="contest", plan=plan, now=now, title="T", closes_at=closes_at, **options
    )
    work()
    lifecycle.launch(contest.staff, now=now, accept=accept)
    return contest


def test_several_targets_get_a_model_each(run):
    plan = Plan(targets=("size", "answer"), metric="accuracy", folds=2)

    entry, _, _ = run(drafted(messy(), plan, accept=["target_leak"]), every_model=True)

    assert min(entry.validation_score, entry.public_score) > 0.85


def test_one_hot_targets_are_validated_by_the_multi_class_loss(run):
    data = pd.get_dummies(messy()[["x", "size"]], dtype=int)
    targets = tuple(data.columns[1:])

    _, names, _ = run(drafted(data, Plan(targets=targets, metric="log_loss", folds=2)))

    even = dict.fromkeys(targets, np.full((len(names["labels"]), 2), 0.5))
    assert names["score"](names["labels"], even) == pytest.approx(np.log(3))


@pytest.mark.parametrize("train", ["plain", "semicolons", None])
def test_a_ready_split_is_learnt_from_if_its_train_table_can_be_read(run, train):
    data = table()[["x", "label"]].assign(id=range(200))
    hidden = data[100:].assign(
        Usage=np.random.default_rng(0).permutation(["Public", "Private"] * 50)
    )
    attached = [upload(hidden[["id", "x"]], "test.csv")]
    if train:
        text = (
            data[:100].drop(columns="id").to_csv(index=False, sep="," if train == "plain" else ";")
        )
        attached.append(upload(text, "train.csv"))
    plan = Plan(targets=("label",), metric="accuracy", folds=2)

    entry, _, prose = run(drafted(hidden.drop(columns="x"), plan, ready=True, attached=attached))

    assert (entry.validation_score is not None) == (train == "plain")
    assert ("computes no validation score" in prose) == (train != "plain")


def test_a_lost_attachment_is_named_and_the_notebook_still_comes(db):
    data = table()[["x", "label"]].assign(id=range(200))
    hidden = data[100:].assign(
        Usage=np.random.default_rng(0).permutation(["Public", "Private"] * 50)
    )
    attached = [upload(hidden[["id", "x"]], "test.csv"), upload(data[:100], "train.csv")]
    plan = Plan(targets=("label",), metric="accuracy")
    contest = drafted(hidden.drop(columns="x"), plan, ready=True, attached=attached)
    contest.join("student")
    files.store().delete(contest.competition.files.get(name="train.csv").path)

    assert "copy of `train.csv` is missing" in cells(contest)[0].source


def test_lists_get_the_sample_and_a_plain_word(run):
    entry, _, prose = run(Contest(data=messy(), target="remark", metric="map_at_k"))

    assert entry.validation_score is None
    assert "because this competition asks for ranked lists" in prose


def test_a_plug_in_gets_a_model_but_no_validation_score(run, monkeypatch):
    largest = Metric(
        "largest", "", "", False, Accepts.NUMBER, score=lambda y, p, _: abs(y - p).max()
    )
    monkeypatch.setitem(registry._metrics, "largest", largest)

    entry, _, prose = run(Contest(target="amount", metric="largest", plan={"folds": 2}))

    assert (entry.validation_score, entry.public_score < 5) == (None, True)
    assert "This notebook cannot compute" in prose


def test_it_is_for_those_who_may_download_the_data(db):
    contest = Contest(is_public=True, opens_at=timezone.now() + timedelta(days=1))
    contest.join("student")

    for name, status in (("visitor", 403), ("student", 403), ("organizer", 200)):
        assert browser(person(name)).get("/c/contest/starter.ipynb").status_code == status


def test_it_runs_against_a_live_server(server, tmp_path, monkeypatch):
    (organizer,), (student,) = server.people(1, organizer=True), server.people(1)
    data = messy()[["x", "colour", "amount"]]
    competition = organizer.launch(data, target="amount", metric="rmse", title=AWKWARD, folds=2)
    student.join(competition)
    path = f"competitions/{competition['slug']}"
    book = nbformat.reads(student.call("GET", f"{path}/starter.ipynb").text, as_version=4)
    monkeypatch.setenv("SHAKEUP_TOKEN", student.token)

    NotebookClient(book, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()

    (entry,) = student.get(f"{path}/submissions/")["results"]
    assert entry["status"] == "scored"
    assert 0 < entry["validation_score"] < 2.3
    assert student.token not in json.dumps(book)
