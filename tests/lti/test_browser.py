"""From a platform's frame on another site, in a browser that blocks third-party cookies."""

import shutil
from datetime import datetime
from urllib.parse import urlencode

import pytest

from competition.grading.actions import scheme_edits
from competition.grading.rules.schemes import Kind, Scheme
from competition.models import Course, User
from tests.browser.steps import look
from tests.browser.tabs import PHONE
from tests.lti.platform import CLAIM, member
from tests.lti.visits import registered
from tests.world import Contest, work

KEEPS_COOKIES = """() => {
    document.cookie = "probe=1; SameSite=None; Secure";
    return document.cookie.includes("probe");
}"""


@pytest.fixture
def strict(chromium):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    flags = ["--test-third-party-cookie-phaseout"]
    with chromium.browser_type.launch(executable_path=program, args=flags) as browser:
        yield browser


def in_frame(page, platform, who, **options):
    page.goto(f"{platform.url}/course?{urlencode({'frame': platform.login_url(who, **options)})}")
    return page.frame_locator("iframe")


def come(browser, platform, who, **options):
    page = browser.new_context(viewport=PHONE, color_scheme="dark").new_page()
    way_out = in_frame(page, platform, who, **options).get_by_role("link", name="Open Shakeup")
    assert way_out.evaluate(KEEPS_COOKIES) is False
    with page.context.expect_page() as opened:
        way_out.click()
    opened.value.get_by_role("button", name="I am new").wait_for()
    return opened.value


@pytest.mark.django_db(transaction=True)
def test_from_the_first_launch_to_the_grade(strict, live_server):
    tool = live_server.url.replace("localhost", "127.0.0.1")
    with registered(tool=tool) as platform:
        platform.tool_keys, platform.members = None, [member(1), member(2)]
        boss = come(strict, platform, "ada", role="staff")
        look(boss, "lti-welcome")
        boss.get_by_role("button", name="I am new").click()
        boss.get_by_label("Link it to").wait_for()
        look(boss, "lti-link")
        boss.get_by_role("button", name="Link the course").click()
        boss.get_by_role("link", name="Platform").wait_for()
        course = Course.objects.get()
        contest = Contest(course=course.slug, organizer="ada")
        scheme_edits.save_scheme(contest.staff, Scheme.single(Kind.ANY_SCORE, base_points=10))

        frame = in_frame(boss, platform, "ada", role="staff", pick=True)
        frame.get_by_text("10 points").wait_for()
        frame.get_by_role("button", name="Add").click()
        frame.get_by_text("Assignment made").wait_for()
        [item] = platform.picked
        due = datetime.fromisoformat(item["submission"]["endDateTime"])
        assert due == contest.competition.closes_at.replace(microsecond=0)
        assert (item["title"], item["lineItem"]["scoreMaximum"]) == ("A contest", 10)

        column, claims = platform.add_item(item["lineItem"]), {f"{CLAIM}custom": item["custom"]}
        student = come(strict, platform, "student1", item=column, claims=claims)
        student.get_by_role("button", name="I am new").click()
        student.get_by_label("I accept the rules").check()
        student.get_by_label("Team name").press("Enter")
        student.get_by_text("You are in").wait_for()
        student.context.close()
        contest.submit("student1")
        contest.reveal()

        boss.clock.install()  # So that nobody waits for a page's next poll.
        boss.goto(f"{tool}/c/contest/manage/gradebook/")
        boss.get_by_role("button", name="Send", exact=True).click()
        boss.get_by_text("Sending starts").wait_for()
        platform.members.append(member(3))
        work()
        boss.clock.run_for(3000)
        boss.get_by_text("1 sent").wait_for()
        assert platform.grades("contest") == {"s1": 10}
        look(boss, "lti-sent")

        boss.goto(f"{tool}/courses/{course.slug}/manage/platform/")
        boss.get_by_role("button", name="Fetch the roster").click()
        boss.get_by_text("Reading the members").wait_for()
        work()
        boss.clock.run_for(2000)
        boss.get_by_role("link", name="Check the changes").wait_for()
        look(boss, "lti-course")
        boss.get_by_role("link", name="Check the changes").click()
        boss.get_by_text("1 added").wait_for()
        look(boss, "lti-members")

        User.objects.update(is_superuser=True)
        boss.goto(f"{tool}/admin/platforms/")
        boss.get_by_role("button", name="Make a link").click()
        boss.get_by_role("button", name="Replace the link").wait_for()
        boss.get_by_text("Add one by hand").click()
        look(boss, "lti-platforms")
        boss.get_by_role("link", name=platform.url).click()
        boss.get_by_role("button", name="Remove the platform").wait_for()
        look(boss, "lti-platform")
