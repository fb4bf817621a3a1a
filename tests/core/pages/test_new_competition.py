from datetime import UTC, datetime

import pytest

from competition.models import Competition, Upload
from tests.world import Contest, browser, person, table, upload, work

pytestmark = pytest.mark.usefixtures("db", "noon")
CHOICES = {
    "title": "Spring contest",
    "target": "label",
    "metric": "accuracy",
    "shares": "60/20/20",
    "method": "auto",
    "folds": 5,
    "closes_at": "2031-03-30T23:59",
    "time_zone": "Europe/Paris",
    "daily_limit": 5,
    "max_team_size": 1,
}


@pytest.fixture
def organizer():
    return browser(person("organizer", organizer=True))


def create(client, data, **choices):
    second_step = client.post("/new/", {"table": upload(data)}).url
    response = client.post(second_step, {**CHOICES, **choices})
    work()
    return response


def test_a_deadline_after_a_clock_change_is_that_local_time_and_names_its_zone(organizer):
    create(organizer, table())

    assert Competition.objects.get().closes_at == datetime(2031, 3, 30, 21, 59, tzinfo=UTC)
    assert "30 Mar 2031, 23:59 Europe/Paris" in organizer.get("/c/spring-contest/").text


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"closes_at": "2031-03-30T02:30"}, "may not exist"),
        ({"closes_at": "2031-03-01T12:00"}, "must lie in the future"),
        ({"shares": "own", "own_shares": "50/30/30"}, "add up to 110%"),
        ({"shares": "own", "own_shares": "half"}, "three numbers"),
        ({"method": "group"}, "name the column"),
    ],
)
def test_a_wrong_choice_is_explained_and_the_upload_is_kept(organizer, choices, message):
    response = create(organizer, table(), **choices)

    assert message in response.text
    assert (Competition.objects.count(), Upload.objects.count()) == (0, 1)


def test_own_shares_are_read_as_typed(organizer):
    create(organizer, table(), shares="own", own_shares="50%, 20%, 30%")

    parts = Competition.objects.get().split.report["parts"]
    assert [part["rows"] for part in parts] == [100, 40, 60]


def test_a_file_that_is_no_table_is_refused_at_once(organizer):
    response = organizer.post("/new/", {"table": upload(b"")})

    assert "empty" in response.text
    assert not Upload.objects.exists()


def test_a_solution_file_makes_a_ready_split(organizer):
    data = table().rename(columns={"row": "id"})
    solution = data[100:][["id", "label"]].assign(Usage=["Public", "Private"] * 50)
    own = [upload(data[:100], "train.csv"), upload(data[100:][["id", "x"]], "test.csv")]

    create(organizer, solution, attached=own, id_column="id", shares="", method="")

    competition = Competition.objects.get()
    assert (competition.phase, competition.problems) == ("draft", [])
    assert [part["rows"] for part in competition.split.report["parts"]] == [100, 50, 50]
    served = organizer.get("/c/spring-contest/files/test.csv").getvalue()
    assert served == data[100:][["id", "x"]].to_csv(index=False).encode()


def test_one_click_keeps_repeated_rows_together(organizer):
    data = table(300).drop(columns="row")
    contest = Contest(data=data.loc[data.index.repeat(2)], launch=False)
    assert "Keep repeated rows together</button>" in organizer.get("/c/contest/manage/").text

    organizer.post("/c/contest/manage/remedy/")
    work()

    train, test = (contest.released(name) for name in ("train.csv", "test.csv"))
    assert test.merge(train, on=["x", "amount"]).empty


def test_one_click_leaves_out_a_column_that_gives_the_target_away(organizer):
    contest = Contest(data=table().assign(verdict=lambda rows: rows.label), launch=False)
    assert 'name="drop" value="verdict"' in " ".join(
        organizer.get("/c/contest/manage/").text.split()
    )

    organizer.post("/c/contest/manage/remedy/", {"drop": "verdict"})
    work()

    assert "verdict" not in contest.released("test.csv")


@pytest.mark.parametrize(("title", "slug"), [("Contest", "contest-2"), ("競技", "competition")])
def test_a_short_name_that_is_left_empty_is_never_a_reason_to_stop(organizer, title, slug):
    Contest("contest")

    assert create(organizer, table(), title=title).url == f"/c/{slug}/manage/"


def test_a_wide_table_shows_its_ends_and_its_target_and_offers_all(organizer):
    rows = [[f"x{n}" for n in range(600)], *([str(row)] * 600 for row in range(10))]
    rows[0][301] = "label"
    content = "\n".join(map(",".join, rows))

    page = organizer.post("/new/", {"table": upload(content)}, follow=True).text

    assert '"col">label<' in page
    assert "has 600 columns" in page
    assert [f'"col">x{n}<' in page for n in (0, 300, 599)] == [True, False, True]
    assert '<option value="x300">' in page
