"""The data, format and metric of courses that predict from a table, through the pages."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from competition.models import Competition
from tests.real_courses.course import Course
from tests.tabs import Tab
from tests.world import api, person, upload, work

pytestmark = pytest.mark.usefixtures("db", "noon")
ROWS = 300


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_eth_combines_areas_under_curves_with_floored_r2(rng):
    x, tests, signs = rng.normal(size=ROWS), [f"test{n}" for n in range(10)], list("abcd")
    data = pd.DataFrame({"pid": rng.permutation(ROWS), "x": x.round(3)})
    data = data.assign(**{name: 1.0 * (x > rng.normal(size=ROWS)) for name in [*tests, "sepsis"]})
    data = data.assign(**{name: (x + rng.normal(size=ROWS)).round(2) for name in signs})
    course = Course(
        data,
        metric="combined",
        offset="1/6",
        ladder="on",
        **{"term_0_metric": "roc_auc", "term_0_columns": tests, "term_0_weight": "1/3"},
        **{"term_1_metric": "roc_auc", "term_1_columns": "sepsis", "term_1_weight": "1/3"},
        **{"term_2_metric": "r2", "term_2_columns": signs, "term_2_weight": "1/6"},
        term_2_floor="0",
    )
    test = course.released("test.csv")
    sent = test[["pid"]].assign(**dict.fromkeys([*tests, "sepsis", *signs], test.x)).assign(d=99)
    rows = course.public(sent)
    auc = [metrics.roc_auc_score(rows[name], rows[f"{name}_said"]) for name in [*tests, "sepsis"]]
    r2 = [0.5 + 0.5 * max(0, metrics.r2_score(rows[name], rows[f"{name}_said"])) for name in signs]
    course.hand_in(course.released("sample_submission.csv"))

    assert list(test) == ["pid", "x"]
    assert course.hand_in(sent) == pytest.approx(
        (np.mean(auc[:10]) + auc[10] + np.mean(r2)) / 3, 1e-5
    )
    assert "0.166667 × R² averaged over “a”, “b”, “c”, “d”" in course.page()
    assert course.competition.revision.public_noise > 0
    course.ends_with_a_debrief()


def test_vu_ranks_the_hotels_of_each_search_by_the_order_of_the_rows(rng):
    x = rng.normal(size=2 * ROWS)
    data = pd.DataFrame(
        {
            "SearchId": np.arange(2 * ROWS) // 10,
            "PropertyId": np.concatenate([rng.permutation(40)[:10] for _ in range(ROWS // 5)]),
            "x": x.round(4),
            "grade": np.array([0, 1, 5])[np.digitize(x + rng.normal(size=2 * ROWS), [0.5, 1.5])],
        }
    )
    choices = {"metric": "ndcg_by_query", "k": 5, "query": "SearchId", "id_column": "PropertyId"}
    course = Course(data, target="grade", ladder="on", **choices)
    test = course.released("test.csv")
    searches = course.public(test).groupby("SearchId")
    expected = np.mean([metrics.ndcg_score([rows.grade], [rows.x], k=5) for _, rows in searches])
    sent = test.sort_values(["SearchId", "x"], ascending=[True, False])[["SearchId", "PropertyId"]]
    course.hand_in(course.released("sample_submission.csv"))

    assert course.hand_in(sent) == pytest.approx(expected, 1e-5)
    assert "best first" in course.page("data/")
    assert course.competition.split.totals.drawn_by == "groups"
    assert course.competition.revision.public_noise > 0
    course.ends_with_a_debrief()


def test_ntnu_forecasts_a_low_quantile_of_deliveries(rng):
    days = pd.date_range("2024-01-01", periods=ROWS // 3).repeat(3)
    data = pd.DataFrame({"material": [*"abc"] * (ROWS // 3), "day": days})
    data["kg"] = rng.gamma(2, 100, ROWS).round()
    choices = {"method": "time", "by": "day", "id_column": "material", "more_ids": "day"}
    course = Course(data, target="kg", metric="pinball", quantile=0.2, **choices)
    sent = course.released("test.csv").assign(kg=80)
    rows = course.public(sent)

    assert course.hand_in(sent) == pytest.approx(
        metrics.mean_pinball_loss(rows.kg, rows.kg_said, alpha=0.2), 1e-5
    )
    assert "material , day , kg" in course.page("data/")


def test_berkeley_classifies_digits_and_is_offered_no_metric_for_two_classes(rng):
    data = pd.DataFrame(rng.integers(256, size=(ROWS, 8))).add_prefix("pixel")
    course = Course(data.assign(Category=np.arange(ROWS) % 10), daily_limit=2, lines="on")
    unfit = json.loads(course.form.page.find(id="metric-misfits").text)["Category"]

    assert course.hand_in("".join(f"{label}\n" for label in course.solution().Category)) == 1
    assert {"f1", "gini"} <= set(unfit)
    assert not {"accuracy", "log_loss"} & set(unfit)
    assert "one prediction a line" in course.page("data/")
    assert len(course.released("sample_submission.txt")) + 1 == len(course.released("test.csv"))


@pytest.mark.parametrize("weight", ["", "w"])
def test_epfl_scores_f1_on_the_classes_minus_one_and_one(rng, weight):
    x = rng.normal(size=ROWS)
    data = pd.DataFrame({"Id": range(ROWS), "x": x.round(3), "w": rng.random(ROWS).round(3)})
    data["Prediction"] = np.where(x + rng.normal(size=ROWS) > 0.5, 1, -1)
    course = Course(data, target="Prediction", metric="f1", max_team_size=3, weight=weight)
    test = course.released("test.csv")
    sent = test[["Id"]].assign(Prediction=np.where(test.x > 0.2, 1, -1))
    rows = course.public(sent)
    expected = metrics.f1_score(rows.Prediction, rows.Prediction_said, sample_weight=rows.get("w"))

    assert course.hand_in(sent) == pytest.approx(expected, 1e-5)
    assert ("w" in test) != bool(weight)
    if weight:
        course.pages.post(
            "/c/course/manage/files/", {"attached": upload(course.solution()[["Id", "w"]])}
        )
        work()
        assert "weights of test rows" in course.competition.files.get(name="file.csv").problems[0]
        course.ends_with_a_debrief()


def test_the_api_takes_terms_and_a_key_and_gives_them_back(rng):
    data = pd.DataFrame({"u": np.arange(60) // 6, "b": np.arange(60) % 6, "y": rng.random(60)})
    client, terms = api(person("organizer", organizer=True)), [{"metric": "mae", "columns": ["y"]}]
    choices = {"slug": "c", "title": "C", "closes_at": "2031-04-01T00:00Z", "id_column": ["u", "b"]}
    choices |= {"data": upload(data), "metric": "combined", "terms": json.dumps(terms), "offset": 2}
    assert client.post("/api/v1/competitions/", choices).status_code == 201
    work()
    task = client.get("/api/v1/competitions/c/").json()["task"]

    assert (task["id_columns"], task["offset"], task["higher_is_better"]) == (["u", "b"], 2, False)
    again = client.post("/api/v1/competitions/c/split/", {"metric": "mae"}).json()["plan"]
    assert (again["terms"], again["targets"]) == ([], ["y"])


def test_a_ready_ranking_can_be_corrected_and_scored_by_another_metric(rng):
    data = pd.DataFrame({"query": np.arange(ROWS) // 5, "doc": np.arange(ROWS) % 5})
    data = data.assign(x=rng.random(ROWS).round(4), grade=rng.integers(3, size=ROWS))
    train, test = data[:100], data[100:]
    solution = test.drop(columns="x").assign(Usage=rng.choice(["Public", "Private"], 40).repeat(5))
    attached = [upload(train, "train.csv"), upload(test.drop(columns="grade"), "test.csv")]
    choices = {"metric": "ndcg_by_query", "query": "query", "attached": attached}
    course = Course(solution, target="grade", **choices)
    assert course.hand_in(test.sort_values("x", ascending=False)[["query", "doc"]]) < 1

    labels = upload(test.assign(grade=1 * (test.x > test.groupby("query").x.transform("mean"))))
    page = Tab(course.pages, "/c/course/manage/rescore/")
    page.send("metric", metric="mrr_by_query", labels=labels, reason="Wrong grades")
    work()

    assert course.competition.revision.task.metric_name == "mrr_by_query"
    assert course.board()[0][1:] == ("ada", 1)
    assert not page.page.select("[name=metric] [value=rmse]")
    course.reveal()
    Tab(course.pages, "/c/course/manage/copy/").send("slug", slug="next")
    work()
    assert Competition.objects.get(slug="next").revision.task.key == ("query", "doc")
