import io
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone
from sklearn.metrics import mean_absolute_error

from competition.core.actions import drafts, lifecycle, repairs
from competition.core.reads import boards
from competition.infra import files
from scoring.metrics import Params
from scoring.metrics.ranking import round_score
from scoring.splitting import Plan
from tests.world import Contest, api, person, table, upload, work


@pytest.mark.parametrize("parts", [["public"], ["public", "private"]])
def test_a_change_of_metric_makes_the_constant_baseline_again(db, parts):
    skewed = table().assign(amount=lambda rows: (1.3**rows.amount).round(3))
    contest = Contest(data=skewed, target="amount", metric="rmse")
    old = contest.competition.submissions.get()
    if "private" in parts:
        contest.reveal()

    repairs.rescore(contest.staff, metric="mae", params=Params(), labels=None, reason="x")
    work()

    median, key = contest.released("train.csv").amount.median(), contest.solution()
    for part in parts:
        truth = key.amount[key.Usage == part.title()]
        (line,) = boards.Board(contest.staff, boards.Part(part)).baselines()
        assert line.score == round_score(mean_absolute_error(truth, [median] * len(truth)))
    assert api(person("organizer")).get(f"/api/v1/submissions/{old.pk}/file").status_code == 200
    assert not files.store().exists(old.path)


def test_a_ready_splits_constant_comes_from_the_train_table_in_its_zip(db):
    rows = table().assign(amount=lambda rows: (1.3**rows.amount).round(3)).drop(columns="label")
    train, test, packed, now = rows[:120], rows[120:], io.BytesIO(), timezone.now()
    with zipfile.ZipFile(packed, "w") as both:
        both.writestr("train.csv", train.to_csv(index=False))
        both.writestr("test.csv", test[["row", "x"]].to_csv(index=False))
    solution = test[["row", "amount"]].assign(Usage=["Public", "Private"] * 40)
    seat = drafts.create(
        drafts.upload_table(person("organizer", organizer=True), upload(solution)),
        slug="ready",
        plan=Plan(("amount",), "rmse"),
        ready=True,
        attached=[upload(packed.getvalue(), "both.zip")],
        now=now,
        title="Ready",
        closes_at=now + timedelta(days=1),
    )
    work()
    lifecycle.launch(seat, now=now, accept=["order_leak"])

    repairs.rescore(seat, metric="mae", params=Params(), labels=None, reason="x")
    work()

    seat.competition.refresh_from_db()
    (line,) = boards.Board(seat, boards.Part.PUBLIC).baselines()
    expected = mean_absolute_error(test.amount[::2], [train.amount.median()] * 40)
    assert line.score == pytest.approx(expected, rel=1e-5)
