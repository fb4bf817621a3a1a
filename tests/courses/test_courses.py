import pytest

from competition.models import Course
from tests.tabs import Tab
from tests.world import api, browser, person

COURSES = "/api/v1/courses/"
JSON = "application/json"


@pytest.fixture
def teacher(db):
    return person("teacher", organizer=True)


def test_a_course_is_made_read_and_changed_by_api(teacher):
    own = api(teacher)
    made = own.post(COURSES, {"slug": "ML", "title": "Learning"})
    again = own.post(COURSES, {"slug": "ml", "title": "Another"})
    changed = own.patch(f"{COURSES}ml/", {"forum_url": "https://forum.example.edu/ml"}, JSON)

    assert (made.status_code, again.status_code) == (201, 400)
    assert "slug" in again.json()["fields"]
    assert own.get(COURSES).json()["results"] == [changed.json()]
    assert changed.json() == {
        "slug": "ml",
        "title": "Learning",
        "forum_url": "https://forum.example.edu/ml",
        "role": "organizer",
        "competitions": [],
    }
    assert own.patch(f"{COURSES}ml/", {}, JSON).json() == changed.json()
    assert api(person("student")).post(COURSES, {"slug": "x", "title": "X"}).status_code == 403


@pytest.mark.parametrize("link", ["javascript:alert(1)", "ftp://example.edu/", "data:text/html,x"])
def test_the_forum_is_a_web_address(teacher, link):
    own = api(teacher)
    own.post(COURSES, {"slug": "ml", "title": "Learning"})

    by_api = own.patch(f"{COURSES}ml/", {"forum_url": link}, JSON)
    by_page = Tab(browser(teacher), "/courses/ml/manage/settings/").send("title", forum_url=link)

    assert "forum_url" in by_api.json()["fields"]
    assert "Enter a valid URL" in by_page.text
    assert Course.objects.get().forum_url == ""


def test_an_old_tab_changes_only_what_its_user_changed(teacher):
    client = browser(teacher)
    Tab(client, "/new/course/").send("title", title="Machine Learning")
    old, new = (Tab(client, "/courses/machine-learning/manage/settings/") for _ in range(2))

    new.send("title", forum_url="forum.example.edu")
    old.send("title", title="Learning")

    assert Course.objects.values_list("title", "forum_url").get() == (
        "Learning",
        "https://forum.example.edu",
    )


def test_an_empty_course_has_its_pages_and_a_gradebook_of_headings(teacher):
    api(teacher).post(COURSES, {"slug": "ml", "title": "Learning"})
    client = browser(teacher)

    assert 'href="/courses/ml/"' in client.get("/").text
    assert "None yet" in client.get("/courses/ml/").text
    assert "Nothing to grade yet" in client.get("/courses/ml/manage/gradebook/").text
    assert client.get("/courses/ml/manage/gradebook/gradebook.csv").text.count("\n") == 1
    assert api(teacher).get(f"{COURSES}ml/gradebook-canvas.csv").status_code == 409


def test_a_lone_competitions_course_is_never_shown(contest):
    user, slug = contest.staff.user, contest.competition.course.slug

    assert api(user).get(COURSES).json()["results"] == []
    assert api(user).get(f"{COURSES}{slug}/").status_code == 404
    assert browser(user).get(f"/courses/{slug}/").status_code == 404
    assert not any("/courses/" in browser(user).get(at).text for at in ("/", "/c/contest/"))
