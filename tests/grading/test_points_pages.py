"""Real courses' rules, typed into the editor and compared with a calculation by hand.

Each board has 40 rows, so a wrong row costs 0.025.
"""

from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.utils import timezone

from competition.core.actions import lifecycle, repairs
from competition.grading.actions import scheme_edits
from competition.grading.reads import gradebook
from competition.grading.rules import schemes
from competition.grading.rules.schemes import Kind, Scheme
from competition.models import Competition
from scoring.metrics import Params
from tests.courses.classes import rows, without_ids
from tests.tabs import Tab, values
from tests.world import Contest, api, browser, later, person, work

BOOK = "/c/contest/manage/gradebook/"


def typed(tab, **fields):
    """The page after the editor is sent. `p0_name` stands for the field `p0-name`."""
    form = tab.page.select_one("#scheme form")
    given = {k.replace("_", "-", 1) if k[1].isdigit() else k: v for k, v in fields.items()}
    assert set(given) - {"add", "remove"} <= {field.get("name") for field in form.select("[name]")}
    return Tab(tab.client, f"{BOOK}?{urlencode(values(form) | given, doseq=True)}")


def steps(part, *pairs):
    fields = {}
    for row, (score, points) in enumerate(pairs):
        fields |= {f"p{part}_score_{row}": score, f"p{part}_points_{row}": points}
    return fields


def save(tab, **edits):
    button = tab.page.select_one("#preview .notice button")
    assert button, tab.page.select(".errorlist, .error")
    sent = values(tab.page.find(id=button["form"])) | {button["name"]: button["value"]}
    return tab.client.post(BOOK, sent | edits)


def start(preset, name="organizer"):
    return Tab(browser(person(name)), f"{BOOK}?preset={preset}")


def points(contest):
    return [grade.points for grade in gradebook.for_staff(contest.staff).grades]


def text(client, address):
    return " ".join(Tab(client, address).page.get_text().split())


def test_the_rules_of_real_courses(contest):
    contest.join("a", "b", "c", "d", "e")
    for name, wrong in (("Easy", 12), ("Medium", 8), ("Hard", 4)):  # 0.7, 0.8 and 0.9
        contest.submit("organizer", public_wrong=wrong, private_wrong=wrong, baseline=name)
    # Public and private: a 0.95 and 0.875, b 0.7 and 0.9, c 0.8 and 0.75, d 0.65 and 0.75.
    for name, public, private in (("a", 2, 5), ("b", 12, 4), ("c", 8, 10), ("d", 14, 10)):
        contest.submit(name, public_wrong=public, private_wrong=private)
    contest.reveal()

    def by(tab):
        save(tab)
        reopened = typed(Tab(tab.client, BOOK))
        assert not reopened.page.select("#preview .notice, .errorlist")
        return points(contest)

    four = [(0.7, 0.5), (0.8, 1), (0.9, 1.5), (0.95, 2)]
    ntu = typed(
        typed(start("both"), add="marked"), **steps(0, *four), **steps(1, *four), p2_points=4
    )
    assert by(ntu) == [2 + 1, 0.5 + 1.5, 1 + 0.5, 0 + 0.5, 0]

    grades = steps(0, ("Easy", 4), ("Medium", 5), ("Hard", 6))
    assert by(typed(start("cutoffs"), **grades, p0_board="mean")) == [6, 5, 4, 4, 0]  # ETH

    vu = typed(start("line"), p0_zero_score="Easy", p0_points=6, p0_base_points=4)
    assert by(vu) == [4 + 6 * 0.875, 10, 4 + 6 * 0.25, 4 + 6 * 0.25, 0]

    ntnu = typed(
        typed(start("baselines"), add="baselines"),
        **{"p0_points": 41, "p0_baselines": ["Easy"]},
        **{"p1_points": 29.5, "p1_baselines": ["Medium", "Hard"]},
    )
    assert by(ntnu) == [70.5, 70.5, 41, 41, 0]
    assert by(typed(Tab(ntnu.client, BOOK), p1_ties="on")) == [70.5, 100, 41, 41, 0]

    charles = typed(start("rank"), **steps(0, (0.87, 4)))
    assert by(charles) == [7.33, 9, 1.67, 1.67, 0]

    save(typed(start("report"), p0_points=10))  # EPFL
    page = Tab(browser(person("organizer")), f"{BOOK}students/user-{person('e').pk}/")
    page.send("comment", points=8.5, comment="Clear.")
    assert points(contest) == [0, 0, 0, 0, 8.5]


def test_a_checkpoint_cutoffs_a_bonus_and_a_late_window(db):
    now = timezone.now()
    contest = Contest(late_until=now + timedelta(days=9), late_penalty=20)
    contest.join("a", "b", "c", "d")
    cutoffs = steps(1, (0.6, 30), (0.7, 50), (0.8, 70), (0.9, 90))
    at = f"{now + timedelta(days=1):%Y-%m-%dT%H:%M}"
    untimed = typed(start("checkpoint"), **steps(0, (0.6, 10)), **cutoffs, p2_zero_score=0.9)
    assert untimed.page.select("[data-field=at] .errorlist")
    save(typed(untimed, p0_at=at))
    contest.submit("a", public_wrong=16, private_wrong=16)
    contest.submit("c", public_wrong=13, private_wrong=13)
    with later(days=2):
        contest.submit("a", private_wrong=1)
        contest.submit("b", private_wrong=3)
    with later(days=8):
        contest.submit("c")
        contest.submit("d", private_wrong=17)
        assert "The deadline has passed" in text(browser(person("c")), "/c/contest/submissions/")
    with later(days=10):
        work()

        assert points(contest) == [10 + 90 + 5, 90 + 1.67, 10 + 90 + 5 - 20, 0]
        organizer = browser(person("organizer"))
        c = rows(organizer.get(f"{BOOK}gradebook.csv").content)[2]
        assert [c[f"points: {name}"] for name in ("Checkpoint", "Bonus")] == ["10", "5"]
        assert c["late_penalty"] == "20"
        why = Tab(organizer, BOOK).page.select("#class tbody tr")[2].select_one("strong a")["href"]
        assert "less a penalty of 20. That is more than the 55 earned" in text(organizer, why)


def test_a_fault_is_shown_at_its_part_and_removing_a_part_keeps_the_others(contest):
    wrong = typed(start("rank"), **steps(0, (0.9, 1), (0.5, 4)), p1_points=7)
    assert "a higher score cannot give fewer points" in wrong.page.select_one(".error").text
    assert not wrong.page.select("#preview")

    save(typed(typed(wrong, remove=0)))

    assert without_ids(schemes.in_force(contest.competition)) == Scheme.single(
        Kind.RANK, points=7, name="Rank"
    )


@pytest.mark.parametrize("meanwhile", ["rescore", "scheme"])
def test_an_old_preview_is_shown_again_before_it_is_saved(contest, meanwhile):
    old = typed(start("line"), p0_zero_score=0)
    if meanwhile == "scheme":
        scheme_edits.save_scheme(contest.staff, Scheme.single(Kind.BASELINES, points=7))
    else:
        repairs.rescore(contest.staff, metric="f1", params=Params(), labels=None, reason="Fairer.")
        work()
    before = schemes.in_force(contest.competition)

    again = Tab(old.client, save(old).url)
    assert schemes.in_force(contest.competition) == before
    save(again)
    assert schemes.in_force(contest.competition).parts[0].points == 10


def test_an_edit_after_the_preview_is_saved(contest):
    previewed = typed(start("report"), p0_points=4)
    assert not previewed.page.select("#editor [name=csrfmiddlewaretoken]")

    assert "from 0 to 10,000" in save(previewed, **{"p0-points": -1}).text
    assert schemes.stored(contest.competition) is None
    save(previewed, **{"p0-points": 6})

    assert schemes.stored(contest.competition).parts[0].points == 6


def test_a_part_keeps_its_id_in_the_editor_and_a_new_one_has_none(contest, monkeypatch):
    parts = [{"kind": "marked", "name": name, "points": 5, "id": 1000 + ord(name)} for name in "AB"]
    stored = Competition.objects.filter(pk=contest.competition.pk)
    stored.update(grading={"parts": parts, "metric": "accuracy"})
    given = api(person("organizer")).get("/api/v1/competitions/contest/grading/").json()
    assert [part["id"] for part in given["scheme"]["parts"]] == [1065, 1066]
    asked = []
    monkeypatch.setattr(scheme_edits, "save_scheme", lambda seat, scheme: asked.append(scheme))

    tab = typed(typed(Tab(browser(person("organizer")), BOOK), remove=0), add="marked")
    save(typed(tab, p0_name="Essay", p1_name="Talk", p1_points=1))
    save(typed(start("report"), p0_points=4))

    ids = [[(part.name, part.id) for part in scheme.parts] for scheme in asked]
    assert ids == [[("Essay", 1066), ("Talk", None)], [("Report", None)]]


def test_students_read_the_scheme_and_then_their_own_points_and_changes(contest):
    contest.join("a", "b")
    contest.submit("a", public_wrong=10, private_wrong=20)
    save(typed(start("line"), p0_zero_score=0, p0_full_score=1))
    organizer, a, b = (browser(person(name)) for name in ("organizer", "a", "b"))
    mine = "/c/contest/points/"
    assert "0 at 0, rising evenly to 10 points at 1" in text(a, mine)
    assert "In all" not in text(a, mine)

    Tab(organizer, BOOK).send("show", show="")
    assert "Provisional" in text(a, mine)
    assert "In all 7.50 / 10" in text(a, mine)

    contest.reveal()
    page = f"{BOOK}students/user-{person('a').pk}/"
    Tab(organizer, page).send("reason", points=9, reason="Was in hospital.")
    assert "In all 9 / 10" in text(a, mine)
    assert "overridden. The points went from 5 to 9. organizer," in text(a, mine)
    assert "hospital" not in text(a, mine)
    assert "overridden" not in text(b, mine) + text(b, "/c/contest/leaderboard/")
    assert contest.competition.events.last().reason == "Was in hospital."

    Tab(organizer, page).send("reason", undo="", reason="Wrong student.")
    assert points(contest) == [5, 0]
    lifecycle.edit(contest.staff, now=timezone.now(), show_points=False)
    assert "In all" not in text(a, mine)


def test_renaming_a_part_keeps_the_seconds_of_a_checkpoint_and_the_digits_of_a_score(contest):
    at = timezone.now().replace(second=59, microsecond=0)
    part = schemes.SchemePart(schemes.Kind.STEPS, name="Early", at=at, steps=((0.123456789, 5),))
    scheme_edits.save_scheme(contest.staff, schemes.Scheme((part,)))

    save(typed(Tab(browser(person("organizer")), BOOK), p0_name="Milestone"))
    (saved,) = schemes.stored(contest.competition).parts
    assert (saved.name, saved.at, saved.steps) == ("Milestone", at, part.steps)

    save(typed(Tab(browser(person("organizer")), BOOK), p0_at="2020-03-01T12:00"))
    assert schemes.stored(contest.competition).parts[0].at.second == 0
