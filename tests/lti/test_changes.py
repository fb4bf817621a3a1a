"""People and schemes that change after the course is linked."""

from django.test import Client

from competition.courses.actions import staff
from competition.lti.actions import platforms
from competition.models import Role, User
from tests.lti.platform import CLAIM, INSTRUCTOR, LEARNER, ROLE, member
from tests.lti.visits import arrive, as_new, connect, press, sign_in_to_connect, signed, signed_in
from tests.tabs import Tab
from tests.world import later, person, work

ASSISTANT = f"{ROLE}/Instructor#TeachingAssistant"


def holding(role):
    return {"claims": {f"{CLAIM}roles": [role]}}


def roles(linked):
    return dict(linked.course.staff.values_list("user__username", "role"))


def after(days):
    with later(days=days, minutes=days):
        work()


def test_a_role_that_a_launch_gave_follows_later_launches(platform, linked):
    contest = linked.contest()
    client = as_new(platform, "ada", **holding(INSTRUCTOR)).client
    old_tab = client.post("/lti/launch/", signed(platform, client, "ada", role="staff")).url
    arrive(platform, "ada", **holding(ASSISTANT))
    assert client.get(old_tab).status_code == 403
    assert roles(linked)["ada"] == contest.seat("ada").role == Role.ASSISTANT
    platform.members = [member(1, user_id="ada", name="ada", email="ada@example.edu")]
    assert "no longer counts you" in arrive(platform, "ada").text
    assert (list(roles(linked)), linked.names) == (["organizer"], [])
    arrive(platform, "ada")
    assert linked.names == ["ada"]


def test_a_role_given_here_and_the_last_organizer_stay(platform, linked):
    staff.appoint(person("tutor"), linked.course, Role.ASSISTANT)
    connect(arrive(platform, "tutor", **holding(INSTRUCTOR)), person("tutor"))
    platform.members = [{"user_id": who, "roles": [LEARNER]} for who in ("tutor", "boss")]
    arrive(platform, "tutor")
    arrive(platform, "boss")
    assert roles(linked) == {"organizer": Role.ORGANIZER, "tutor": Role.ASSISTANT}


def test_staff_who_never_come_again_lose_the_role_by_the_daily_reading(platform, linked):
    for name in ("stays", "demoted", "gone"):
        as_new(platform, name, **holding(ASSISTANT))
    platform.staff.clear()
    listed = {"boss": INSTRUCTOR, "stays": ASSISTANT, "demoted": LEARNER}
    platform.members = [{"user_id": who, "roles": [role]} for who, role in listed.items()]
    after(1)
    assert roles(linked).keys() == {"organizer", "stays", "gone"}
    after(2)
    assert roles(linked).keys() == {"organizer", "stays"}


def test_unlinking_ends_the_platforms_roles_but_not_that_of_who_unlinks(platform, linked):
    staff.appoint(person("own"), linked.course, Role.ORGANIZER)
    as_new(platform, "ada", **holding(INSTRUCTOR))
    as_new(platform, "tutor", **holding(ASSISTANT))
    linked.client.post(f"{linked.at}change/", {"do": "unlink"})
    assert roles(linked).keys() == {"organizer", "own"}


def test_removing_the_platform_ends_its_roles_but_the_first_organizers(platform, linked):
    as_new(platform, "ada", **holding(INSTRUCTOR))
    platforms.remove(User(is_superuser=True), linked.course.link.platform_id)
    assert roles(linked).keys() == {"organizer"}


def test_a_tab_left_open_signs_nobody_in_after_signing_out(platform, linked):
    client = Client()
    left, used = arrive(platform, "student1", client), arrive(platform, "student1", client)
    assert signed_in(press(used)).username == "student1"
    client.post("/accounts/logout/")
    assert client.get(left.request["PATH_INFO"]).status_code == 403


def test_a_sign_in_page_left_open_does_not_connect_the_next_persons_account(platform, linked):
    page = sign_in_to_connect(arrive(platform, "student1"), person("next"))
    assert "Are you student1?" in page.text
    assert not signed_in(arrive(platform, "student1")).is_authenticated


def test_only_an_organizer_gives_a_place_to_another_account_of_the_platform(platform, linked):
    platform.members = [member(1), member(2)]
    after(1)
    platform.members = [member(1, user_id="other"), member(2), member(3)]
    after(2)
    subjects = linked.course.link.students.order_by("entry").values_list("subject", flat=True)
    assert list(subjects.all()) == ["s1", "s2", "s3"]
    assert "has to decide" in linked.client.get(linked.at).text
    tab = Tab(linked.client, f"{linked.at}roster/")
    assert "address of student1" in tab.page.text
    tab.send("basis")
    assert list(subjects.all()) == ["other", "s2", "s3"]


def test_members_who_share_an_address_hold_up_nobody_else(platform, linked):
    platform.members = [member(1)]
    after(1)
    platform.members += [member(2, email="student1@example.edu"), member(3)]
    after(2)
    assert linked.names == ["student1", "student3"]
    assert "has to decide" in linked.client.get(linked.at).text
    assert "of their own: " in linked.client.get(f"{linked.at}roster/").text
