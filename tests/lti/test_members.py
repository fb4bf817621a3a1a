import pytest

from competition.courses.actions import roster
from tests.courses.classes import class_list
from tests.lti.platform import INSTRUCTOR, LEARNER, TEST_USER, Platform, member
from tests.lti.visits import arrive, as_new
from tests.tabs import Tab
from tests.world import later, upload, work


def students(*numbers):
    return [f"student{n}" for n in numbers]


def after(days):
    with later(days=days, minutes=days):
        work()


@pytest.fixture
def five(platform, linked):
    platform.members = [member(n) for n in range(1, 6)]
    after(1)
    assert linked.names == students(1, 2, 3, 4, 5)
    return linked


def test_on_request_all_pages_are_previewed_and_then_applied(platform, linked):
    roster.apply(
        linked.seat, roster.read_class_list(linked.seat, upload(class_list(1, 9, teams="AA")))
    )
    platform.members = [
        member(1, name="student1 Lovelace"),
        member(2, roles=["Learner"], user_id=2),
        member(3, roles=[LEARNER, TEST_USER]),
        member(4, roles=[INSTRUCTOR]),
        member(5, status="Inactive"),
    ]
    assert "Check the changes" in linked.fetch()
    tab = Tab(linked.client, f"{linked.at}roster/")
    assert "1 added, 1 changed, 1 dropped" in tab.page.text
    assert linked.names == students(1, 9)
    linked.fetch()
    assert "read again" in tab.send("basis").text
    Tab(linked.client, tab.address).send("basis")
    assert sorted(linked.course.link.students.values_list("subject", "entry__team_name")) == [
        ("2", ""),
        ("s1", "A"),
    ]


def test_students_whose_names_are_hidden_stay_the_same_students(platform, linked):
    platform.members = [{"user_id": f"s{n}", "roles": [LEARNER]} for n in (1, 2)]
    after(1)
    as_new(platform, "student2", full_name=None, email_address=None)
    after(2)
    assert list(linked.course.roster.order_by("pk").values_list("name", "user__username")) == [
        ("User s1", None),
        ("User s2", "user-s2"),
    ]


def test_an_empty_or_broken_answer_drops_nobody(platform, five):
    with Platform() as other:
        elsewhere = (200, {"members": []}, {"Link": f'<{other.url}/members>; rel="next"'})
        endless = (200, {"members": []}, {"Link": '<?page=2>; rel="next"'})
        answers = [(500, {}), (200, "<p>Sign in</p>"), (200, {}), elsewhere, endless]
        for answer in answers:
            platform.interfere = lambda r, answer=answer: r.query.get("page") == "2" and answer
            assert "Nobody was dropped" in five.fetch()
        assert other.requests == []
    platform.members = []
    after(2)
    after(3)
    assert five.names == students(1, 2, 3, 4, 5)


def test_a_student_is_dropped_when_two_answers_lack_them_and_most_never(platform, five):
    platform.members.pop()
    after(2)
    assert len(five.names) == 5
    after(3)
    assert five.names == students(1, 2, 3, 4)
    assert "roster" in arrive(platform, "student5").text
    platform.members = [member(6)]
    after(4)
    after(5)
    assert five.names == students(1, 2, 3, 4, 6)


def test_a_drop_that_costs_work_waits_while_newcomers_are_added(platform, five):
    contest = five.contest()
    five.enrol("student1")
    contest.join("student1")
    contest.submit("student1")
    platform.members = [member(1, status="Inactive"), *platform.members[1:], member(6)]
    after(2)
    assert five.names == students(1, 2, 3, 4, 5, 6)
    assert "has to decide" in five.client.get(five.at).text
    Tab(five.client, f"{five.at}roster/").send("basis")
    assert five.names == students(2, 3, 4, 5, 6)


def test_an_uploaded_student_is_neither_dropped_nor_doubled_unasked(platform, linked):
    listed = upload("Name,Student ID\nstudent1,001\nAuditor,002\n")
    roster.apply(linked.seat, roster.read_class_list(linked.seat, listed))
    platform.members = [member(1), member(2)]
    after(1)
    after(2)
    assert linked.names == ["Auditor", "student1", "student2"]
