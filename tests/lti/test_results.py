"""What the platform's gradebook holds after sending, and what Shakeup says about it."""

import json
from itertools import count

import pytest

from competition.grading.actions import marks, overrides, scheme_edits
from competition.grading.rules.schemes import Kind, Scheme, SchemePart
from competition.lti.jobs import sync
from competition.models.lti import Delivery
from tests.lti.platform import CLAIM, SCOPES, member
from tests.lti.visits import arrive, press
from tests.tabs import Tab
from tests.world import later, work

SENT = "/c/contest/manage/sent/0/"
ASSIGNMENT = {f"{CLAIM}custom": {"competition": "contest"}}
STUDENTS = ("student1", "student2", "student3")


def worth(points):
    return SchemePart(Kind.ANY_SCORE, base_points=points)


class Class:
    """Three students with 10 of 10 points, and an assignment. Each step takes a minute."""

    def __init__(self, platform, linked):
        self.platform, self.linked, self.minutes = platform, linked, count(10)
        platform.members = [member(n) for n in (1, 2, 3)]
        for name in STUDENTS:
            linked.enrol(name)
        self.contest = self.add_contest("contest")
        self.url = self.add_assignment("Homework")

    def add_contest(self, slug):
        contest = self.linked.contest(slug)
        scheme_edits.save_scheme(contest.staff, Scheme((worth(10),)))
        for name in STUDENTS:
            contest.join(name)
            contest.send(name)
        work()
        contest.reveal()
        return contest

    def add_assignment(self, label):
        url = self.platform.add_item({"resourceId": "contest", "label": label, "scoreMaximum": 10})
        arrive(self.platform, "boss", role="staff", item=url, claims=ASSIGNMENT)
        self.step()
        return url

    def step(self, action=lambda: None):
        with later(minutes=next(self.minutes)):
            done = action()
            work()
        return done

    def send(self, **fields):
        self.step(lambda: self.linked.client.post(SENT, fields))

    def override(self, name, points):
        staff, key = self.contest.staff, f"user-{self.contest.seat(name).user.pk}"
        told = {"points": points, "reason": "An appeal", "allow_above": True}
        self.step(lambda: overrides.override(staff, key, **told))

    def save(self, *parts):
        self.step(lambda: scheme_edits.save_scheme(self.contest.staff, Scheme(parts)))

    def an_hour_passes(self):
        self.minutes = count(next(self.minutes) + 61)
        self.step()

    @property
    def there(self):
        found = self.platform.grades_at(self.url)
        return [found.get(f"s{n}") for n in (1, 2, 3)]

    @property
    def states(self):
        rows = Delivery.objects.filter(line_item__competition__slug="contest").order_by("subject")
        return list(rows.values_list("state", flat=True))

    @property
    def page(self):
        return " ".join(self.linked.client.get(SENT).text.split())


@pytest.fixture
def course(platform, linked):
    return Class(platform, linked)


@pytest.mark.parametrize("edit", [7, None])
def test_an_edit_there_is_reported_and_stays_until_an_organizer_replaces_it(platform, course, edit):
    course.send()
    for who in ("s1", "s2"):
        platform.edit("contest", who, edit)
    course.an_hour_passes()
    assert course.states == ["edited", "edited", "sent"]
    assert "was changed on the platform" in course.page
    assert "is not their points here: 2." in course.linked.client.get("/c/contest/manage/").text

    course.send()
    course.override("student1", 9)
    assert course.there == [edit, edit, 10]

    entry = Delivery.objects.get(subject="s1").entry_id
    course.step(lambda: Tab(course.linked.client, SENT).send("shown", replace=entry))
    assert (course.there, course.states) == ([9, edit, 10], ["sent", "edited", "sent"])
    course.step(lambda: Tab(course.linked.client, SENT).send("shown"))
    assert course.there == [9, 10, 10]


def test_the_choice_to_replace_is_for_the_grade_that_was_shown(platform, course):
    platform.edit("contest", "s1", 7)
    course.send()
    assert "already has another grade" in course.page
    old, older = (Tab(course.linked.client, SENT) for _ in range(2))
    platform.edit("contest", "s1", 8)
    course.step(lambda: old.send("shown"))
    assert course.there == [8, 10, 10]
    assert older.send("shown").status_code == 409

    course.override("student1", 8)
    assert course.states == ["sent"] * 3


def test_a_grade_that_the_platform_takes_but_does_not_keep_is_not_sent(platform, course):
    course.send()
    platform.edit("contest", "s1", 10, overridden=True)
    course.override("student1", 9)
    course.an_hour_passes()
    assert (course.there[0], course.states[0]) == (10, "edited")
    assert "untick “Overridden”" in course.page


def test_points_above_the_maximum_are_reported_as_capped(course):
    course.override("student1", 12)
    course.send()
    assert (course.there[0], course.states[0]) == (10, "differs")
    assert "between 0 and the column" in course.page
    course.override("student1", 9)
    assert (course.there[0], course.states[0]) == (9, "sent")


def test_a_new_maximum_gives_nobody_a_zero_before_the_points_are_sent(platform, linked):
    platform.members = [member(1)]
    contest = linked.contest()
    url = platform.add_item({"resourceId": "contest", "label": "Homework", "scoreMaximum": 10})
    arrive(platform, "student1", item=url, claims=ASSIGNMENT)
    arrive(platform, "boss", role="staff", item=url, claims=ASSIGNMENT)
    scheme_edits.save_scheme(contest.staff, Scheme((worth(20),)))
    work()
    assert platform.grades("contest") == {}


@pytest.mark.parametrize("is_canvas", [False, True])
def test_the_maximum_follows_the_points_and_leaves_empty_grades_empty(platform, course, is_canvas):
    platform.is_canvas, seen = is_canvas, []
    platform.members.append(member(4, status="Inactive"))
    platform.interfere = lambda request: seen.extend(course.there)
    course.save(worth(5), SchemePart(Kind.MARKED, points=2.5, name="Report"))
    for name in STUDENTS[:2]:
        team = course.contest.seat(name).team.pk
        marks.set_mark(course.contest.staff, team, part="Report", points=2)
    course.send()
    assert platform.grades("contest") == {"s1": 7, "s2": 7}
    assert platform.items[course.url]["scoreMaximum"] == 7.5
    assert course.states == ["sent", "sent", "held"]
    assert 0 not in seen[::3]


def test_zeros_are_taken_back_also_if_the_worker_dies_first(platform, course, monkeypatch):
    def die(*arguments, **options):
        monkeypatch.undo()
        raise KeyboardInterrupt

    platform.members.append(member(4, status="Inactive"))
    course.save(worth(20))
    monkeypatch.setattr(sync.Services, "clear_score", die)
    with pytest.raises(KeyboardInterrupt):
        course.send()
    assert platform.grades("contest")["s4"] == 0
    course.an_hour_passes()
    assert platform.grades("contest") == {"s1": 20, "s2": 20, "s3": 20}


def test_a_maximum_that_would_change_an_edit_waits_for_an_organizer(platform, course):
    course.send()
    platform.edit("contest", "s1", 7)
    course.save(worth(20))
    assert (course.there, course.states) == ([7, 10, 10], ["edited", "differs", "differs"])
    assert "maximum on the platform is 10, not 20" in course.page
    course.send(maximum="")
    assert (course.there, course.states) == ([14, 20, 20], ["edited", "sent", "sent"])


def test_a_maximum_that_was_set_there_stays_and_is_reported(platform, course):
    platform.items[course.url]["scoreMaximum"] = 50
    course.send()
    assert (course.there, course.states) == ([50] * 3, ["differs"] * 3)
    assert "maximum on the platform is 50, not 10" in course.page


def test_a_locked_column_says_so_and_holds_up_no_other(platform, course):
    course.add_contest("second")
    platform.locked.add(course.url)
    course.step(
        lambda: course.linked.client.post(f"{course.linked.at}change/", {"do": "automatic"})
    )
    assert platform.grades("second") == {"s1": 10, "s2": 10, "s3": 10}
    assert "the column or the grade is locked" in course.linked.client.get(course.linked.at).text
    platform.locked = {(course.url, "s1")}
    course.step()
    assert (course.there, course.states) == ([None, 10, 10], ["waiting", "sent", "sent"])
    platform.locked.clear()
    course.step()
    assert course.there == [10, 10, 10]
    assert "locked" not in course.page


def test_a_duplicated_activity_gets_no_points_while_the_first_is_there(platform, course):
    course.send()
    copy = course.add_assignment("Homework (copy)")
    course.override("student1", 9)
    assert (course.there, platform.grades_at(copy)) == ([9, 10, 10], {})
    assert "second column for these points, “Homework (copy)”" in course.page

    platform.scores[copy, "s2"] = 10
    course.send()
    assert "holds 1 grade, which may count twice" in course.page

    del platform.items[course.url]
    course.an_hour_passes()
    assert platform.grades_at(copy) == {"s1": 9, "s2": 10, "s3": 10}
    assert "second column" not in course.page


def test_points_in_a_deleted_column_no_longer_count_as_sent(platform, course):
    course.send()
    del platform.items[course.url]
    course.an_hour_passes()
    assert (course.states, platform.items) == (["waiting"] * 3, {})
    assert "was deleted on the platform" in course.page
    course.send()
    assert platform.grades("contest") == {"s1": 10, "s2": 10, "s3": 10}


def test_linked_again_from_the_duplicate_the_points_stay_in_their_column(platform, linked, course):
    course.send()
    linked.client.post(f"{linked.at}change/", {"do": "unlink"})
    press(arrive(platform, "boss", role="staff"), slug=linked.course.slug)
    copy = course.add_assignment("Homework (copy)")
    course.send()
    assert (course.states, platform.grades_at(copy)) == (["sent"] * 3, {})


def test_without_the_right_to_read_results_nothing_is_confirmed_or_overwritten(platform, course):
    platform.refused_scopes.add(SCOPES["results"])
    course.send()
    assert (course.there, course.states) == ([10] * 3, ["unchecked"] * 3)
    assert "result.readonly" in course.page
    course.override("student1", 9)
    course.override("student2", 8)
    assert course.there == [10] * 3
    entry = Delivery.objects.get(subject="s1").entry_id
    course.step(lambda: Tab(course.linked.client, SENT).send("shown", replace=entry))
    assert course.there == [9, 10, 10]

    platform.refused_scopes.clear()
    course.send()
    assert (course.there, course.states) == ([9, 8, 10], ["sent"] * 3)
    assert "result.readonly" not in course.page


def test_a_refusal_is_shown_with_the_reason_from_the_status_line(platform, course):
    platform.staff["s1"] = []
    course.send()
    assert course.states == ["failed", "sent", "sent"]
    assert "The platform answered 400: Incorrect score received. Moodle" in course.page


def test_only_final_points_are_sent_and_each_once(platform, course):
    course.send()
    course.send()
    course.an_hour_passes()
    scores = [json.loads(r.body) for r in platform.requests if r.path.endswith("/scores")]
    assert [(score["userId"], score["scoreGiven"]) for score in scores] == [
        (f"s{n}", 10) for n in (1, 2, 3)
    ]
