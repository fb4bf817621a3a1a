"""What the split kept together reaches every statistic, and nobody else."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from django.utils import timezone

from competition.core.actions import drafts, repairs
from competition.core.jobs import vault
from competition.debrief.jobs import charts
from competition.models import Competition, Split
from scoring.metrics import Params
from tests.world import Contest, api, browser, person, table, upload, work

pytestmark = pytest.mark.django_db

BY_PATIENT = {"method": "group", "by": "patient", "drop": ("patient",)}


@pytest.fixture(autouse=True)
def _no_pictures(monkeypatch):
    """Drawing takes most of a debrief's time, and no chart is looked at here."""
    monkeypatch.setattr(charts, "images", lambda *_: ())


def clinic(patients=100, **settings):
    """Ten equal rows for each patient, so that `x` tells them apart."""
    rows = table(patients)[["x", "label"]].rename_axis("patient").reset_index()
    rows = rows.loc[rows.index.repeat(10)]
    return Contest(data=rows, **{"plan": BY_PATIENT, "accept": ["target_leak"], **settings})


def wrong_about(contest, **patients):
    """The true labels, but for these patients of each part."""
    key = contest.solution().merge(contest.released("test.csv"))
    for usage, some in patients.items():
        wrong = key.x.isin(np.unique(key.x[key.Usage == usage.title()])[some])
        key.loc[wrong, "label"] = 1 - key.label
    return key[["id", "label"]]


def private_board(contest):
    return api(person("organizer")).get("/api/v1/competitions/contest/leaderboard/private/").json()


def page(path):
    return browser(person("organizer")).get(f"/c/contest/{path}").content.decode()


def follows_x(contest):
    labels = vault.groups(contest.competition.revision).labels
    x = contest.released("test.csv").x
    return len(set(zip(labels, x, strict=True))) == len(set(labels)) == x.nunique()


@pytest.mark.parametrize("plan", [BY_PATIENT, {"repeats_together": True, "drop": ("patient",)}])
def test_the_interval_is_that_of_the_patients(plan):
    contest = clinic(plan=plan)
    contest.join("ann")
    contest.submit("ann", wrong_about(contest, private=slice(5)))
    contest.reveal(debrief=True)

    board = private_board(contest)
    (row,) = board["results"]
    assert (board["drawn_by"], row["score"]) == ("groups", 0.75)
    assert row["score_high"] - row["score_low"] > 0.35  # 200 independent rows give 0.12.
    assert "each group of rows" in page("leaderboard/private/")


def test_the_ladder_and_the_noise_level_count_patients():
    contest = clinic(ladder=True)
    contest.join("ann")
    contest.submit("ann", wrong_about(contest, public=slice(4)))
    contest.submit("ann", wrong_about(contest, public=slice(4, 6)))
    grouped = contest.competition.revision.public_noise

    assert contest.board() == [(1, "ann", 0.8)]
    assert (
        grouped
        > 2 * clinic(slug="by-row", plan={"drop": ("patient",)}).competition.revision.public_noise
    )


def test_groups_survive_a_correction_a_new_metric_and_a_copy():
    contest, now = clinic(), timezone.now()
    labels = upload(wrong_about(contest, public=slice(1)))
    repairs.rescore(contest.staff, metric="f1", params=Params(), labels=labels, reason="Wrong")
    work()
    assert contest.competition.revision.task.metric_name == "f1"
    assert follows_x(contest)

    contest.reveal()
    drafts.copy(
        contest.staff, slug="next", title="Next", closes_at=now + timedelta(days=9), now=now
    )
    work()
    contest.slug = "next"
    assert follows_x(contest)


def test_a_split_by_time_keeps_the_order():
    contest = Contest(
        data=table().assign(day=np.arange(200) // 2), plan={"method": "time", "by": "day"}
    )
    groups = vault.groups(contest.competition.revision)

    assert groups.in_time
    assert list(groups.codes()) == list(contest.released("test.csv").day.rank(method="dense") - 1)
    assert "each stretch of time" in page("manage/")


def test_too_few_groups_are_said_to_be():
    contest = clinic(15)
    contest.join("ann")
    contest.submit("ann")
    contest.reveal(debrief=True)

    assert "There are no intervals" in page("leaderboard/private/")


def test_a_competition_stored_without_groups_says_so():
    contest = clinic()
    split = contest.competition.split
    del split.report["drawn_by"]
    split.save()
    contest.join("ann")
    contest.submit("ann", wrong_about(contest, private=slice(5)))
    contest.reveal(debrief=True)

    (row,) = private_board(contest)["results"]
    assert row["score_high"] - row["score_low"] < 0.15
    for path in ("leaderboard/private/", "leaderboard/", "manage/"):
        assert "take the rows as independent" in page(path)


def test_the_page_lets_a_ready_split_name_a_group_column():
    rows = table(120).assign(patient=[f"secret{n // 4}" for n in range(120)])
    rows["Usage"] = np.where(np.arange(120) // 4 % 3, "Private", "Public")
    solution = upload(rows[["row", "patient", "label", "Usage"]])
    client = browser(person("organizer", organizer=True))
    configure = client.post("/new/", {"table": solution}).url
    assert "Do rows belong together?" in client.get(configure).content.decode()

    fields = {"slug": "contest", "title": "Ready", "closes_at": "2199-01-01T00:00", "folds": 5}
    fields |= {"target": "label", "metric": "accuracy", "method": "group", "by": "patient"}
    form = client.get(configure).context["form"]
    usual = {field.name: field.value() for field in form if field.value() not in (None, False)}
    client.post(configure, {**usual, **fields, "attached": upload(rows[["row", "x"]], "test.csv")})
    work()

    assert len(set(vault.groups(Competition.objects.get().revision).labels)) == 30
    assert "each group of rows" in page("manage/")
    assert "secret" not in page("manage/") + str(pd.DataFrame(Split.objects.values()).to_dict())
