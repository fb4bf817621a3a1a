import pytest

from competition import access
from competition.core.actions import joining, lifecycle
from competition.courses.actions import enrolment, roster
from competition.errors import Forbidden, NotFound, OverLimit
from tests.world import Contest, later, person, upload

pytestmark = pytest.mark.django_db


def test_a_code_is_read_as_people_type_it(contest):
    code = contest.competition.join_code

    seat = joining.join(person("student"), contest.slug, code=f" {code[:5].lower()}-{code[5:]} ")

    assert seat.team.name == "Team 1"


def test_without_its_own_code_a_competition_is_shut_and_unseen(contest):
    other = Contest("other")

    for code in ("", "WRONG", other.competition.join_code):
        with pytest.raises(Forbidden):
            joining.join(person("student"), contest.slug, code=code)
    with pytest.raises(NotFound):
        access.seat(person("student"), contest.slug)


def test_a_public_competition_needs_no_code_and_a_draft_takes_nobody():
    draft = Contest("draft", is_public=True, launch=False)
    Contest("public", is_public=True)

    assert joining.join(person("student"), "public").role == 1
    with pytest.raises(Forbidden):
        joining.join(person("student"), "draft", code=draft.competition.join_code)


def test_a_replaced_code_stops_working(contest):
    old = contest.competition.join_code
    lifecycle.renew_join_code(contest.staff)

    with pytest.raises(Forbidden):
        joining.join(person("student"), contest.slug, code=old)


def test_guessing_stops_the_guesser_and_not_the_lecture_hall(contest):
    code = contest.competition.join_code
    for _ in range(10):
        with pytest.raises(Forbidden):
            joining.by_code("WRONG", user=person("guesser"), address="hall")
    for _ in range(300):
        with pytest.raises(Forbidden):
            joining.by_code("TYPO", user=None, address="hall")

    with pytest.raises(OverLimit):
        joining.by_code(code, user=person("guesser"), address="hall")
    assert joining.by_code(code, user=None, address="hall") == contest.competition
    with later(minutes=2):
        assert joining.by_code(code, user=person("guesser")) == contest.competition


def upload_roster(contest, *names):
    rows = "".join(f"{name},{name}@example.edu,Red\n" for name in names)
    roster.apply(
        contest.staff,
        roster.read_class_list(contest.staff, upload(f"Name,Email,Team\n{rows}")),
        allow_losses=True,
    )


def claim(contest, name):
    enrolment.claim(person(name), contest.competition.course.roster.get(name=name).token)


def test_a_dropped_students_work_ranks_again_with_them_and_not_with_a_newcomer(contest):
    upload_roster(contest, "one", "two")
    claim(contest, "one")
    contest.submit("one")
    upload_roster(contest, "two")
    assert contest.board() == []

    claim(contest, "two")
    assert contest.board() == []

    upload_roster(contest, "one", "two")
    assert contest.board() == [(1, "Red", 1)]


@pytest.mark.parametrize(("senders", "merges"), [(["listed"], True), (["early", "listed"], False)])
def test_opening_a_link_late_changes_nothing_for_a_teammate(contest, senders, merges):
    contest.join("early")
    upload_roster(contest, "early", "listed")
    claim(contest, "listed")
    for name in senders:
        contest.submit(name)

    claim(contest, "early")

    assert (contest.seat("early").team == contest.seat("listed").team) == merges
    upload_roster(contest, "early", "listed")
    assert contest.seat("early").team.submissions.count() == len(senders)
