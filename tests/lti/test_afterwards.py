"""What is left of a link when something is unlinked, replaced or deleted."""

import pytest
from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import deletion
from competition.courses.actions import courses
from competition.grading.actions import scheme_edits
from competition.grading.rules.schemes import Kind, Scheme
from competition.lti.actions.protocol import keys
from competition.models import Job, Status
from competition.models.lti import SigningKey
from tests.lti.platform import CLAIM, Platform, member, private_key
from tests.lti.visits import arrive, as_new, press, signed_in
from tests.world import later, person, work

SENT = "/c/contest/manage/sent/0/"
ASSIGNMENT = {f"{CLAIM}custom": {"competition": "contest"}}


@pytest.fixture
def contest(platform, linked):
    """Revealed with nobody on the board, and sent."""
    platform.members = [member(1)]
    contest = linked.contest()
    scheme_edits.save_scheme(contest.staff, Scheme.single(Kind.ANY_SCORE, base_points=10))
    linked.enrol("student1")
    contest.join("student1")
    contest.reveal()
    linked.client.post(SENT)
    work()
    assert platform.grades("contest") == {"s1": 0}
    yield contest
    assert not Job.objects.filter(status=Status.FAILED).exists()


def test_linked_again_and_with_a_new_key_the_same_column_is_used(platform, linked, contest):
    linked.client.post(f"{linked.at}change/", {"do": "unlink"})
    assert "has not set up" in arrive(platform, "student1").text
    press(arrive(platform, "boss", role="staff"), slug=linked.course.slug)
    SigningKey.objects.create(private_key=private_key("first"))
    platform.tool_keys = keys.public_key_set(now=timezone.now())
    platform.scores.clear()
    with later(minutes=1):
        linked.client.post(SENT)
        work()
    assert (platform.grades("contest"), linked.names) == ({"s1": 0}, ["student1"])


def test_a_column_on_another_host_is_not_called(platform, linked, contest):
    with Platform() as other:
        arrive(platform, "boss", role="staff", item=f"{other.url}/items/1", claims=ASSIGNMENT)
        platform.items.clear()
        work()
        assert other.requests == []
    assert "not among the platform" in linked.client.get(SENT).text


def test_a_launch_after_deleting_a_competition_an_account_and_the_course(platform, linked, contest):
    deletion.delete_competition(contest.staff, confirm="contest")
    work()
    page = arrive(platform, "student1", claims=ASSIGNMENT)
    assert page.request["PATH_INFO"] == f"/courses/{linked.course.slug}/"
    erasure.delete_own_account(person("student1"), confirm="student1")
    assert signed_in(as_new(platform, "student1")) == linked.course.roster.get().user
    courses.delete_course(linked.seat, confirm=linked.course.slug)
    work()
    assert "has not set up" in arrive(platform, "student1").text


def test_an_old_button_of_an_unlinked_course_leads_back_to_it(linked):
    linked.client.post(f"{linked.at}change/", {"do": "unlink"})
    page = linked.client.post(f"{linked.at}change/", {"do": "fetch"}).text
    assert "not linked" in page
    assert "Back to the course" in page
